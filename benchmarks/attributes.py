"""The paper's Tables I and II again, and what replacing identity does to attributes.

Run `python -m benchmarks.attributes`. It prints Markdown tables.
"""

import argparse
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.judges import VIEWS, Judge, view_of
from benchmarks.loaded import MODELS
from benchmarks.tables import markdown, rate
from guise.core.detection.detect import face_from_mesh, sight_faces
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.recipe import ATTRIBUTES, Recipe, Target
from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import as_saved
from guise.core.protect.check import protect
from guise.core.protect.pipeline import analyse
from guise.training.fairface import load_portraits

SIGMAS = (0.5, 1.0, 1.5, 2.0, 2.5)


def _by_sigma(*detectors: tuple[float, ...]) -> dict[float, tuple[float, ...]]:
    return dict(zip(SIGMAS, zip(*detectors, strict=True), strict=True))


# Sim and Zhang's beta for the gender, race and age detectors, by the attributes edited and sigma.
PAPER: dict[tuple[str, ...], dict[float, tuple[float, ...]]] = {
    ("gender",): _by_sigma((0.5, 0.63, 0.75, 0.88, 1), (0.31,) * 5, (0.56, 0.19, 0.38, 0.38, 0.19)),
    ("race",): _by_sigma(
        (0.38, 0.31, 0.44, 0.38, 0.31), (0.57, 0.64, 0.7, 0.76, 0.89), (0.19, 0.19, 0.47, 0.66, 0.28)
    ),
    ("age",): _by_sigma(
        (0.31, 0.38, 0.31, 0.38, 0.19), (0.25, 0.25, 0.12, 0.12, 0.25), (0.66, 0.84, 1, 1, 1)
    ),
    ("gender", "race"): {1.0: (0.45, 0.52, 0.23), 2.0: (0.6, 0.6, 0.68)},
    ("gender", "age"): {1.0: (0.55, 0.26, 0.71), 2.0: (0.53, 0.25, 0.82)},
    ("race", "age"): {1.0: (0.39, 0.54, 0.77), 2.0: (0.33, 0.72, 0.88)},
    ATTRIBUTES: {1.0: (0.36, 0.47, 0.72), 2.0: (0.5, 0.71, 0.82)},
}


@dataclass(frozen=True)
class ChangeDetector:
    """Says "changed" when a judge's verdicts on two pictures differ. Its errors are the paper's tp and fp."""

    true_positives: float
    false_positives: float

    @classmethod
    def measure(cls, verdicts: Array, truth: Array) -> "ChangeDetector":
        """On every pair of different, unaltered people."""
        pairs = np.triu_indices(len(truth), 1)
        changed, differ = (verdicts[:, None] != verdicts)[pairs], (truth[:, None] != truth)[pairs]
        return cls(float(changed[differ].mean()), float(changed[~differ].mean()))

    def beta(self, alpha: float) -> float:
        """Equation 8. It falls outside 0 to 1 when an edit changes fewer or more verdicts than another
        person."""
        return (alpha - self.false_positives) / (self.true_positives - self.false_positives)


class Trial:
    """Fully labelled people whom neither the model nor the judges saw, each with a target class that is not
    theirs."""

    def __init__(
        self, data: Path, cache: Path, part: str, count: int, views: tuple[str, ...] = VIEWS
    ) -> None:
        model, random = MODELS.face_model, np.random.default_rng(0)
        self.portraits = [each for each in load_portraits(data, part, cache) if all(each.labels.values())][
            :count
        ]
        self.pixels = [portrait.pixels for portrait in self.portraits]
        self.analyses = [
            analyse(pixels, face_from_mesh(pixels, portrait.landmarks, 1.0), MODELS)
            for pixels, portrait in zip(self.pixels, self.portraits, strict=True)
        ]
        self.alterable = np.array([analysis.alterable for analysis in self.analyses])
        self.truth = {
            key: np.array([portrait.labels[key] for portrait in self.portraits]) for key in ATTRIBUTES
        }
        self.targets = {
            key: np.array(
                [random.choice([name for name in model.classes[key] if name != own]) for own in truth]
            )
            for key, truth in self.truth.items()
        }
        self.judges = {view: Judge(data, cache, view) for view in views}
        self.before = {view: self.judge(self.pixels, view) for view in views}

    def alter(
        self, edited: tuple[str, ...], sigma: float, identity: str, count: int | None = None
    ) -> tuple[list[Pixels], Array]:
        """The first `count` faces, checked and saved as an export is, and which of them were not covered."""
        pictures, altered, saved = [], [], functools.partial(as_saved, format=FORMATS["JPEG"])
        for number, (pixels, analysis) in enumerate(zip(self.pixels[:count], self.analyses, strict=False)):
            targets = {key: Target((str(self.targets[key][number]),), sigma) for key in edited}
            recipe = Recipe(identity=identity, seed=number, **targets)  # type: ignore[arg-type]
            checked = protect(pixels, [analysis], [recipe], MODELS.matcher, as_saved=saved)
            pictures.append(saved(checked.pixels))
            altered.append(checked.outcomes[0].action == "altered")
        return pictures, np.array(altered)

    def judge(self, pictures: list[Pixels], view: str) -> dict[str, Array]:
        """Verdicts, with the mask fitted again, since an edit moves the outline."""
        views = []
        for pixels, portrait in zip(pictures, self.portraits, strict=False):
            mesh = fit_mesh(pixels, Region.around(portrait.landmarks), passes=1) if view == "masked" else None
            views.append(view_of(pixels, portrait.landmarks if mesh is None else mesh, view))
        return self.judges[view](views)

    def betas(self, pictures: list[Pixels], altered: Array, view: str, edited: tuple[str, ...]) -> list[str]:
        """Beta, then alpha, for each attribute. A face that had to be covered counts against us either
        way."""
        after, cells = self.judge(pictures, view), []
        for key in ATTRIBUTES:
            before = self.before[view][key]
            changed = np.where(altered, after[key] != before[: len(pictures)], key not in edited)
            cell = f"{ChangeDetector.measure(before, self.truth[key]).beta(changed.mean()):.2f}"
            cells.append((f"**{cell}**" if key in edited else cell) + f" ({changed.mean():.0%})")
        return cells


