"""A second opinion on whether a face is a child's, from its proportions and its template.

It is a logistic regression, a little weaker than the attribute reader, and wrong about other people.
"""

from collections.abc import Callable, Sequence

import numpy as np

from guise.core.detection.fitness import axes_of
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.model_files import shipped
from guise.core.model_store import read_model

KIND = "attribute reader's second opinion"
CHILDLIKE_FILE = "attribute-reader-children.safetensors"
# Standard deviations of the mesh's modes, over which the opinion fades to nothing. Nine frontal faces in ten
# lie below; above lie the meshes of turned or hidden faces, of which it would say anything.
_ODD = (1.4, 1.9)

Embed = Callable[[Sequence[tuple[Pixels, Array]]], Array]
"""The built-in recogniser's `embed`."""


def proportions_of(landmarks: Array) -> Array:
    """The mesh (478, 3) as a unit vector, whatever the head's place, size and pose."""
    across, down = axes_of(landmarks)
    down = down - across * (across @ down)
    down /= np.linalg.norm(down)
    frontal = (landmarks - landmarks.mean(axis=0)) @ np.column_stack([across, down, np.cross(across, down)])
    return np.asarray(frontal.ravel() / np.linalg.norm(frontal))


class Childlike:
    """Gives what a picture and a face's mesh add to the log odds of a child."""

    def __init__(self, embed: Embed) -> None:
        stored = read_model(shipped(CHILDLIKE_FILE), KIND)
        self._embed, self._bias = embed, stored.facts["bias"]
        self._mean, self._modes, self._weights = (
            stored.arrays[name] for name in ("mean", "modes", "weights")
        )

    def __call__(self, pixels: Pixels, landmarks: Array) -> float:
        shape = (proportions_of(landmarks) - self._mean) @ self._modes
        if (trust := np.interp(np.sqrt(np.mean(shape**2)), _ODD, (1, 0))) == 0:
            return 0.0
        (template,) = self._embed([(pixels, keypoints_of(landmarks))])
        return float(trust * (np.concatenate([shape, template]) @ self._weights + self._bias))
