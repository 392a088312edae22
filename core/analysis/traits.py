"""What stays the same about a face from one video frame to the next."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from guise.core.analysis.look import Look, look_of
from guise.core.analysis.relief import RELIEF_FILE, load_relief
from guise.core.analysis.sample import Sample
from guise.core.analysis.vector import vector_of
from guise.core.detection.attributes import CLASSES, Reading
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.mmda.model import FaceModel
from guise.core.model_set import Models

Shares = dict[str, Array]
"""For each attribute, a share for each of its classes."""


def shares_in(reading: Reading) -> Shares:
    """The attribute reader's probabilities, in the order of its `CLASSES`."""
    return {name: np.array([*row.values()]) for name, row in reading.classes.items()}


def reader_knows(model: FaceModel, attribute: str) -> bool:
    """A user's model may have classes of its own."""
    return model.classes[attribute] == CLASSES[attribute]


@dataclass(frozen=True, eq=False)
class Traits:
    """`vector` is the face as the face model encodes it, and `apparent` the reader's account of it.
    `outline` is its shape without its expression, as offsets from the model's mean. `child` is the chance
    that it is a child's, `template` the built-in recogniser's, and `relief` as `Relief` reads it."""

    models: Models
    vector: Array
    apparent: Shares
    outline: Array
    look: Look
    child: float
    template: Array
    relief: Array

    @cached_property
    def parameters(self) -> Array:
        """The paper's y. It is slow to work out, and a face that is drawn afresh does without."""
        return self.models.face_model.space.decompose(self.vector)

    def shares(self, attribute: str) -> Array:
        """Of the face model's classes. Those that the reader does not know are read off the parameters."""
        if reader_knows(model := self.models.face_model, attribute):
            return self.apparent[attribute]
        return model.space.likely_shares(attribute, self.parameters)

    def towards(self, other: "Traits", share: float) -> "Traits":
        """A step from these traits to `other`."""
        return replace(
            self,
            apparent={
                name: old + share * (other.apparent[name] - old) for name, old in self.apparent.items()
            },
            vector=self.vector + share * (other.vector - self.vector),
            outline=self.outline + share * (other.outline - self.outline),
            look=self.look.towards(other.look, share),
            child=self.child + share * (other.child - self.child),
            template=self.template + share * (other.template - self.template),
            relief=self.relief + share * (other.relief - self.relief),
        )


def traits_of(pixels: Pixels, sample: Sample, models: Models) -> Traits:
    """Measure one picture of a face."""
    model = models.face_model
    vector, reading = vector_of(sample, model.basis), models.reader.read(pixels, sample.alignment.landmarks)
    outline = model.basis.encoding.shape_of(vector - model.space.mean)
    apparent, relief = shares_in(reading), models.shipped(load_relief, RELIEF_FILE)
    look = look_of(pixels, sample, model.basis.zones)
    return Traits(
        models,
        vector,
        apparent,
        outline,
        look,
        reading.child,
        models.built_in.embed([(pixels, keypoints_of(sample.alignment.landmarks))])[0],
        relief.read(sample, np.concatenate([*apparent.values()]), model.basis, float(look.clearness.mean())),
    )
