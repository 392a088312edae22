"""The private review sheet: every face before and after, cut from the files that were saved."""

import base64
import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import GuiseError
from guise.core.domain.face import Box
from guise.core.domain.outcome import Outcome, Risk, Verdict
from guise.core.export.inputs import is_video
from guise.core.export.page import page, tag
from guise.core.export.report import WRITTEN, Entry, summary
from guise.core.media.files import Slot, write_bytes
from guise.core.media.photo import read_photo
from guise.core.media.video_export import VideoExport

_FACE, _WHOLE = 224, 640  # pixels on the longer side
_CONTEXT = 1.7  # a cut's side over the face's: hair and ears give people away too
_QUALITY = 80
_READERS = 2  # threads; each holds a photo twice
_TITLES = {
    Verdict.CLEAR: "Altered",
    Verdict.CLOSE: "Too close to call",
    Verdict.MATCHED: "Still recognisable",
    Verdict.UNPROTECTED: "Not protected by these settings",
    Verdict.UNCHECKED: "Altered, and not checked",
    Verdict.COVERED: "Covered",
    Verdict.SPARED: "Spared, and recognisable",
    Verdict.DISMISSED: "Dismissed as no face, and left as it was",
}
_Card = tuple[Outcome, Element]


def _image(pixels: Pixels, side: int, words: str) -> Element:
    step = max(1, max(pixels.shape) // (4 * side))  # skipping rows first is far quicker on a large photo
    image = Image.fromarray(np.ascontiguousarray(pixels[::step, ::step]))
    image.thumbnail((side, side))
    image.save(file := io.BytesIO(), "JPEG", quality=_QUALITY)
    return tag("img", src=f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}", alt=words)


def _cut(pixels: Pixels, box: Box) -> Pixels:
    """A square around a box, moved or cropped to lie within the picture."""
    side = round(max(box[2:]) * _CONTEXT) + 1
    left, top = (
        round(max(0, min(box[a] + (box[a + 2] - side) / 2, pixels.shape[1 - a] - side))) for a in (0, 1)
    )
    return pixels[top : top + side, left : left + side]


def _views(
    entry: Entry, frames: Sequence[int], pasted: Pixels | None, video: VideoExport
) -> Iterator[tuple[int, Pixels, Pixels]]:
    """Before and after, for a photo or these frames of a video. What was not written is shown as it is."""
    if pasted is not None or not is_video(entry.input):
        before = read_photo(entry.input).pixels if pasted is None else pasted
        yield 0, before, read_photo(entry.output).pixels if entry.output else before
        return
    from guise.core.media.video import VideoReader

    with VideoReader(entry.input) as source, VideoReader(entry.output or entry.input) as saved:
        since = source.start + video.trim[0] if video.trim and entry.output else None
        pairs = itertools.islice(zip(source.frames(since), saved.frames(), strict=False), max(frames) + 1)
        yield from ((n, old.pixels, new.pixels) for n, (old, new) in enumerate(pairs) if n in frames)


def _place(kind: str, entry: Entry, **attributes: str) -> Element:
    saved = (" → ", tag("bdi", str(entry.output))) if entry.output else ()
    return tag(kind, tag("bdi", str(entry.input)), *saved, **attributes)


def _card(outcome: Outcome, images: Sequence[Element], name: str, file: Element) -> Element:
    title = _TITLES[outcome.verdict] if outcome.kind == "face" else "Region, covered"
    remarks = [
        outcome.reason if outcome.kind == "face" else None,
        "perhaps not a face" if outcome.doubtful else None,
        "looks like a child" if outcome.child and outcome.action != "covered" else None,
        None if outcome.similarity is None else f"similarity {outcome.similarity:.2f}",
    ]
    first = tag("span", tag("strong", title), *(f" · {each}" for each in remarks if each))
    caption = tag("figcaption", first, tag("span", tag("bdi", name)) if name else None, file)
    return tag(f"figure.{outcome.risk.name.lower()}", tag("div", *images), caption)


def _cards(
    number: int, entry: Entry, names: Sequence[str], pasted: Pixels | None, video: VideoExport
) -> tuple[list[_Card], Element]:
    """One for each face and region, and one for the whole file."""
    outcomes = [*entry.faces, *entry.regions, *entry.dismissed] if entry.output else []
    frames = [each.details.get("first_frame", 0) for each in outcomes]
    images: dict[int, list[Element]] = {}
    whole, concerns = None, entry.concerns
    try:
        for frame, before, after in () if entry.error else _views(entry, [0, *frames], pasted, video):
            whole = _image(after, _WHOLE, "the whole picture") if whole is None else whole
            for n in (n for n, own in enumerate(frames) if own == frame):
                views = {"before": before, "after": after}.items()
                images[n] = [_image(_cut(view, outcomes[n].box), _FACE, words) for words, view in views]
    except GuiseError as error:
        concerns = [*concerns, f"cannot be shown: {error}"]
    link = _place("a.dim", entry, href=f"#file-{number}")
    padded = itertools.chain(names, itertools.repeat(""))
    cards = [
        (each, _card(each, images.get(n, ()), name, link))
        for (n, each), name in zip(enumerate(outcomes), padded, strict=False)
    ]
    risk = max((each.risk for each in outcomes), default=Risk.EXPOSED if entry.output else Risk.DOUBT)
    caption = tag("figcaption", _place("span.dim", entry), *(tag("span", each) for each in concerns))
    return cards, tag(f"figure.{risk.name.lower()}", tag("div", whole), caption, id=f"file-{number}")


def _section(title: str, words: str, cards: Sequence[Element], kind: str = "div.cards") -> Element | None:
    return (
        tag("section", tag("h2", f"{title} ({len(cards)})"), tag("p.dim", words), tag(kind, *cards))
        if cards
        else None
    )


def write_review(
    slot: Slot,
    entries: Sequence[Entry],
    *,
    people: Mapping[Path, Sequence[str]] | None = None,
    pasted: Mapping[Path, Pixels] | None = None,
    video: VideoExport | None = None,
    total: int | None = None,
) -> None:
    """For its owner's eyes only. By input, `people` has a name for each face, and `pasted` the pixels of a
    picture that has no file. `total` also counts the files that a stopped export did not reach."""

    def cards_of(number: int, entry: Entry) -> tuple[list[_Card], Element]:
        names, pixels = (people or {}).get(entry.input, ()), (pasted or {}).get(entry.input)
        return _cards(number, entry, names, pixels, video or VideoExport())

    with ThreadPoolExecutor(_READERS) as pool:
        files = list(zip(entries, pool.map(cards_of, itertools.count(1), entries), strict=True))
    faces = [card for _, (cards, _) in files for card in cards]
    faces.sort(key=lambda card: (-card[0].risk, not card[0].doubtful, not card[0].concerns))
    pair = "Before on the left, and on the right what was saved."
    content = page(
        "review",
        "Review",
        tag("p.exposed", tag("strong", "Private."), " This page shows the real faces. Do not publish it."),
        tag("p", summary(entries, total)),
        _section("Need a look", pair, [card for each, card in faces if each.risk >= Risk.DOUBT]),
        _section(
            "Without a face, or failed",
            "Look for faces that were missed.",
            [whole for entry, (_, whole) in files if entry.status != WRITTEN],
            "div.cards.wide",
        ),
        _section("Spared", pair, [card for each, card in faces if each.risk == Risk.CHOSEN]),
        _section("Hidden", pair, [card for each, card in faces if each.risk == Risk.NONE]),
        _section(
            "Whole pictures, as saved",
            "Look for missed faces, reflections, badges, tattoos and plates.",
            [whole for entry, (_, whole) in files if entry.status == WRITTEN],
            "div.cards.wide",
        ),
    )
    write_bytes(slot, content, private=True)
