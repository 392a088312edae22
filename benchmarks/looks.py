"""How new faces look under default settings: `python -m benchmarks.looks [parts] [--sheets DIR]`.

It prints Markdown tables. `studio` needs SFace, and `probe` downloads DINOv2.
"""

import argparse
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.judges import features, view_of
from benchmarks.loaded import MODELS, WITH_SFACE
from benchmarks.tables import markdown, rate
from guise.core.detection.detect import face_from_mesh, find_faces
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import OVAL
from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import as_saved, read_photo
from guise.core.protect.check import protect
from guise.core.protect.pipeline import analyse
from guise.core.schemes.keys import Key
from guise.training.face_sets import data_parser
from guise.training.fairface import load_portraits

_saved = functools.partial(as_saved, format=FORMATS["JPEG"])
_FINE = 1.0  # pixels: fine detail is what a blur of this size takes away
_PROBED = 300  # FairFace people
_SHEET = 60  # faces


@dataclass(frozen=True, eq=False)
class Shot:
    """A picture as it was saved, and the mesh of its face."""

    pixels: Pixels
    mesh: Array

    def altered(self, recipe: Recipe) -> "Shot | None":
        """The checked export, with its mesh fitted afresh. None if the face was covered."""
        analysis = analyse(self.pixels, face_from_mesh(self.pixels, self.mesh, 1.0), MODELS)
        checked = protect(self.pixels, [analysis], [recipe], MODELS.matcher, as_saved=_saved)
        return self.refitted(checked.pixels) if checked.outcomes[0].action == "altered" else None

    def refitted(self, pixels: Pixels) -> "Shot":
        """Both sides of a comparison go through this, or saving and fitting would tell them apart."""
        mesh = fit_mesh(pixels := _saved(pixels), Region.around(self.mesh))
        return Shot(pixels, self.mesh if mesh is None else mesh)

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(np.subtract(*keypoints_of(self.mesh)[:2])))

    @property
    def fine_detail(self) -> float:
        """The root mean square, inside the face's outline."""
        grey = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
        outline = self.mesh[OVAL, :2]
        inside = fill([outline + 0.15 * (outline.mean(axis=0) - outline)], grey.shape[::-1])
        return float(np.sqrt(np.average((grey - cv2.GaussianBlur(grey, (0, 0), _FINE)) ** 2, weights=inside)))

    def head(self, side: int) -> Pixels:
        """A square around the head."""
        span = min(round(1.5 * np.ptp(self.mesh[:, 1])), *self.pixels.shape[:2])
        middle = self.mesh[:, :2].mean(axis=0) - (0, 0.08 * span)
        left, top = np.clip(middle - span / 2, 0, np.subtract(self.pixels.shape[1::-1], span)).astype(int)
        square = self.pixels[top : top + span, left : left + span]
        return cv2.resize(
            square, (side, side), interpolation=cv2.INTER_AREA if span > side else cv2.INTER_CUBIC
        )


Pairs = Sequence[tuple[Shot, Shot]]


@functools.cache
def _studio(data: Path) -> dict[str, Shot]:
    """The London set, by file name."""
    pictures = {path.stem: read_photo(path).pixels for path in sorted((data / "london").rglob("*.jpg"))}
    faces = {name: find_faces(pixels, detector="built-in") for name, pixels in pictures.items()}
    meshes = {name: max(found, key=lambda face: face.box[2]).landmarks for name, found in faces.items()}
    return {name: Shot(pictures[name], mesh) for name, mesh in meshes.items() if mesh is not None}


@functools.cache
def _pairs(data: Path, cache: Path, name: str) -> Pairs:
    """Unaltered and altered faces of `london`, or of a part of FairFace."""
    if name == "london":
        shots = list(_studio(data).values())
    else:
        shots = [Shot(each.pixels, each.landmarks) for each in load_portraits(data, name, cache)[:_PROBED]]
    results = [shot.altered(Recipe(seed=number)) for number, shot in enumerate(shots)]
    return [(shot.refitted(shot.pixels), new) for shot, new in zip(shots, results, strict=True) if new]


