"""The figures of docs/detection.md: python -m benchmarks.detection [scenes] [turned] [portraits] [large]

Thresholds were set on the `tuning` half of the scenes, every other picture by name, and on lfw's `train`
people. The YuNet rows need that model (see `guise models`), and the deface rows need --deface.
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.peers import add_deface_option, deface_boxes
from core.arrays import Array, Pixels
from core.faces.detect import find_faces
from core.faces.face import Box, Face
from core.media.photo import read_photo
from models import locate

_OVERLAP = 0.3  # intersection over union for a match; detectors differ in how much forehead they include
_SIZES = (24, 32, 48)  # pixels; least shorter side
_PORTRAITS = 200  # of each kind
_MASK = [234, 116, 197, 345, 454, 361, 397, 378, 152, 149, 172, 132]  # mesh points around a drawn mask
_MASK_COLOURS = ((150, 195, 225), (235, 235, 235), (25, 25, 28), (70, 140, 90))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _scenes(data: Path) -> dict[Path, Array]:
    """Each picture's labels (n, 5): x, y, width, height, and whether the publishers call it invalid."""
    labels = defaultdict(list)
    for row in _rows(data / "wider" / "boxes.csv"):
        values = [float(row[name]) for name in ("x", "y", "width", "height", "invalid")]
        labels[data / "wider" / row["file"]].append(values)
    return {file: np.array(labels[file]) for file in sorted(labels)}


def _overlaps(found: Sequence[Box], labels: Array) -> Array:
    one, other = np.array(found, float).reshape(-1, 1, 4), labels[None, :, :4]
    far = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    shared = np.maximum(far - np.maximum(one[..., :2], other[..., :2]), 0).prod(axis=-1)
    return shared / (one[..., 2:].prod(axis=-1) + other[..., 2:].prod(axis=-1) - shared)


def tally(found: Sequence[Box], labels: Array) -> Counter[str]:
    """A box answers for one label at most. It is false if it has none, however small or invalid."""
    overlaps = _overlaps(found, labels)
    boxes, faces = linear_sum_assignment(overlaps * (overlaps >= _OVERLAP), maximize=True)
    matched = np.zeros(len(labels))
    matched[faces] = overlaps[boxes, faces]
    counts = Counter(pictures=1, false=len(found) - int((matched >= _OVERLAP).sum()))
    for size in _SIZES:
        wanted = (labels[:, 2:4].min(axis=1) >= size) & (labels[:, 4] == 0)
        counts[f"of {size}"] = int(wanted.sum())
        counts[f"found {size}"] = int((matched[wanted] >= _OVERLAP).sum())
        counts[f"tight {size}"] = int((matched[wanted] >= 0.5).sum())
    return counts


def _report(name: str, tallies: Sequence[Counter[str]]) -> None:
    total = sum(tallies, Counter[str]())
    counts = [(size, total[f"found {size}"], total[f"of {size}"]) for size in _SIZES]
    recalls = "  ".join(f"{size} px {found}/{there} = {found / there:.1%}" for size, found, there in counts)
    tight, false = total["tight 32"] / total["of 32"], total["false"] / total["pictures"]
    print(f"{name:20} {recalls}  32 px at IoU 0.5 {tight:.1%}  false a picture {false:.2f}", flush=True)


def _halves(name: str, found: Sequence[Sequence[Box]], labels: Sequence[Array]) -> None:
    tallies = [tally(*pair) for pair in zip(found, labels, strict=True)]
    for part, some in (("all", tallies), ("tuning", tallies[::2]), ("held out", tallies[1::2])):
        _report(f"{name}, {part}", some)


def scenes(args: argparse.Namespace) -> None:
    labelled = _scenes(args.data)
    labels = list(labelled.values())
    for detector in ("built-in", "yunet") if locate.optional("yunet") else ("built-in",):
        start = time.process_time()
        faces = [find_faces(read_photo(file).pixels, detector=detector) for file in labelled]
        spent = (time.process_time() - start) / len(faces)
        _halves(detector, [[face.box for face in found] for found in faces], labels)
        sure = [[face.box for face in found if not face.doubtful] for found in faces]
        _report("  without doubtful", [tally(*pair) for pair in zip(sure, labels, strict=True)])
        print(f"  {spent * 1000:.0f} ms of processor time a picture, decoding included")
    if args.deface:
        _halves("deface", deface_boxes(args.deface, list(labelled)), labels)


