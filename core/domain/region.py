"""A shape that the user drew over a badge, a tattoo, a plate or a screen."""

import math
from dataclasses import dataclass, replace

from guise.core.domain.errors import UsageError
from guise.core.domain.face import Box
from guise.core.domain.recipe import COVERS

SHAPES = ("box", "ellipse", "brush")


@dataclass(frozen=True)
class Region:
    """It is covered whole, whatever is found inside, and is never counted as a face.

    A brush is a `stroke` of points, as shares of the box's width and height, so that it moves and stretches
    with the box. Its `radius` is a share of the box's shorter side.
    """

    box: Box
    shape: str = "box"
    cover: str = "blur"
    stroke: tuple[tuple[float, float], ...] = ()
    radius: float = 0.0

    def __post_init__(self) -> None:
        if self.shape not in SHAPES or self.cover not in COVERS:
            raise UsageError(
                f"a region's shape is one of {', '.join(SHAPES)}, and its cover of {', '.join(COVERS)}"
            )
        if not (math.isfinite(sum(self.box)) and min(self.box[2:]) > 0):
            raise UsageError("a region's box has no size")
        inside = all(0 <= share <= 1 for point in self.stroke for share in point)
        if self.shape == "brush" and not (self.stroke and inside and 0 < self.radius <= 1):
            raise UsageError("a brushed region needs a stroke and a radius within its box")

    @classmethod
    def brushed(cls, points: list[tuple[float, float]], radius: float) -> "Region":
        """From the points and the radius of a stroke, in pixels."""
        xs, ys = zip(*points, strict=True)
        left, top = min(xs) - radius, min(ys) - radius
        width, height = max(xs) + radius - left, max(ys) + radius - top
        stroke = tuple(((x - left) / width, (y - top) / height) for x, y in points)
        return cls((left, top, width, height), "brush", stroke=stroke, radius=radius / min(width, height))

    def scaled(self, scale: float) -> "Region":
        x, y, width, height = self.box
        return replace(self, box=(x * scale, y * scale, width * scale, height * scale))
