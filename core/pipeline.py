"""The one path from pixels to altered pixels, for the window, the command line, video and the camera."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.analysis.analysis import Analysis, analyse
from core.arrays import Array, Pixels
from core.faces.face import keypoints_of
from core.geometry.expression import respect
from core.mmda.accents import load_accents
from core.mmda.model import FaceModel
from core.mmda.storage import load_model
from core.recipe import Recipe
from core.render.cover import cover
from core.render.design import design_of
from core.render.paint import paint
from core.render.surface import surface_of
from core.render.warp import moved_landmarks, warp
from models.locate import shipped

__all__ = ["Analysis", "action_of", "analyse", "keypoints_after", "load_face_model", "render"]
ACCENTS_FILE = "face-accents.safetensors"


@functools.cache
def _shipped_model() -> FaceModel:
    model, accents = load_model(shipped("face-model.safetensors")), load_accents(shipped(ACCENTS_FILE))
    return replace(model, accents=accents if accents.model_id == model.id else None)


def load_face_model(path: Path | None = None) -> FaceModel:
    """A user's model, or the shipped one."""
    return _shipped_model() if path is None else load_model(path)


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
    shift = respect(study.sample.appearance.shape, design_of(study.gist, analysis.model, recipe).shift)
    return keypoints_of(moved_landmarks(study, shift))


def render(
    pixels: Pixels,
    analyses: Sequence[Analysis],
    recipes: Sequence[Recipe],
    *,
    scale: float = 1.0,
    out: Pixels | None = None,
) -> Pixels:
    """Apply each face's recipe. `pixels` is the analysed picture resized by `scale`; `out` may be
    `pixels`."""
    if out is None:
        out = pixels.copy()
    elif out is not pixels:
        out[:] = pixels
    boxes = np.array([analysis.face.box for analysis in analyses], float).reshape(-1, 4) * scale
    actions = [action_of(analysis, recipe) for analysis, recipe in zip(analyses, recipes, strict=True)]
    # Every face is painted before any is moved, or a neighbour's warp would slide it out from under its
    # paint.
    moves = []
    for number, (analysis, recipe) in enumerate(zip(analyses, recipes, strict=True)):
        if actions[number] == "altered" and analysis.study is not None and not _keeps_everything(recipe):
            surface = surface_of(analysis.study, analysis.model, recipe)
            others = np.delete(boxes, number, axis=0)
            paint(out, analysis.study, surface, analysis.model.basis, scale, others)
            moves.append((analysis.study, surface.shift, analysis.model.basis.reference, others))
    for study, shift, reference, others in moves:
        warp(out, study, shift, reference, scale, others)
    for analysis, box, action, recipe in zip(analyses, boxes, actions, recipes, strict=True):
        if action == "covered":
            cover(out, tuple(box), recipe.cover, wraps=analysis.face.wraps)
    return out
