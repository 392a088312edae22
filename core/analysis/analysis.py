"""Everything that is known about a face before any slider moves."""

from dataclasses import dataclass, field, replace

import numpy as np

from guise.core.analysis.sample import Sample, expression_of, take_sample
from guise.core.analysis.stillness import calmed, glimpse_of, looks_the_same, poses_the_same, widened
from guise.core.analysis.traits import Traits, traits_of
from guise.core.detection.attributes import is_child
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import Face
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.geometry.alignment import Alignment
from guise.core.mmda.model import FaceModel
from guise.core.model_set import Models

SHARING = 8  # video frames that may have one sample between them
KEY_FRAMES = (4, 24)  # video frames from one painting to the next: at least, and at most
FADE = 4  # video frames over which a new painting takes over
_REFRESH = (4, 48)  # video frames from one measurement of the traits to the next: at first, and at most
_LEAST_SHARE = 0.08  # that a new measurement has in it
_LEAST_VISIBLE = 0.6  # of the eyes, nose and mouth
_NO_MESH, _HIDDEN = "no landmarks", "hidden"


@dataclass(frozen=True, eq=False)
class Key:
    """A photo, or the video `frame`, on which the new face is painted. The frames after it borrow that.

    Keys whose traits differ only in their look share those of the `person`, and so one design.
    """

    sample: Sample
    traits: Traits
    frame: int = 0
    person: Traits | None = None

    def under(self, now: Sample) -> "Key":
        """Itself, or as it is `widened` for a face that has come clearer."""
        sample = widened(self.sample, now, self.traits.models.face_model.basis.zones)
        return self if sample is self.sample else replace(self, sample=sample)


@dataclass(frozen=True, eq=False)
class _History:
    """A `glimpse` of the frame that was last `sampled`, how often the traits were measured, and when last."""

    glimpse: Array
    sampled: int
    readings: int = 1
    refreshed: int = 0


@dataclass(frozen=True, eq=False)
class Fit:
    """The measurements of a face that can be altered.

    In a video, `frames` counts the frames before this one. Only the `alignment` is always this frame's own:
    a face that looks as it just did keeps its `sample`. `fading` is the key before `key`.
    """

    alignment: Alignment
    sample: Sample
    key: Key
    frames: int = 0
    fading: Key | None = None
    history: _History | None = None

    @property
    def landmarks(self) -> Array:
        return self.alignment.landmarks

    @property
    def traits(self) -> Traits:
        return self.key.traits

    @property
    def keys(self) -> list[tuple[Key, float]]:
        """The paintings that make up this frame's face, with their shares."""
        share = (self.frames - self.key.frame + 1) / FADE
        return (
            [(self.key, share), (self.fading, 1 - share)] if self.fading and share < 1 else [(self.key, 1.0)]
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    """A face with its `fit`, or with the `problem` for which it must be covered."""

    face: Face
    models: Models = field(repr=False)
    fit: Fit | None = field(default=None, repr=False)
    problem: str | None = None
    child: bool = False

    @property
    def model(self) -> FaceModel:
        return self.models.face_model

    @property
    def alterable(self) -> bool:
        return self.fit is not None

    def outcome(self, recipe: Recipe, attempt: Attempt = FIRST) -> Outcome:
        """What rendering does to this face, before any check."""
        return Outcome.planned(self.face, recipe, attempt, problem=self.problem, child=self.child)

    @property
    def reading(self) -> dict[str, dict[str, float]]:
        """Apparent gender, race and age, as each class's share of the face. Empty if it cannot be altered."""
        if self.fit is None:
            return {}
        return {
            attribute: dict(zip(names, self.fit.traits.shares(attribute).tolist(), strict=True))
            for attribute, names in self.model.classes.items()
        }

    @property
    def residual(self) -> Array:
        """The identity vector s; zero if the face cannot be altered."""
        space = self.model.space
        return (np.zeros_like(space.spread) if self.fit is None else self.fit.traits.parameters)[
            space.residual
        ]


def visible_sample(pixels: Pixels, alignment: Alignment, models: Models) -> Sample | None:
    """None if the face is hidden. Spectacles do not count: the face model draws what is behind them."""
    sample = take_sample(
        pixels, alignment, models.parser.parse(pixels, alignment.landmarks), models.face_model.basis
    )
    shown = sample.masks.region * (1 - sample.masks.things)
    return (
        sample
        if np.average(shown, weights=models.face_model.basis.zones.features) >= _LEAST_VISIBLE
        else None
    )


def problem_of(pixels: Pixels, face: Face, models: Models) -> str | None:
    """The `problem` that `analyse` would find in a photo, without measuring the face."""
    if face.problem or face.landmarks is None:
        return face.problem or _NO_MESH
    alignment = Alignment.of(models.face_model.basis.reference, face.landmarks)
    return None if visible_sample(pixels, alignment, models) else _HIDDEN


def _in_motion(pixels: Pixels, alignment: Alignment, models: Models, last: Fit) -> Fit | None:
    """The fit of a video frame, given the `last` one's."""
    frames, glimpse = last.frames + 1, glimpse_of(pixels, alignment, models.face_model.basis)
    history = last.history or _History(glimpse, -SHARING)
    same = looks_the_same((history.glimpse, glimpse), (last.sample.expression, expression_of(alignment)))
    if same and frames - history.sampled < SHARING:
        return replace(last, alignment=alignment, frames=frames)
    if (sample := visible_sample(pixels, alignment, models)) is None:
        return None
    key, *fading = (each.under(sample) for each, _ in last.keys)
    if key is last.key:  # else the masks would lag, and let the old face through
        sample = calmed(sample, last.sample, same=same)
    history, age = replace(history, glimpse=glimpse, sampled=frames), frames - key.frame
    posed = poses_the_same((key.sample.expression, sample.expression), (key.sample.pose.yaw, sample.pose.yaw))
    if age < KEY_FRAMES[0] or (age < KEY_FRAMES[1] and posed and key is last.key):
        return Fit(alignment, sample, key, frames, next(iter(fading), None), history)
    traits = last.traits
    if frames - history.refreshed >= min(_REFRESH[0] * history.readings, _REFRESH[1]):
        traits = traits.towards(
            traits_of(pixels, sample, models), max(1 / (history.readings + 3), _LEAST_SHARE)
        )
        history = replace(history, readings=history.readings + 1, refreshed=frames)
    return Fit(alignment, sample, Key(sample, traits, frames), frames, key, history)


def _at_rest(pixels: Pixels, alignment: Alignment, models: Models) -> Fit | None:
    """The fit of a photo or a first frame."""
    if (sample := visible_sample(pixels, alignment, models)) is None:
        return None
    return Fit(alignment, sample, Key(sample, traits_of(pixels, sample, models)))


def analyse(pixels: Pixels, face: Face, models: Models, *, steady: Analysis | None = None) -> Analysis:
    """Measure a face. `steady` is the same person in the previous video frame, to keep the new face still."""
    if face.landmarks is None:
        return Analysis(face, models, problem=face.problem or _NO_MESH)
    fit = None
    if face.problem is None:
        alignment = Alignment.of(models.face_model.basis.reference, face.landmarks)
        if steady is not None and steady.model is models.face_model and steady.fit is not None:
            fit = _in_motion(pixels, alignment, models, steady.fit)
        else:
            fit = _at_rest(pixels, alignment, models)
    child = fit.traits.child if fit else models.reader.read(pixels, face.landmarks).child
    return Analysis(face, models, fit, None if fit else face.problem or _HIDDEN, is_child(child))