def turned(args: argparse.Namespace) -> None:
    """The held-out scenes, with their pixels turned and no tag that says so."""
    tallies = defaultdict(list)
    for file, labels in list(_scenes(args.data).items())[1::2]:
        pixels = read_photo(file).pixels
        for name in ("sideways", "upside down"):
            x, y, width, height, invalid = labels.T
            labels = np.column_stack([y, pixels.shape[1] - x - width, height, width, invalid])
            pixels = np.ascontiguousarray(np.rot90(pixels))
            tallies[name].append(
                tally([face.box for face in find_faces(pixels, detector="built-in")], labels)
            )
    for name, some in tallies.items():
        _report(name, some)


def _central(pixels: Pixels) -> tuple[Face | None, int]:
    """The largest face over the picture's middle, and how many others there are."""
    faces, middle = find_faces(pixels, detector="built-in"), np.array(pixels.shape[1::-1]) / 2
    central = [
        f
        for f in faces
        if (np.abs(middle - f.box[:2] - np.divide(f.box[2:], 2)) < np.multiply(f.box[2:], 0.7)).all()
    ]
    face = max(central, key=lambda face: face.box[2], default=None)
    return face, len(faces) - (face is not None)


def _spread(folder: Path, wanted: Callable[[dict[str, str]], bool], count: int) -> Iterator[Pixels]:
    files = [row["file"] for row in _rows(folder / "labels.csv") if wanted(row)]
    for index in np.unique(np.linspace(0, len(files) - 1, count).astype(int)):
        yield read_photo(folder / files[index]).pixels


def _masked(pictures: Iterator[Pixels]) -> Iterator[Pixels]:
    for index, pixels in enumerate(pictures):
        face, _ = _central(pixels)
        if face is not None and face.landmarks is not None:
            outline = [face.landmarks[_MASK, :2].astype(np.int32)]
            yield cv2.fillPoly(pixels.copy(), outline, _MASK_COLOURS[index % len(_MASK_COLOURS)])


def portraits(args: argparse.Namespace) -> None:
    def lfw(count: int) -> Iterator[Pixels]:
        return _spread(args.data / "lfw", lambda row: row["split"] == "test", count)

    kinds = {
        "lfw test": lfw(3 * _PORTRAITS),
        "london": _spread(args.data / "london", lambda row: True, _PORTRAITS),
        "fairface": _spread(args.data / "fairface", lambda row: True, _PORTRAITS),
        "cfp profiles": _spread(args.data / "cfp", lambda row: row["view"] == "profile", _PORTRAITS),
        "lfw, drawn masks": _masked(lfw(_PORTRAITS)),
        "lfw, turned": (np.rot90(pixels, 1 + n % 3).copy() for n, pixels in enumerate(lfw(_PORTRAITS))),
    }
    for name, pictures in kinds.items():
        start = time.process_time()
        results = [_central(pixels) for pixels in pictures]
        spent = (time.process_time() - start) / len(results)
        outcomes = Counter("missed" if face is None else face.problem or "alterable" for face, _ in results)
        others = sum(count for _, count in results)
        print(
            f"{name}: {len(results)} pictures, {dict(outcomes)}, {others} other faces, {spent * 1000:.0f} ms",
            flush=True,
        )


def large(args: argparse.Namespace) -> None:
    """The held-out scenes side by side at their own size, in one picture of 48 megapixels."""
    canvas, placed = np.full((6000, 8000, 3), 128, np.uint8), []
    tops = [0] * 7
    for file, labels in list(_scenes(args.data).items())[1::2]:
        pixels, column = read_photo(file).pixels, int(np.argmin(tops))
        left, top = 100 + column * 1100, tops[column]
        if top + len(pixels) <= len(canvas):
            canvas[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
            placed.append(np.add(labels, (left, top, 0, 0, 0)))
            tops[column] += len(pixels)
    start = time.process_time()
    faces = find_faces(canvas, detector="built-in")
    _report(f"{len(placed)} scenes in one", [tally([face.box for face in faces], np.vstack(placed))])
    print(f"  {time.process_time() - start:.1f} s of processor time")


def main() -> None:
    parts = {part.__name__: part for part in (scenes, turned, portraits, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    add_deface_option(parser)
    args = parser.parse_args()
    cv2.setNumThreads(1)  # idle threads spin, which would count as processor time
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
