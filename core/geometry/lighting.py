"""Light on a face as a few numbers.

Shading at the scale of a nose or an eye socket would draw the old face again. So what both sides of the face
share is fitted with a handful of smooth terms on the reference's own surface. What differs between the sides
is light and not the person, and is kept in more detail: that is where cast shadows lie.
"""

import cv2
import numpy as np

from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL, CELLS, FACE_CENTRE, FACE_WIDTH, HEIGHT, WIDTH, Reference
from guise.core.geometry.spline import grid
from guise.core.geometry.zones import Zones, blur, shrink

_BEARD_SAY = 0.15  # a beard is not a shadow
_RIDGE = 0.004  # of the weight of a whole face; holds the terms still where little of it shows
_SHADOW_BLUR, _DEEPEST_SHADOW = 1.6, 0.7  # cells; log units
# Light that curves across a face is partly the face's own relief. A new face gets only what is beyond doubt.
_RELIEF_TERMS, _RELIEF_RIDGE, _BROAD_SHADOW_BLUR = [3, 4, 7], 100, 3.2
_SLOPE_BLUR = 0.9  # cells
_FAR = 10_000  # canvas pixels to a triangulation's border, which if near takes the outline's thin triangles


def _depth_at(points: Array, surface: Array) -> Array:
    """Linear over Delaunay's triangles, and beyond them the nearest vertex's. Importing scipy's `griddata`,
    which does the same, takes a fifth of a one-photo run."""

    def nearest(places: Array) -> Array:
        matches = cv2.BFMatcher().match(places.astype("f"), surface[:, :2].astype("f"))
        return np.array([each.trainIdx for each in matches])

    mesh = cv2.Subdiv2D((-_FAR, -_FAR, 2 * _FAR, 2 * _FAR))
    mesh.insert(surface[:, :2].tolist())
    depth = surface[nearest(points), 2]
    corners = surface[nearest(np.reshape(mesh.getTriangleList(), (-1, 2)))].reshape(-1, 3, 3)
    to_shares = np.linalg.inv(np.dstack([corners[..., :2], np.ones((len(corners), 3))]))
    places = np.column_stack([points, np.ones(len(points))])
    for triangle, matrix in zip(corners, to_shares, strict=True):
        shares = matrix.T @ places.T
        inside = shares.min(axis=0) >= 0
        depth[inside] = triangle[:, 2] @ shares[:, inside]
    return depth


def _normals(reference: Reference, points: Array) -> tuple[Array, Array, Array]:
    depth = blur(_depth_at(points, reference.shape[:468]).reshape(CELLS), _SLOPE_BLUR)  # without the irises
    down, across = np.gradient((depth + depth[:, ::-1]) / 2, CELL)
    facing = 1 / np.sqrt(1 + across**2 + down**2)
    return across * facing, down * facing, facing


class Lighting:
    """Light is log opponent colour (..., 3) on the canvas's `CELLS`, and includes the skin's tone."""

    def __init__(self, reference: Reference, zones: Zones) -> None:
        points = grid(0, 0, WIDTH, HEIGHT, CELLS)
        x, y = np.clip((points - FACE_CENTRE) / (FACE_WIDTH / 2), -1.1, 1.1).T.reshape(2, *CELLS)
        inside = shrink((reference.inside > 2).astype(np.float32), CELL)
        across, down, facing = (
            blur(each * inside, 1) / (blur(inside, 1) + 0.05) if wide else each * inside
            for each, wide in zip(_normals(reference, points), (True, False, True), strict=True)
        )
        terms = [np.ones_like(x), x, y, x * x, y * y, x * y, across, down, across * facing]
        self._terms = np.stack(terms, axis=-1).reshape(-1, len(terms)).astype(np.float32)
        self._say = shrink(zones.skin * (1 - (1 - _BEARD_SAY) * zones.beard), CELL)
        self._ridge = _RIDGE * self._say.sum() * np.diag([1e-3] + [1] * (len(terms) - 1))
        self._brow_row = int(reference.shape[151, 1]) // CELL
        cheeks = np.where(
            shrink(reference.inside, CELL) > 12, self._say * shrink(1 - zones.forehead, CELL), 0
        )
        self._cheeks = cheeks / cheeks.sum()

    def fit(self, difference: Array, visible: Array, *, broad: bool = False) -> Array:
        """The light that explains a face's `difference` from the typical one, where it is `visible`. Both
        are on the canvas. For a given mask, it is linear but for the deepest shadows.

        `broad` light leaves out what may be the face's own relief.
        """
        ridge, softness = self._ridge.copy(), _BROAD_SHADOW_BLUR if broad else _SHADOW_BLUR
        ridge[_RELIEF_TERMS] *= _RELIEF_RIDGE if broad else 1
        shown = shrink(visible, CELL)
        values = shrink(difference * cv2.merge([visible] * 3), CELL) / (shown[..., None] + 1e-4)
        say = self._say * shown**2 + 1e-6
        lightness = self._fitted(self._terms, values[..., :1], say, ridge)[..., 0]
        rest, both = values[..., 0] - lightness, np.minimum(shown, shown[:, ::-1]) * (self._say > 0.05)
        shadow = blur((rest - rest[:, ::-1]) / 2 * both, softness) / (blur(both, softness) + 0.15)
        lightness += np.clip(shadow, -_DEEPEST_SHADOW, _DEEPEST_SHADOW)
        # Colour follows the shading, as where shadows are lit by the sky, and otherwise only drifts.
        shading = (lightness - np.average(lightness, weights=say)).reshape(-1, 1)
        colour = self._fitted(
            np.hstack([self._terms[:, :3], shading]), values[..., 1:], say, self._ridge[:4, :4]
        )
        if broad:  # carried on up the forehead, a drift would end in a sunburn
            colour[: self._brow_row] = colour[self._brow_row]
        return np.dstack([lightness, colour]).astype(np.float32)

    def tone_of(self, light: Array) -> Array:
        """The skin's mean colour (3,) under a light."""
        return np.tensordot(self._cheeks, light, 2)

    @staticmethod
    def _fitted(terms: Array, values: Array, say: Array, ridge: Array) -> Array:
        weighted = terms.T * say.ravel()
        amounts = np.linalg.solve(weighted @ terms + ridge, weighted @ values.reshape(len(terms), -1))
        return (terms @ amounts).reshape(values.shape).astype(np.float32)
