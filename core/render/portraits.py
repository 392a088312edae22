"""Pictures of the model itself: the paper's semantic faces."""

import cv2
import numpy as np

from guise.core.analysis.sample import FLARE
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.reference import HEIGHT, WIDTH
from guise.core.geometry.sampling import fetch
from guise.core.geometry.spline import Spline, grid
from guise.core.geometry.topology import CONTROLS
from guise.core.geometry.zones import ramp, tinted
from guise.core.mmda.encoding import TO_RGB
from guise.core.mmda.model import FaceModel
from guise.core.render.tone import tone_change

_BACKGROUND = 128
_INTENSITY = 1.5
_RESIDUAL_FACES = 3
_RESIDUAL_DEVIATIONS = 2.0
_FOREHEAD = 24  # canvas rows above the face model's part of it


def flat_portrait(model: FaceModel, parameters: Array) -> Pixels:
    """The face with these parameters in the reference's shape, masked, on grey."""
    basis, space = model.basis, model.space
    face, mean = basis.encoding.decode(space.synthesise(parameters)), basis.encoding.tone_of(space.mean)
    tone = mean + tone_change(face.tone - mean, mean, basis.skin_line, 1)
    colour = np.exp(cv2.transform(tinted(face.texture, plus=tone), TO_RGB)) - FLARE
    flat = _BACKGROUND + (colour - _BACKGROUND) * ramp(basis.reference.inside, 0, 3)[..., None]
    return np.clip(flat, 0, 255).astype(np.uint8)


def portrait_of(model: FaceModel, parameters: Array) -> Pixels:
    """And in its own shape."""
    basis, shape = model.basis, model.basis.encoding.shape_of(model.space.synthesise(parameters))
    origin = basis.reference.shape[CONTROLS, :2]
    spline = Spline(origin + shape[:, :2], grid(0, 0, WIDTH, HEIGHT, (HEIGHT, WIDTH)), smoothing=0.004)
    return fetch(flat_portrait(model, parameters), spline(origin).reshape(HEIGHT, WIDTH, 2))[_FOREHEAD:]


def semantic_faces(model: FaceModel) -> list[tuple[str, Pixels]]:
    """The mean face, each class on its own, and the main ways in which identity varies."""
    space = model.space

    def face(part: slice, values: Array | float) -> Pixels:
        parameters = np.zeros_like(space.spread)
        parameters[part] = values
        return portrait_of(model, parameters)

    faces = [("mean", face(space.residual, 0))]
    for attribute, names in model.classes.items():
        for name, constant in zip(names, space.constants[attribute], strict=True):
            faces.append((f"{attribute}: {name}", face(space.slices[attribute], _INTENSITY * constant)))
    for number, direction in enumerate(model.people.variety[:_RESIDUAL_FACES], 1):
        faces.append(
            (
                f"identity {number}",
                face(space.residual, _RESIDUAL_DEVIATIONS * direction / np.linalg.norm(direction)),
            )
        )
    return faces
