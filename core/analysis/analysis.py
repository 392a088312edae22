"""Everything that is known about a face before any slider moves."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from core.analysis.look import Look, look_of
from core.analysis.sample import Sample, carry_sample, take_sample
from core.analysis.skin import Skin, joined_skin
from core.analysis.stillness import calmed, glimpse_of, looks_the_same
from core.analysis.vector import spectacle_odds, vector_of, visible_part
from core.analysis.visibility import dark_glasses
from core.arrays import Array, Pixels
from core.faces.face import Face
from core.mmda.model import FaceModel

_SHARING = 4  # video frames that may have one texture between them
_REFRESH = (4, 16)  # video frames from one measurement of the gist to the next: at first, and at most
_LEAST_SHARE, _GLASSES_SHARE = 0.06, 0.5  # that a new measurement has in it
_LEAST_VISIBLE = 0.6  # of the eyes, nose and mouth


def _chance(odds: float) -> float:
    return float(np.clip(0.5 + odds / 4, 0, 1))


@dataclass(frozen=True, eq=False)
class Gist:
    """What stays the same about a face from one video frame to the next.

    `parameters` is y, and `outline` the shape, without its expression, as offsets from the model's mean.
    `odds` are the log odds that spectacles are worn, and `shades` a canvas mask of dark glasses.
    """

    parameters: Array
    outline: Array
    odds: float
    shades: Array
    look: Look

    @property
    def spectacles(self) -> float:
        return _chance(self.odds)

    def towards(self, other: "Gist", share: float) -> "Gist":
        """A step from this gist to `other`. Glasses come and go, so they follow faster."""
        return Gist(
            self.parameters + share * (other.parameters - self.parameters),
            self.outline + share * (other.outline - self.outline),
            self.odds + _GLASSES_SHARE * (other.odds - self.odds),
            self.shades + _GLASSES_SHARE * (other.shades - self.shades),
            self.look.towards(other.look, share),
        )


@dataclass(frozen=True, eq=False)
class _History:
    """A `glimpse` of the frame that gave the texture, how often the gist was measured, and when last."""

    glimpse: Array
    gists: int = 1
    refreshed: int = 0


@dataclass(frozen=True, eq=False)
class Study:
    """The measurements of a face that can be altered.

    `visible` is a canvas mask of the face that shows, and `frames` counts the video frames before this one.
    In a video, a face that looks as it just did has the texture and head crop of that `earlier` frame.
    """

    landmarks: Array
    sample: Sample
    visible: Array
    gist: Gist
    frames: int = 0
    earlier: "Study | None" = None
    history: _History | None = None

    @property
    def measured(self) -> "Study":
        """The study that took the texture. Whatever is worked out on the canvas can be kept for it."""
        return self.earlier or self

    @cached_property
    def skin(self) -> Skin:
        """Found on first use, since only a change of tone needs it."""
        return joined_skin(self.sample) if self.earlier is None else self.earlier.skin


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
            shares = np.maximum(self.model.space.shares(attribute, self.study.gist.parameters), 0)
            reading[attribute] = dict(zip(names, (shares / shares.sum()).tolist(), strict=True))
        return reading

    @property
    def residual(self) -> Array:
        """The identity vector s; zero if the face cannot be altered."""
        space = self.model.space
        return (np.zeros_like(space.spread) if self.study is None else self.study.gist.parameters)[
            space.residual
        ]


def _gist(pixels: Pixels, landmarks: Array, sample: Sample, visible: Array, model: FaceModel) -> Gist:
    basis, space = model.basis, model.space
    odds = spectacle_odds(sample, basis)
    shades = dark_glasses(sample.appearance.texture, basis.typical, basis.zones, odds)
    vector = vector_of(
        sample, visible * (1 - np.maximum(shades, 0.7 * _chance(odds) * basis.zones.frames)), basis
    )
    outline = basis.encoding.shape_of(vector - space.mean)
    return Gist(space.decompose(vector), outline, odds, shades, look_of(pixels, landmarks, sample, basis))


def _in_motion(pixels: Pixels, landmarks: Array, model: FaceModel, last: Study) -> Study | None:
    """The study of a video frame, given the `last` one's. None if the face is hidden."""
    basis, measured, frames = model.basis, last.measured, last.frames + 1
    glimpse, carried = (
        glimpse_of(pixels, landmarks, basis),
        carry_sample(measured.sample, landmarks, basis.reference),
    )
    same = last.history is not None and looks_the_same(
        measured.sample, carried, (last.history.glimpse, glimpse)
    )
    if same and frames - measured.frames < _SHARING:
        return replace(last, landmarks=landmarks, sample=carried, frames=frames, earlier=measured)
    sample = take_sample(pixels, landmarks, basis.reference)
    if (visible := _visible(sample, model)) is None:
        return None
    gist, history = last.gist, replace(last.history or _History(glimpse), glimpse=glimpse)
    if frames - history.refreshed >= min(_REFRESH[0] * history.gists, _REFRESH[1]):
        share = max(1 / (history.gists + 3), _LEAST_SHARE)
        gist = gist.towards(_gist(pixels, landmarks, sample, visible, model), share)
        history = replace(history, gists=history.gists + 1, refreshed=frames)
    sample = calmed(sample, measured.sample) if same else sample
    return Study(landmarks, sample, (visible + last.visible) / 2, gist, frames, history=history)


def _at_rest(pixels: Pixels, landmarks: Array, model: FaceModel) -> Study | None:
    """The study of a photo or a first frame. None if the face is hidden."""
    sample = take_sample(pixels, landmarks, model.basis.reference)
    if (visible := _visible(sample, model)) is None:
        return None
    return Study(landmarks, sample, visible, _gist(pixels, landmarks, sample, visible, model))


def _visible(sample: Sample, model: FaceModel) -> Array | None:
    visible = visible_part(sample, model.basis)
    return visible if np.average(visible, weights=model.basis.zones.features) >= _LEAST_VISIBLE else None


def analyse(pixels: Pixels, face: Face, model: FaceModel, *, steady: Analysis | None = None) -> Analysis:
    """Measure a face. `steady` is the same person in the previous video frame, to keep the new face still."""
    if face.problem is not None or face.landmarks is None:
        return Analysis(face, model, problem=face.problem or "no landmarks")
    if steady is not None and steady.model is model and steady.study is not None:
        study = _in_motion(pixels, face.landmarks, model, steady.study)
    else:
        study = _at_rest(pixels, face.landmarks, model)
    return Analysis(face, model, study, None if study else "hidden")
