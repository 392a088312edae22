"""The figures of docs/measurements.md: python -m benchmarks.detection [PART ...]

Scenes and pictures without people are those of `--split`.
The YuNet rows need that model (see `guise models`), and the deface row needs --deface.
"""

import argparse
import functools
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import detection_pictures as composed
from benchmarks.detection_pictures import WIDTHS, Heads, Labelled
from benchmarks.loaded import MODELS
from benchmarks.peers import add_deface_option, deface_boxes
from benchmarks.tables import markdown
from guise.core import model_files
from guise.core.detection import yunet
from guise.core.detection.detect import find_faces
from guise.core.detection.mesh import Region
from guise.core.detection.sighting import QUARTER
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, Face
from guise.core.domain.recipe import Recipe
from guise.core.media.photo.photo import read_photo
from guise.core.protect.check import protect
from guise.core.protect.pipeline import analyse
from guise.training.detector_sets import LAST_CFP_PERSON, labelled_scenes, part_of
from guise.training.face_sets import data_parser, rows_of
from guise.training.fairface import load_portraits

_OVERLAP = 0.3  # intersection over union for a match; detectors differ in how much forehead they include
_SIZES = (24, 32, 48)  # pixels; least shorter side
_FAINT_LEVELS = 12
_CLEAR, _BYSTANDER = 0.95, 0.8  # YuNet's pooled scores
_PORTRAITS = 100  # of each kind
_OUTCOMES = ("alterable", "covered", "wrong way up", "missed")
_MASK = [234, 116, 197, 345, 454, 361, 397, 378, 152, 149, 172, 132]  # mesh points around a drawn mask
_MASK_COLOURS = ((150, 195, 225), (235, 235, 235), (25, 25, 28), (70, 140, 90))


_find = functools.partial(find_faces, detector="built-in")


def _scenes(args: argparse.Namespace) -> dict[Path, Array]:
    return {
        file: labels for file, labels in labelled_scenes(args.data).items() if part_of(file) in args.split
    }


def _empty(args: argparse.Namespace) -> list[Pixels]:
    files = sorted((args.data / "no-faces").glob("*.jpg"))
    return [read_photo(file).pixels for file in files if part_of(file) in args.split]


def _detectors() -> tuple[str, ...]:
    return ("built-in", "yunet") if model_files.optional("yunet") else ("built-in",)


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


def _print(rows: dict[str, list[Counter[str]]]) -> None:
    table = []
    for name, tallies in rows.items():
        total = sum(tallies, Counter[str]())
        counts = [(total[f"found {size}"], total[f"of {size}"]) for size in _SIZES]
        recalls = [f"{found / there:.1%} ({found}/{there})" for found, there in counts]
        tight, false = total["tight 32"] / total["of 32"], total["false"] / total["pictures"]
        table.append([name, *recalls, f"{tight:.1%}", f"{false:.2f}"])
    sizes = [f"{size} px" for size in _SIZES]
    print(markdown(["", *sizes, "32 px, IoU 0.5", "false a picture"], table), flush=True)


def scenes(args: argparse.Namespace) -> None:
    labelled, rows = _scenes(args), defaultdict(list)
    pictures = [read_photo(file).pixels for file in labelled]
    for detector in _detectors():
        find_faces(pictures[0], detector=detector)
        start = time.process_time()
        for pixels, labels in zip(pictures, labelled.values(), strict=True):
            faces = find_faces(pixels, detector=detector)
            rows[detector].append(tally([face.box for face in faces], labels))
            sure = [face.box for face in faces if not face.doubtful]
            rows[f"{detector}, less the doubtful"].append(tally(sure, labels))
        print(
            f"{detector}: {(time.process_time() - start) / len(pictures):.3f} s of processor time a picture"
        )
    if args.deface:
        rows["deface 1.5.0"] = list(map(tally, deface_boxes(args.deface, list(labelled)), labelled.values()))
    _print(rows)


def turned(args: argparse.Namespace) -> None:
    """The scenes with their pixels turned, and no tag that says so: left, over and right in rotation."""
    tallies = []
    for number, (file, labels) in enumerate(_scenes(args).items()):
        pixels = read_photo(file).pixels
        for _ in range(1 + number % 3):
            x, y, width, height, invalid = labels.T
            labels = np.column_stack([y, pixels.shape[1] - x - width, height, width, invalid])
            pixels = np.ascontiguousarray(np.rot90(pixels))
        tallies.append(tally([face.box for face in _find(pixels)], labels))
    _print({"built-in, scenes sideways or upside down": tallies})


def faint(args: argparse.Namespace) -> None:
    """The scenes with their 256 levels squeezed into a few: at the bottom, middle and top in rotation."""
    tallies = []
    for number, (file, labels) in enumerate(_scenes(args).items()):
        darkest = number % 3 * (255 - _FAINT_LEVELS) / 2
        pixels = np.rint(darkest + read_photo(file).pixels / 255 * _FAINT_LEVELS).astype(np.uint8)
        tallies.append(tally([face.box for face in _find(pixels)], labels))
    _print({f"built-in, scenes squeezed into {_FAINT_LEVELS} levels": tallies})


