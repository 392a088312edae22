"""Pictures with known faces, composed from people whom the detector was not trained on."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.photo.photo import read_photo
from guise.training.face_sets import rows_of

Labelled = tuple[Pixels, Array]
"""A picture and its labels (n, 5): x, y, width, height, and whether the face is to be left out."""

# What is cut from each set's pictures, and where the face lies in that, as shares of width and height.
_LONDON = (0.2, 0.1, 0.6, 0.8), (0.2, 0.26, 0.6, 0.57)
_LFW = (0.12, 0.0, 0.76, 1.0), (0.19, 0.25, 0.62, 0.57)
WIDTHS = (24, 28, 34, 44, 64)  # pixels, of the faces


class Heads:
    """Portraits in rotation: London's, which are alike as in a yearbook, or lfw's `test` people."""

    def __init__(self, data: Path, name: str) -> None:
        rows = [row for row in rows_of(data / name / "labels.csv") if row.get("split") != "train"]
        order = np.random.default_rng(0).permutation(len(rows))
        self._files = itertools.cycle([data / name / rows[index]["file"] for index in order])
        self._cut, self._face = _LONDON if name == "london" else _LFW

    def next(self, width: float) -> tuple[Pixels, Array]:
        """A head whose face is this wide, and the face's label."""
        pixels = read_photo(next(self._files)).pixels
        x, y, across, down = (np.tile(pixels.shape[1::-1], 2) * self._cut).astype(int)
        scale = width / (self._face[2] * across)
        head = cv2.resize(
            pixels[y : y + down, x : x + across], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )
        x, y, _, height = np.tile(head.shape[1::-1], 2) * self._face
        return head, np.array([x, y, width, height, 0])


def _lay(canvas: Pixels, head: Pixels, label: Array, x: int, y: int, *, cut_out: bool = False) -> Array:
    under = canvas[y : y + head.shape[0], x : x + head.shape[1]]
    rows, columns = np.ogrid[-1 : 1 : head.shape[0] * 1j, -1 : 1 : head.shape[1] * 1j]
    opacity = np.clip(6 * (1 - np.hypot(rows, columns)), 0, 1)[..., None] if cut_out else 1
    under[:] = under + opacity * (head.astype(float) - under)
    return np.add(label, (x, y, 0, 0, 0))


def _as_jpeg(canvas: Pixels) -> Pixels:
    return cv2.imdecode(cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


def grid(heads: Heads, width: int, side: int = 8, *, gap: float = 0.0, grey: bool = False) -> Labelled:
    """Edge to edge as in a yearbook or, with a `gap` in widths of a face, in a video call's named tiles."""
    cells = [heads.next(width) for _ in range(side**2)]
    tall, wide = np.max([head.shape[:2] for head, _ in cells], axis=0) + round(gap * width)
    canvas, labels = np.full((side * tall, side * wide, 3), 32, np.uint8), []
    for (head, label), (row, column) in zip(cells, np.ndindex(side, side), strict=True):
        labels.append(_lay(canvas, head, label, column * wide, row * tall))
        if gap:
            at = column * wide, row * tall + len(head)
            cv2.putText(canvas, f"Guest {len(labels)}", at, cv2.FONT_HERSHEY_SIMPLEX, width / 100, (255,) * 3)
    return _as_jpeg(cv2.transform(canvas, np.full((3, 3), 1 / 3)) if grey else canvas), np.array(labels)


def crowd(heads: Heads, width: int, backdrop: Pixels, side: int = 8) -> Labelled:
    """Staggered rows of heads that touch, each in front of the last one's neck."""
    random, labels = np.random.default_rng(width), []
    canvas = cv2.resize(backdrop, (int(width * (1.3 * side + 3)), int(width * (1.6 * side + 3))))
    for row, column in np.ndindex(side, side):
        x, y = width * (np.array([1.3 * column + row % 2 * 0.65, 1.6 * row]) + random.uniform(0, 0.2, 2))
        labels.append(
            _lay(canvas, *heads.next(width * random.uniform(1, 1.12)), int(x), int(y), cut_out=True)
        )
    return _as_jpeg(canvas), np.array(labels)


def washed_out(heads: Heads, backdrops: Sequence[Pixels], darkest: int, levels: int) -> Iterator[Labelled]:
    """Well-lit pictures, each with four faces of 40 pixels whose tones are squeezed into a few `levels`."""
    for backdrop in backdrops:
        canvas, labels = cv2.resize(backdrop, (400, 320)), []
        for x, y in itertools.product((50, 260), (30, 190)):
            head, label = heads.next(40)
            labels.append(_lay(canvas, np.rint(darkest + head / 255 * levels), label, x, y))
        yield canvas, np.array(labels)