def measures(args: argparse.Namespace) -> None:
    rows = []
    for name in ("london", args.people):
        pairs = _pairs(args.data, args.cache, name)
        ratios = np.array(
            [[b.fine_detail / a.fine_detail, b.eye_distance / a.eye_distance] for a, b in pairs]
        )
        cells = [
            f"{each.mean():.2f} ({np.quantile(each, 0.05):.2f} to {np.quantile(each, 0.95):.2f})"
            for each in ratios.T
        ]
        rows.append([name, len(pairs), *cells])
    print(markdown(["over the original's: mean (5% to 95%)", "faces", "fine detail", "eye distance"], rows))


def probe(args: argparse.Namespace) -> None:
    """A linear probe on DINOv2, scored on people whom it was not fitted to."""
    rows = []
    for name in ("london", args.people):
        pairs = _pairs(args.data, args.cache, name)
        seen = features([view_of(shot.pixels, shot.mesh, "masked") for pair in pairs for shot in pair])
        truth, pair = np.arange(len(seen)) % 2, np.arange(len(seen)) // 2
        classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))
        fifths = pair * 5 // len(pairs)  # the files are in order of person
        scores = cross_val_predict(
            classifier, seen, truth, groups=fifths, cv=GroupKFold(5), method="decision_function"
        )
        rows.append([name, len(pairs), rate((scores > 0) == truth), f"{roc_auc_score(truth, scores):.3f}"])
    print(markdown(["altered or not", "faces", "accuracy", "AUC"], rows))


def studio(args: argparse.Namespace) -> None:
    """Pseudonyms of people photographed twice in one light, with the same hair."""
    shots, judge = _studio(args.data), WITH_SFACE.matcher
    smiling = {name: name.replace("neutral", "smiling") for name in shots if "neutral" in name}
    people = [(shots[name], shots[twin]) for name, twin in smiling.items() if twin in shots]
    results = [
        [
            photos[which].altered(Recipe(identity="pseudonym", seed=Key(secret).pseudonym_seed(str(person))))
            for which, secret in ((0, b"one"), (1, b"one"), (1, b"other"))
        ]
        for person, photos in enumerate(people)
    ]
    rows = []
    for column, name in ((1, "the same key matches"), (2, "another key matches")):
        pairs = [(one, other) for row in results if (one := row[0]) and (other := row[column])]
        templates = judge.embed([(shot.pixels, keypoints_of(shot.mesh)) for pair in pairs for shot in pair])
        rows.append([name, rate((templates[::2] * templates[1::2]).sum(axis=1) >= judge.threshold)])
    rows.append(["covered", rate(np.array([shot is None for row in results for shot in row]))])
    print(markdown([f"{len(people)} people, neutral and smiling", "share"], rows))


def write_sheets(pairs: Pairs, folder: Path, name: str) -> None:
    """Each original above its result: all at 100 pixels a head, and ten to a sheet at full size."""
    folder.mkdir(parents=True, exist_ok=True)

    def sheet(some: Pairs, side: int, across: int, file: str) -> None:
        cells = [np.vstack([shot.head(side) for shot in pair]) for pair in some]
        cells += [np.zeros_like(cells[0])] * (-len(cells) % across)
        rows = [np.hstack(cells[start : start + across]) for start in range(0, len(cells), across)]
        cv2.imwrite(str(folder / file), cv2.cvtColor(np.vstack(rows), cv2.COLOR_RGB2BGR))

    sheet(pairs, 100, 12, f"{name}-small.png")
    for start in range(0, len(pairs), 10):
        side = min(round(1.5 * np.ptp(pairs[0][0].mesh[:, 1])), len(pairs[0][0].pixels))
        sheet(pairs[start : start + 10], side, 5, f"{name}-{start // 10 + 1}.png")


def main() -> None:
    parts = {part.__name__: part for part in (measures, probe, studio)}
    parser = data_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--people", choices=("test", "tuning"), default="test", help="of FairFace")
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)
    for name in ("london", args.people) if args.sheets else ():
        pairs = _pairs(args.data, args.cache, name)
        write_sheets(pairs[:: max(len(pairs) // _SHEET, 1)][:_SHEET], args.sheets, name)


if __name__ == "__main__":
    main()