def _recall(pictures: Iterable[Labelled]) -> str:
    total = sum(
        (tally([face.box for face in _find(pixels)], labels) for pixels, labels in pictures), Counter[str]()
    )
    return f"{total['found 24']}/{total['of 24']}, {total['false']} false"


def packed(args: argparse.Namespace) -> None:
    london, lfw, backdrops = Heads(args.data, "london"), Heads(args.data, "lfw"), _empty(args)
    kinds: dict[str, Callable[[int], Labelled]] = {
        "yearbook": lambda width: composed.grid(london, width, grey=width in WIDTHS[1::2]),
        "video call": lambda width: composed.grid(lfw, width, gap=0.5),
        "crowd": lambda width: composed.crowd(lfw, width, backdrops[width % len(backdrops)]),
    }
    rows = [[name, *(_recall([make(width)]) for width in WIDTHS)] for name, make in kinds.items()]
    print(markdown(["", *(f"{width} px" for width in WIDTHS)], rows), flush=True)


def washed_out(args: argparse.Namespace) -> None:
    heads, backdrops = Heads(args.data, "lfw"), _empty(args)[:12]
    tones = (0, 16), (110, 24), (215, 40), (239, 16)
    row = [_recall(composed.washed_out(heads, backdrops, *each)) for each in tones]
    print(markdown([f"levels {low} to {low + span}" for low, span in tones], [row]), flush=True)


def things(args: argparse.Namespace) -> None:
    """Pictures of animals, things and places."""
    pictures, rows = _empty(args), []
    for detector in _detectors():
        found = [find_faces(pixels, detector=detector) for pixels in pictures]
        alterable = sum(any(face.problem is None for face in faces) for faces in found)
        rows.append([detector, len(found), sum(map(bool, found)), alterable])
    print(
        markdown(["", "pictures", "with a face reported", "with one that may be altered"], rows), flush=True
    )


def altered(args: argparse.Namespace) -> None:
    """What becomes of the scenes' clear, near-frontal faces, after the check. YuNet says which they are."""
    weights, fates = model_files.optional("yunet"), Counter[str]()
    if weights is None:
        return print("`altered` needs YuNet")
    for file, labels in _scenes(args).items():
        pixels = read_photo(file).pixels
        clear = [
            each.box
            for each in yunet.survey(pixels, weights)
            if each.score >= _CLEAR and _frontal(each.keypoints)
        ]
        labels = labels[(labels[:, 2:4].min(axis=1) >= _SIZES[0]) & (labels[:, 4] == 0)]
        labels = labels[_overlaps(clear, labels).max(axis=0, initial=0) >= _OVERLAP]
        analyses = [analyse(pixels, face, MODELS) for face in _find(pixels)]
        recipes = [Recipe(seed=0).reseeded(file.name, number) for number in range(len(analyses))]
        outcomes = protect(pixels, analyses, recipes, MODELS.matcher).outcomes
        for overlaps in _overlaps([each.box for each in outcomes], labels).T:
            found = overlaps.max(initial=0) >= _OVERLAP
            fates[outcomes[overlaps.argmax()].reason or "altered" if found else "missed"] += 1
    print(markdown(["", "faces"], fates.most_common()), flush=True)


def bystanders(args: argparse.Namespace) -> None:
    """Faces beside or behind the subject of a press photo, as YuNet sees them. Most show only in part."""
    weights, total = model_files.optional("yunet"), Counter[str]()
    if weights is None:
        return print("`bystanders` needs YuNet")
    for row in (row for row in rows_of(args.data / "lfw" / "labels.csv") if row["split"] == "test"):
        pixels = read_photo(args.data / "lfw" / row["file"]).pixels
        (height, width), seen = pixels.shape[:2], yunet.survey(pixels, weights)
        others = [
            (*each.box, 0)
            for each in seen
            if each.score >= _BYSTANDER
            and math.hypot(each.x - width / 2, each.y - height / 2) > height / 4
            and min(each.x, each.y, width - each.x, height - each.y) > 0
        ]
        if others:
            total += tally([face.box for face in _find(pixels)], np.array(others))
    print(f"bystanders: {total['found 24']} of {total['of 24']} found", flush=True)


def _frontal(keypoints: Array | None) -> bool:
    """Whether the nose lies in the middle half between the eyes, which is within about 25 degrees."""
    assert keypoints is not None
    eyes, nose = keypoints[1] - keypoints[0], keypoints[2] - keypoints[0]
    return bool(abs(nose @ eyes / (eyes @ eyes) - 0.5) < 0.25)


