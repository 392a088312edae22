"""One frame's parts to its pixels."""

from collections.abc import Sequence

from guise.core.domain.arrays import Pixels
from guise.core.protect.pipeline import render
from guise.core.video.casting import Part
from guise.core.video.strict import blur_all_but


def paint_frame(pixels: Pixels, parts: Sequence[Part], *, strict: bool, out: Pixels | None = None) -> Pixels:
    """The painted picture. `pixels` is left as it is, unless it is also `out`, which may be overwritten."""
    painted = render(
        pixels,
        [part.analysis for part in parts],
        [part.recipe for part in parts],
        [part.attempt for part in parts],
        out=out,
    )
    if not strict:
        return painted
    meshes = [part.analysis.face.landmarks for part in parts if part.action != "covered"]
    return blur_all_but(painted, [mesh for mesh in meshes if mesh is not None])