def _judges(trial: Trial) -> str:
    rows = []
    for view, verdicts in trial.before.items():
        for key in ATTRIBUTES:
            detector = ChangeDetector.measure(verdicts[key], trial.truth[key])
            rows.append(
                [
                    view,
                    key,
                    f"{(verdicts[key] == trial.truth[key]).mean():.0%}",
                    *(f"{x:.2f}" for x in vars(detector).values()),
                ]
            )
    return markdown(["view", "judge", "accuracy", "tp", "fp"], rows)


def _readings(trial: Trial) -> str:
    """How often the model's own reading, which the sliders show, is the face's label."""
    rows = []
    for key, truth in trial.truth.items():
        shares = [analysis.reading[key] for analysis in trial.analyses if analysis.alterable]
        read = np.array([max(each, key=each.__getitem__) for each in shares])
        rows.append([key, rate(read == truth[trial.alterable])])
    return markdown(["reading", "accuracy"], rows)


def _paper_tables(trial: Trial, sweep: int, wanted: Callable[[tuple[str, ...], float], bool]) -> str:
    rows = []
    for edited, figures in PAPER.items():
        for sigma, paper in figures.items():
            if wanted(edited, sigma):
                pictures, altered = trial.alter(
                    edited, sigma, "keep", None if _is_headline(edited, sigma) else sweep
                )
                cells = [cell for view in VIEWS for cell in trial.betas(pictures, altered, view, edited)]
                rows.append(
                    [" + ".join(edited), sigma, len(pictures), " / ".join(f"{x:.2f}" for x in paper), *cells]
                )
    header = [f"{view} {key}" for view in VIEWS for key in ATTRIBUTES]
    return markdown(["edited", "sigma", "faces", "paper: gender / race / age", *header], rows)


def _is_headline(edited: tuple[str, ...], sigma: float) -> bool:
    return len(edited) == 1 and sigma == 2


def _replaced(trial: Trial) -> str:
    rows, found, covered = [], [], []
    for edited in (*((key,) for key in ATTRIBUTES), ()):
        pictures, altered = trial.alter(edited, 2.0, "replace")
        covered += list(~altered)
        after = trial.judge(pictures, "whole")
        for key in edited:
            hits, outside = (
                (after[key] == trial.targets[key]) & altered,
                trial.before["whole"][key] != trial.targets[key],
            )
            by_class = ", ".join(
                f"{name} {hits[outside & (trial.targets[key] == name)].mean():.0%}"
                for name in np.unique(trial.targets[key])
            )
            rows.append([f"{key} reaches its target", rate(hits[outside]), by_class])
        if not edited:
            rows += [
                [f"{key} is kept", rate((after[key] == trial.before["whole"][key]) & altered), ""]
                for key in ATTRIBUTES
            ]
        found += [
            bool(sight_faces(pixels, detector="built-in")) for pixels in itertools.compress(pictures, altered)
        ]
    rows += [
        ["a detector finds the altered face", rate(np.array(found)), ""],
        ["covered instead", rate(np.array(covered)), ""],
    ]
    return markdown(["whole photo, identity replaced", "share", "by target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path(".cache"))
    parser.add_argument("--people", choices=("test", "tuning"), default="test")
    parser.add_argument("--faces", type=int, default=200, help="for single attributes at sigma 2")
    parser.add_argument("--sweep", type=int, default=50, help="faces for the other rows")
    parser.add_argument("--only", choices=("headline", "sweep", "replaced"))
    args = parser.parse_args()
    trial = Trial(args.data, args.cache, args.people, args.faces)
    print(_judges(trial), _readings(trial), sep="\n", flush=True)
    if args.only != "replaced":
        print(
            _paper_tables(
                trial,
                args.sweep,
                lambda *row: args.only in (None, "headline" if _is_headline(*row) else "sweep"),
            ),
            flush=True,
        )
    if args.only in (None, "replaced"):
        print(_replaced(trial))


if __name__ == "__main__":
    main()