def _main_face(pixels: Pixels, middle: Array | None = None) -> Face | None:
    """The largest face over the picture's middle."""
    middle = np.array(pixels.shape[1::-1]) / 2 if middle is None else middle
    central = [
        face
        for face in _find(pixels)
        if (np.abs(middle - face.box[:2] - np.divide(face.box[2:], 2)) < np.multiply(face.box[2:], 0.7)).all()
    ]
    return max(central, key=lambda face: face.box[2], default=None)


def _outcome(pixels: Pixels, turns: int = 0, middle: Array | None = None) -> str:
    """What becomes of the main face, which was turned `turns` quarters to the left."""
    face = _main_face(pixels, middle)
    if face is None:
        return "missed"
    if face.problem or face.landmarks is None:
        return "covered"
    error = math.remainder(Region.around(face.landmarks).angle + turns * QUARTER, math.tau)
    return "alterable" if abs(error) < QUARTER * 0.6 else "wrong way up"


def _spread(folder: Path, wanted: Callable[[dict[str, str]], bool], count: int) -> Iterator[Pixels]:
    files = [row["file"] for row in rows_of(folder / "labels.csv") if wanted(row)]
    for index in np.unique(np.linspace(0, len(files) - 1, count).astype(int)):
        yield read_photo(folder / files[index]).pixels


def _unseen_profile(row: dict[str, str]) -> bool:
    return row["view"] == "profile" and int(row["person"]) > LAST_CFP_PERSON


def _masked(pictures: Iterator[Pixels]) -> Iterator[Pixels]:
    for index, pixels in enumerate(pictures):
        face = _main_face(pixels)
        if face is not None and face.landmarks is not None:
            outline = [face.landmarks[_MASK, :2].astype(np.int32)]
            yield cv2.fillPoly(pixels.copy(), outline, _MASK_COLOURS[index % len(_MASK_COLOURS)])


def _beside_upright(pixels: Pixels, neighbour: Pixels, turns: int) -> str:
    """A face of about 45 pixels that lies differently from the picture's other face."""
    canvas = np.full((200, 420, 3), 128, np.uint8)
    canvas[: len(neighbour), : neighbour.shape[1]] = neighbour
    canvas[60:140, 280:360] = np.rot90(cv2.resize(pixels, (80, 80), interpolation=cv2.INTER_AREA), turns)
    return _outcome(canvas, turns, np.array([320, 100]))


def portraits(args: argparse.Namespace) -> None:
    def some(name: str, count: int = _PORTRAITS, **wanted: str) -> Iterator[Pixels]:
        return _spread(args.data / name, lambda row: wanted.items() <= row.items(), count)

    lfw = list(some("lfw", split="test"))
    fairface = load_portraits(args.data, "test", args.cache)
    turns = [1 + number % 3 for number in range(len(lfw))]
    kinds = {
        "lfw `test`": map(_outcome, some("lfw", 2 * _PORTRAITS, split="test")),
        "london": map(_outcome, some("london", _PORTRAITS // 2)),
        "fairface (tight crops)": (_outcome(each.pixels) for each in fairface[:_PORTRAITS]),
        "lfw, cut so that the face fills the frame": (_outcome(each[40:152, 38:138].copy()) for each in lfw),
        "cfp profiles": map(_outcome, _spread(args.data / "cfp", _unseen_profile, _PORTRAITS)),
        "lfw with a drawn mask": map(_outcome, _masked(iter(lfw))),
        "lfw, sideways or upside down": map(
            lambda each, n: _outcome(np.rot90(each, n).copy(), n), lfw, turns
        ),
        "the same at 45 px, beside an upright face": map(_beside_upright, lfw, reversed(lfw), turns),
    }
    counts = {name: Counter(outcomes) for name, outcomes in kinds.items()}
    rows = [[name, each.total(), *(each[outcome] for outcome in _OUTCOMES)] for name, each in counts.items()]
    print(markdown(["", "pictures", *_OUTCOMES], rows), flush=True)


def large(args: argparse.Namespace) -> None:
    """Scenes side by side at their own size, in one picture of 48 megapixels."""
    canvas, placed = np.full((6000, 8000, 3), 128, np.uint8), []
    tops = [0] * 7
    for file, labels in _scenes(args).items():
        pixels, column = read_photo(file).pixels, int(np.argmin(tops))
        left, top = 100 + column * 1100, tops[column]
        if top + len(pixels) <= len(canvas):
            canvas[top : top + len(pixels), left : left + pixels.shape[1]] = pixels
            placed.append(np.add(labels, (left, top, 0, 0, 0)))
            tops[column] += len(pixels)
    found = [face.box for face in _find(canvas)]
    _print({f"built-in, {len(placed)} scenes in one picture": [tally(found, np.vstack(placed))]})


def main() -> None:
    measures = scenes, turned, faint, large, packed, washed_out, bystanders, things, altered, portraits
    parts = {part.__name__: part for part in measures}
    parser = data_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--split", nargs="+", choices=("train", "tune", "test"), default=["test"])
    add_deface_option(parser)
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
