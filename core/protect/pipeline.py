"""The one path from pixels to altered pixels, for the window, the command line, video and the camera."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from guise.core.analysis.analysis import Analysis, analyse
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.mmda.model import FaceModel
from guise.core.mmda.storage import load_model
from guise.core.model_files import shipped
from guise.core.render.cover import cover, footprint
from guise.core.render.renderer import NewFace, render_faces

__all__ = ["Analysis", "action_of", "analyse", "keypoints_after", "load_face_model", "render"]


@functools.cache
def _shipped_model() -> FaceModel:
    return load_model(shipped("face-model.safetensors"))


def load_face_model(path: Path | None = None) -> FaceModel:
    """A user's model, or the shipped one."""
    return _shipped_model() if path is None else load_model(path, lambda: _shipped_model().basis)


def _keeps_everything(recipe: Recipe) -> bool:
    return recipe.identity == "keep" and not recipe.targets


def action_of(analysis: Analysis, recipe: Recipe) -> str:
    """What `render` does to a face: `altered`, `covered` or `spared`."""
    if recipe.action == "spare" or (
        recipe.action == "alter" and _keeps_everything(recipe) and not analysis.alterable
    ):
        return "spared"
    return "altered" if recipe.action == "alter" and analysis.alterable else "covered"


def keypoints_after(analysis: Analysis, recipe: Recipe) -> Array | None:
    """Where `render` leaves an altered face's keypoints. A crop aligned on the old ones would flatter it."""
    if (study := analysis.study) is None or action_of(analysis, recipe) != "altered":
        return None
    if _keeps_everything(recipe):
        return keypoints_of(study.landmarks)
    return keypoints_of(NewFace(study, analysis.model, recipe, np.zeros((0, 4))).landmarks())


def render(
    pixels: Pixels,
    analyses: Sequence[Analysis],
    recipes: Sequence[Recipe],
    *,
    scale: float = 1.0,
    out: Pixels | None = None,
    changed: Array | None = None,
) -> Pixels:
    """Apply each face's recipe. `pixels` is the analysed picture resized by `scale`; `out` may be
    `pixels`. Each pixel that is altered or covered is set in the boolean mask `changed`."""
    if out is None:
        out = pixels.copy()
    elif out is not pixels:
        out[:] = pixels
    boxes = np.array([analysis.face.box for analysis in analyses], float).reshape(-1, 4) * scale
    actions = [action_of(analysis, recipe) for analysis, recipe in zip(analyses, recipes, strict=True)]
    faces = [
        NewFace(analysis.study, analysis.model, recipe, np.delete(boxes, number, axis=0))
        for number, (analysis, recipe) in enumerate(zip(analyses, recipes, strict=True))
        if actions[number] == "altered" and analysis.study is not None and not _keeps_everything(recipe)
    ]
    render_faces(out, faces, scale, changed)
    for analysis, box, action, recipe in zip(analyses, boxes, actions, recipes, strict=True):
        if action == "covered":
            cover(out, tuple(box), recipe.cover, wraps=analysis.face.wraps)
            if changed is not None:
                place, opacity = footprint(
                    tuple(box), out.shape, soft=recipe.cover == "blur", wraps=analysis.face.wraps
                )
                changed[place] |= (opacity > 0) | (recipe.cover == "pixelate")
    return out
