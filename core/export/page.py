"""One HTML file that needs nothing else and runs nothing. Built as a tree, so text can only be text."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from guise import assets

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def tag(name: str, /, *children: Element | str | None, **attributes: str) -> Element:
    """`name` may go on with classes, as in `p.note`."""
    name, *classes = name.split(".")
    element = Element(name, attributes | ({"class": " ".join(classes)} if classes else {}))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def table(rows: Iterable[tuple[str, object]]) -> Element:
    return tag(
        "table", *(tag("tr", tag("th", name, scope="row"), tag("td", str(value))) for name, value in rows)
    )


def page(kind: str, title: str, *body: Element | None) -> bytes:
    """A file's bytes. Guise knows it again by its `kind`, which is also the body's class."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content=f"guise-{kind}"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", **{"http-equiv": "Content-Security-Policy"}, content=_POLICY),
        tag("title", title),
        tag("style", (assets.FOLDER / "page.css").read_text("utf-8")),
    )
    whole = tag("html", head, tag(f"body.{kind}", tag("h1", title), *body), lang="en")
    return f"<!doctype html>\n{tostring(whole, 'unicode', method='html')}\n".encode(errors="backslashreplace")
