"""The private review sheet: every face before and after, cut from the files that were saved."""

import base64
import io
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import GuiseError
from guise.core.domain.face import Box
from guise.core.domain.outcome import Outcome, Risk, Verdict
from guise.core.export.job import Job
from guise.core.export.marks import Marks
from guise.core.export.page import page, tag
from guise.core.export.report import WRITTEN, Entry, summary
from guise.core.media.files.writing import Slot, write_bytes
from guise.core.media.photo.photo import read_photo
from guise.core.media.video.export import VideoExport

_FACE, _WHOLE = 224, 640  # pixels on the longer side
_CONTEXT = 1.7  # a cut's side over the face's: hair and ears give people away too
_QUALITY = 85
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


def small_jpeg(pixels: Pixels, side: int) -> bytes:
    """At most `side` pixels on its longer side."""
    step = max(1, max(pixels.shape) // (4 * side))  # skipping rows first is far quicker on a large photo
    image = Image.fromarray(np.ascontiguousarray(pixels[::step, ::step]))
    image.thumbnail((side, side))
    image.save(file := io.BytesIO(), "JPEG", quality=_QUALITY)
    return file.getvalue()


def _image(pixels: Pixels, side: int, words: str) -> Element:
    encoded = base64.b64encode(small_jpeg(pixels, side)).decode()
    return tag("img", src=f"data:image/jpeg;base64,{encoded}", alt=words)


def cut_around(pixels: Pixels, box: Box, context: float = _CONTEXT) -> Pixels:
    """What the picture has of a square around a box. Moved inwards, it would show a neighbour instead."""
    side = round(max(box[2:]) * context) + 1
    left, top = (
        round(np.clip(box[a] + (box[a + 2] - side) / 2, 1 - side, pixels.shape[1 - a] - 1)) for a in (0, 1)
    )
    return pixels[max(top, 0) : top + side, max(left, 0) : left + side]


def _views(
    entry: Entry, frames: Sequence[int], job: Job, video: VideoExport
) -> Iterator[tuple[int, Pixels, Pixels]]:
    """Before and after, for a photo or these frames of a video. What was not written is shown as it is."""
    if not job.is_video:
        before = job.read().pixels
        yield 0, before, read_photo(entry.output).pixels if entry.output else before
        return
    from guise.core.media.video.reader import VideoReader

    with VideoReader(entry.input) as source, VideoReader(entry.output or entry.input) as saved:
        since = source.start + video.trim[0] if video.trim and entry.output else None
        pairs = itertools.islice(zip(source.frames(since), saved.frames(), strict=False), max(frames) + 1)
        yield from ((n, old.pixels, new.pixels) for n, (old, new) in enumerate(pairs) if n in frames)


def _short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Without the folders that they all lie in, which mean nothing to a colleague."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len([*itertools.takewhile(lambda names: len(set(names)) == 1, levels)])
    return {path: Path(*path.parts[shared:]).as_posix() for path in paths}


def _card(outcome: Outcome, images: Sequence[Element], name: str, file: Element) -> Element:
    title = _TITLES[outcome.verdict] if outcome.kind == "face" else "Region, covered"
    remarks = [
        outcome.reason if outcome.kind == "face" else None,
        "perhaps not a face" if outcome.doubtful and outcome.action != "dismissed" else None,
        "looks like a child" if outcome.child and outcome.action != "covered" else None,
        None if outcome.similarity is None else f"similarity {outcome.similarity:.2f}",
    ]
    first = tag("span", tag("strong", title), *(f" · {each}" for each in remarks if each))
    caption = tag("figcaption", first, tag("span", tag("bdi", name)) if name else None, file)
    plain = outcome.verdict == Verdict.DISMISSED and not outcome.risk  # green would say that it is hidden
    return tag("figure" if plain else f"figure.{outcome.risk.name.lower()}", tag("div", *images), caption)


def _cards(
    anchor: str, place: Element, entry: Entry, job: Job, video: VideoExport
) -> tuple[list[_Card], Element]:
    """One for each face and region, and one for the whole file."""
    outcomes = [*entry.faces, *entry.regions, *entry.dismissed] if entry.output else []
    frames = [each.details.get("first_frame", 0) for each in outcomes]
    images: dict[int, list[Element]] = {}
    whole, concerns = None, entry.concerns
    try:
        for frame, before, after in () if entry.error else _views(entry, [0, *frames], job, video):
            whole = _image(after, _WHOLE, "the whole picture") if whole is None else whole
            for n in (n for n, own in enumerate(frames) if own == frame):
                views = {"before": before, "after": after}.items()
                images[n] = [_image(cut_around(view, outcomes[n].box), _FACE, words) for words, view in views]
    except GuiseError as error:
        concerns = [*concerns, f"cannot be shown: {error}"]
    link = tag("a.dim", place, href=f"#{anchor}")
    marks = job.marks or Marks()
    names = {n: marks.name_of(marks.at(face.box)) for n, face in enumerate(entry.faces)}
    cards = [
        (each, _card(each, images.get(n, ()), names.get(n, ""), link)) for n, each in enumerate(outcomes)
    ]
    risk = max((each.risk for each in outcomes), default=Risk.EXPOSED if entry.output else Risk.DOUBT)
    caption = tag("figcaption", tag("span.dim", place), *(tag("span", each) for each in concerns))
    return cards, tag(f"figure.{risk.name.lower()}", tag("div", whole), caption, id=anchor)


def _section(title: str, words: str, cards: Sequence[Element], kind: str = "div.cards") -> Element | None:
    heading = tag("h2", f"{title} ({len(cards)})")
    return tag("section", heading, tag("p.dim", words), tag(kind, *cards)) if cards else None


def write_review(slot: Slot, entries: Sequence[Entry], jobs: Sequence[Job], video: VideoExport) -> None:
    """For its owner's eyes only. A stopped export has more `jobs` than `entries`."""
    by_source = {job.source: job for job in jobs}
    inputs = _short_names([entry.input for entry in entries])
    outputs = _short_names([entry.output for entry in entries if entry.output])

    def cards_of(number: int, entry: Entry) -> tuple[list[_Card], Element]:
        saved = (" → ", tag("bdi", outputs[entry.output])) if entry.output else ()
        place = tag("span", tag("bdi", inputs[entry.input]), *saved)
        return _cards(f"file-{number}", place, entry, by_source[entry.input], video)

    with ThreadPoolExecutor(_READERS) as pool:
        files = list(zip(entries, pool.map(cards_of, itertools.count(1), entries), strict=True))
    faces = [card for _, (cards, _) in files for card in cards]
    faces.sort(key=lambda card: (-card[0].risk, not card[0].doubtful, not card[0].concerns))
    calm = [(each, card) for each, card in faces if each.risk == Risk.NONE]
    pair = "Before on the left, and on the right what was saved."
    content = page(
        "review",
        "Review",
        tag("p.exposed", tag("strong", "Private."), " This page shows the real faces. Do not publish it."),
        tag("p", summary(entries, len(jobs))),
        _section("Need a look", pair, [card for each, card in faces if each.risk >= Risk.DOUBT]),
        _section(
            "Without a face, or failed",
            "Look for faces that were missed.",
            [whole for entry, (_, whole) in files if entry.status != WRITTEN],
            "div.cards.wide",
        ),
        _section("Spared", pair, [card for each, card in faces if each.risk == Risk.CHOSEN]),
        _section(
            "Dismissed",
            "These were left as they were. See that none is a face.",
            [card for each, card in calm if each.verdict == Verdict.DISMISSED],
        ),
        _section("Hidden", pair, [card for each, card in calm if each.verdict != Verdict.DISMISSED]),
        _section(
            "Whole pictures, as saved",
            "Look for missed faces, reflections, badges, tattoos and plates.",
            [whole for entry, (_, whole) in files if entry.status == WRITTEN],
            "div.cards.wide",
        ),
    )
    write_bytes(slot, content, private=True)
