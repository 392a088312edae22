"""Protecting photos in several ways, and showing each result to a judge that had no part in making it."""

import functools
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.loaded import MODELS, WITH_SFACE
from benchmarks.peers import deface_output, run_deface
from guise.core import model_files as locate
from guise.core.detection.detect import find_faces
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import ModelError
from guise.core.domain.face import keypoints_of
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import OVAL
from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import Photo, as_saved, read_photo
from guise.core.protect.check import protect
from guise.core.protect.pipeline import Analysis, analyse, render

SAME_AREA, TWICE, DEFACE = "solid, face only", "Guise twice", "deface"
STRENGTHS = {strength: f"replace {strength}, --no-verify" for strength in (0.5, 1.0, 1.5, 2.0)}
RECIPES = {
    "Guise": Recipe(seed=0),
    **{name: Recipe(identity_strength=strength, seed=0) for strength, name in STRENGTHS.items()},
    **{cover: Recipe(action="cover", cover=cover, seed=0) for cover in ("blur", "pixelate", "solid")},
    **{name: Recipe(identity=name, seed=0) for name in ("pseudonym", "negate", "average", "noise")},
    "scale 0.5": Recipe(identity="scale", identity_strength=0.5, seed=0),
}
_COVERED, _MISSED = (Outcome((0, 0, 0, 0), action) for action in ("covered", "missed"))
_GREY = 128


@dataclass
class Outcomes:
    """One method's results, a row for each photo. A verdict's action is `altered`, `covered` or `missed`.

    `readings` are what Guise's own face model says of each result, for an attacker who knows it.
    """

    verdicts: list[Outcome] = field(default_factory=list)
    templates: list[Array] = field(default_factory=list)
    readings: list[Array] = field(default_factory=list)

    def were(self, action: str) -> Array:
        return np.array([verdict.action == action for verdict in self.verdicts])


@functools.cache
def _detector() -> cv2.FaceDetectorYN:
    if (weights := locate.optional("yunet")) is None:
        raise ModelError("the judge needs YuNet and SFace; set GUISE_MODELS to their folder")
    return cv2.FaceDetectorYN.create(str(weights), "", (1, 1), 0.5)


def _sighted(pixels: Pixels, near: Array) -> Array:
    """YuNet's keypoints for the face around the keypoints `near`; or those, where it sees none."""
    _detector().setInputSize(pixels.shape[1::-1])
    rows = _detector().detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
    found = [] if rows is None else rows[:, 4:14].reshape(-1, 5, 2)
    return next((each for each in found if np.abs(each - near).mean() < 0.25 * np.ptp(near)), near)


def _reading(pixels: Pixels, analysis: Analysis | None) -> Array:
    model = MODELS.face_model
    if analysis is not None and analysis.fit is not None:
        mesh = fit_mesh(pixels, Region.around(analysis.fit.landmarks), passes=1)
        if (fit := analyse(pixels, replace(analysis.face, landmarks=mesh), MODELS).fit) is not None:
            return model.people.read(fit.traits.parameters)
    return np.zeros(model.people.reader.shape[1])


def blanked(pixels: Pixels, mesh: Array) -> Pixels:
    """The picture with grey over just the area that Guise paints."""
    return np.where(fill([mesh[OVAL]], pixels.shape[1::-1])[..., None] > 0.5, np.uint8(_GREY), pixels)


def _saver(photo: Photo) -> Callable[[Pixels], Pixels]:
    """As an export saves it: at the photo's own quality."""
    return functools.partial(as_saved, format=FORMATS["JPEG"], like=photo)


def _analysed(pixels: Pixels) -> list[Analysis]:
    return [analyse(pixels, face, MODELS) for face in find_faces(pixels, detector="built-in")]


def _protected(
    method: str, photo: Photo, analyses: list[Analysis], number: int, main: int
) -> tuple[Pixels, Outcome]:
    """The result, and what was done to the face `main`."""
    pixels = photo.pixels
    if method == SAME_AREA:
        if (mesh := analyses[main].face.landmarks) is None:
            return _protected("solid", photo, analyses, number, main)
        return blanked(pixels, mesh), _COVERED
    if method == TWICE:
        once, verdict = _protected("Guise", photo, analyses, number, main)
        again = _analysed(once := _saver(photo)(once))
        recipes = [RECIPES["Guise"].reseeded(number, face, "again") for face in range(len(again))]
        return render(once, again, recipes), verdict
    recipes = [RECIPES[method].reseeded(number, face) for face in range(len(analyses))]
    if method.endswith("--no-verify") or RECIPES[method].action == "cover":
        return render(pixels, analyses, recipes), analyses[main].outcome(recipes[main])
    checked = protect(pixels, analyses, recipes, MODELS.matcher, as_saved=_saver(photo))
    return checked.pixels, checked.outcomes[main]


def run_trial(
    files: Sequence[Path], meshes: Array, methods: Sequence[str], deface: Path | None = None
) -> dict[str, Outcomes]:
    """Each method on each photo, whose subject is at `meshes` (N, 478, 3). The originals are under `none`."""
    judge = WITH_SFACE.matcher
    results = {method: Outcomes() for method in ("none", *methods, *([DEFACE] if deface else []))}
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{number}.jpg") for number in range(len(files))]
        if deface:
            run_deface(
                deface,
                [Path(shutil.copy(*pair)) for pair in zip(files, copies, strict=True)],
                backend="onnxrt",
            )
        for number, (file, mesh) in enumerate(zip(files, meshes, strict=True)):
            pixels = (photo := read_photo(file)).pixels
            keypoints = _sighted(pixels, keypoints_of(mesh))
            analyses = _analysed(pixels)
            main = _holding(analyses, keypoints[2])
            for method, outcomes in results.items():
                if method == DEFACE:
                    result, verdict = read_photo(deface_output(copies[number])).pixels, _COVERED
                elif method == "none" or main is None:
                    result, verdict = pixels, _MISSED
                else:
                    result, verdict = _protected(method, photo, analyses, number, main)
                    result = _saver(photo)(result)
                outcomes.verdicts.append(verdict)
                outcomes.templates.append(judge.embed([(result, _sighted(result, keypoints))])[0])
                if method in ("none", "Guise"):
                    outcomes.readings.append(_reading(result, None if main is None else analyses[main]))
    return results


def _holding(analyses: Sequence[Analysis], point: Array) -> int | None:
    """The face whose box holds a point and whose centre is nearest to it."""
    boxes = np.array([analysis.face.box for analysis in analyses]).reshape(-1, 4)
    away = np.abs((point - boxes[:, :2]) / boxes[:, 2:] - 0.5).max(axis=1)
    return int(away.argmin()) if len(away) and away.min() < 0.5 else None
