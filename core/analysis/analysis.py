"""Everything that is known about a face before any slider moves."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from core.analysis.look import Look, look_of
from core.analysis.sample import Sample, take_sample
from core.analysis.skin import Skin, joined_skin
from core.analysis.vector import spectacle_odds, vector_of, visible_part
from core.analysis.visibility import dark_glasses
from core.arrays import Array, Pixels
from core.faces.face import Face
from core.mmda.model import FaceModel

_STEADYING = 0.12  # the share that a new video frame has in a person's slow-changing values
_LEAST_VISIBLE = 0.6  # of the eyes, nose and mouth


@dataclass(frozen=True, eq=False)
class Study:
    """The measurements of a face that can be altered.

    `visible` and `shades` are canvas masks of the face that shows and of dark glasses. `parameters` is y, and
    `outline` the shape, without its expression, as offsets from the model's mean.
    """

    landmarks: Array
    sample: Sample
    visible: Array
    shades: Array
    spectacles: float
    look: Look
    parameters: Array
    outline: Array

    @cached_property
    def skin(self) -> Skin:
        """Found on first use, since only a change of tone needs it."""
        return joined_skin(self.sample)


@dataclass(frozen=True, eq=False)
class Analysis:
    """A face with its `study`, or with the `problem` for which it must be covered."""

    face: Face
    model: FaceModel = field(repr=False)
    study: Study | None = field(default=None, repr=False)
    problem: str | None = None

    @property
    def alterable(self) -> bool:
        return self.study is not None

    @property
    def reading(self) -> dict[str, dict[str, float]]:
        """Apparent gender, race and age, as each class's share of the face. Empty if it cannot be altered."""
        if self.study is None:
            return {}
        reading = {}
        for attribute, names in self.model.classes.items():
            shares = np.maximum(self.model.space.shares(attribute, self.study.parameters), 0)
            reading[attribute] = dict(zip(names, (shares / shares.sum()).tolist(), strict=True))
        return reading

    @property
    def residual(self) -> Array:
        """The identity vector s; zero if the face cannot be altered."""
        space = self.model.space
        return (np.zeros_like(space.spread) if self.study is None else self.study.parameters)[space.residual]


def analyse(pixels: Pixels, face: Face, model: FaceModel, *, steady: Analysis | None = None) -> Analysis:
    """Measure a face. `steady` is the same person in the previous video frame, to keep the new face still."""
    if face.problem is not None or face.landmarks is None:
        return Analysis(face, model, problem=face.problem or "no landmarks")
    basis, space = model.basis, model.space
    sample = take_sample(pixels, face.landmarks, basis.reference)
    visible = visible_part(sample, basis)
    if np.average(visible, weights=basis.zones.features) < _LEAST_VISIBLE:
        return Analysis(face, model, problem="hidden")
    odds = spectacle_odds(sample, basis)
    spectacles = float(np.clip(0.5 + odds / 4, 0, 1))
    shades = dark_glasses(sample.appearance.texture, basis.typical, basis.zones, odds)
    vector = vector_of(
        sample, visible * (1 - np.maximum(shades, 0.7 * spectacles * basis.zones.frames)), basis
    )
    parameters, outline = space.decompose(vector), basis.encoding.shape_of(vector - space.mean)
    look = look_of(pixels, face.landmarks, sample, basis)
    if steady is not None and steady.model is model and (last := steady.study) is not None:
        parameters = last.parameters + _STEADYING * (parameters - last.parameters)
        outline = last.outline + _STEADYING * (outline - last.outline)
        spectacles = last.spectacles + _STEADYING * (spectacles - last.spectacles)
        look = last.look.towards(look, _STEADYING)
        visible, shades = (visible + last.visible) / 2, last.shades + 0.3 * (shades - last.shades)
    return Analysis(
        face, model, Study(face.landmarks, sample, visible, shades, spectacles, look, parameters, outline)
    )
