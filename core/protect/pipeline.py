"""The one path from pixels to altered pixels, for the window, the command line, video and the camera."""

from collections.abc import Sequence

import numpy as np

from guise.core.analysis.analysis import Analysis, analyse
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.render.cover import cover, footprint
from guise.core.render.regions import cover_region
from guise.core.render.renderer import NewFace, render_faces

__all__ = ["Analysis", "analyse", "keypoints_after", "render"]


def keypoints_after(analysis: Analysis, recipe: Recipe, attempt: Attempt = FIRST) -> Array | None:
    """Where `render` leaves an altered face's keypoints. A crop aligned on the old ones would flatter it."""
    if (fit := analysis.fit) is None or analysis.outcome(recipe, attempt).action != "altered":
        return None
    if recipe.changes_nothing:
        return keypoints_of(fit.landmarks)
    return keypoints_of(NewFace(fit, analysis.model, recipe, attempt, np.zeros((0, 4))).landmarks())


def render(
    pixels: Pixels,
    analyses: Sequence[Analysis],
    recipes: Sequence[Recipe],
    attempts: Sequence[Attempt] | None = None,
    *,
    regions: Sequence[Region] = (),
    scale: float = 1.0,
    out: Pixels | None = None,
    changed: Array | None = None,
) -> Pixels:
    """Apply each face's recipe, and then cover the regions. `pixels` is the analysed picture resized by
    `scale`; `out` may be `pixels`. Each pixel that is altered or covered is set in the mask `changed`."""
    if out is None:
        out = pixels.copy()
    elif out is not pixels:
        out[:] = pixels
    boxes = np.array([analysis.face.box for analysis in analyses], float).reshape(-1, 4) * scale
    asked = list(zip(analyses, recipes, attempts or [FIRST] * len(recipes), strict=True))
    actions = [analysis.outcome(recipe, attempt).action for analysis, recipe, attempt in asked]
    faces = [
        NewFace(analysis.fit, analysis.model, recipe, attempt, np.delete(boxes, number, axis=0))
        for number, (analysis, recipe, attempt) in enumerate(asked)
        if actions[number] == "altered" and analysis.fit is not None and not recipe.changes_nothing
    ]
    covers = [
        (footprint(out, analysis.face, recipe.cover_area, scale, analysis.models), recipe.cover)
        for analysis, recipe, action in zip(analyses, recipes, actions, strict=True)
        if action == "covered"
    ]
    render_faces(out, faces, scale, changed)
    for where, style in covers:
        cover(out, where, style)
        if changed is not None:
            changed[where.place] |= where.opacity > 0
    for region in regions:
        cover_region(out, region.scaled(scale), changed)
    return out
