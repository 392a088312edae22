"""Finding the faces in a photo in every way that it can be viewed.

Besides its plain self, a transparent picture shows on any page and in single channels, a panorama shows
across its seam and at its poles, and one with oblong pixels shows stretched.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from guise.core.detection import fitness
from guise.core.detection.sighting import union
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, Face, share_inside
from guise.core.media.photo.photo import Photo

Finder = Callable[[Pixels], list[Face]]
"""`detect.find_faces`, with its detector chosen."""

_SEAM_REACH = 1 / 8  # of a panorama's width, on each side of the seam: room for a face of 45 degrees
_SEAM_SLACK = 0.1  # of a face's width; ears and hair reach this far beyond its box
_POLE_VIEW = math.radians(55)  # from a pole; further away a face is stretched by less than a fifth
_POLE_SIDE = 1600  # pixels, at most
_OBLONG = 1.2  # the ratio of a pixel's sides from which faces are missed
_SAME = 0.7  # of a box that lies in a known one, for that to deal with it
_PART = 0.3  # the same, for what may be a piece of a face, or is doubtful


def faces_in(photo: Photo, find: Finder) -> list[Face]:
    """Every face, from left to right. Those that only another view shows are to be covered."""
    pixels, height, width = photo.pixels, *photo.pixels.shape[:2]
    faces = find(pixels)
    panorama = photo.panorama
    # A sphere that has lost its tags is still twice as wide as it is high.
    if panorama.all_round if panorama else width == 2 * height:
        faces = _joined(faces, _on_seam(pixels, find, tagged=panorama is not None), width)
    if panorama and panorama.projection == "equirectangular" and width == 2 * height:
        faces = _with_new(faces, _at_poles(pixels, find))
    if photo.dpi and max(photo.dpi) > _OBLONG * min(photo.dpi):
        faces = _with_new(faces, _unsqueezed(pixels, photo.dpi, find))
    for view, plain in _through_transparency(photo):
        found = [face for face in find(view) if plain or not face.doubtful]
        faces = _with_new(faces, [_covered(face, face.box, fitness.IN_TRANSPARENCY) for face in found])
    return sorted(faces, key=lambda face: face.box)


def _covered(face: Face, box: Box, problem: str, *, wraps: bool = False) -> Face:
    return Face(box, face.confidence, problem=problem, doubtful=face.doubtful, wraps=wraps)


def _with_new(known: list[Face], found: list[Face]) -> list[Face]:
    """A clear face takes the place of a doubtful one, which the user may dismiss."""
    for face in found:
        least = _PART if face.doubtful else _SAME
        same = [each for each in known if share_inside(face.box, each.box) >= least]
        if not same or (not face.doubtful and all(each.doubtful for each in same)):
            known = [*(each for each in known if share_inside(each.box, face.box) < _SAME), face]
    return known


def _through_transparency(photo: Photo) -> Iterator[tuple[Pixels, bool]]:
    """Each further view, and whether a plain viewer gives it. A silhouette is often faintly like a face."""
    alpha = photo.alpha
    if alpha is None or photo.samples is None or alpha.min() == 255:
        return
    opacity = cv2.merge([alpha] * 3)
    if ((alpha > 0) & (alpha < 255)).any():  # else it is the same as on white
        yield np.where(opacity > 0, photo.samples.values, np.uint8(255)), False
    if alpha.min() < alpha.max():
        yield cv2.subtract(photo.pixels, 255 - opacity), True  # on black
        stretched = cv2.normalize(opacity, opacity, 0, 255, cv2.NORM_MINMAX)
        yield stretched, False
        yield 255 - stretched, False


def _on_seam(pixels: Pixels, find: Finder, *, tagged: bool) -> list[Face]:
    width = pixels.shape[1]
    reach = max(1, round(width * _SEAM_REACH))
    faces = []
    for face in find(np.hstack([pixels[:, -reach:], pixels[:, :reach]])):
        x, y, across, down = face.box
        # Where the edges may not meet at all, a face must be clear, and lie well across them.
        slack = _SEAM_SLACK * (across if tagged else -across)
        if x - slack < reach < x + across + slack and (tagged or not face.doubtful):
            faces.append(_covered(face, (x + width - reach, y, across, down), fitness.ON_SEAM, wraps=True))
    return faces


def _joined(faces: list[Face], on_seam: list[Face], width: int) -> list[Face]:
    """The faces on the seam, in the place of their halves. No part of a half is left out."""
    for whole in on_seam:
        box, others = whole.box, []
        for face in faces:
            x, *rest = face.box
            beside = (x + width if x < width / 2 else x, rest[0], rest[1], rest[2])
            if share_inside(beside, whole.box) >= _SAME or (
                face.problem and share_inside(beside, whole.box) >= _PART
            ):
                box, whole = union(box, beside), replace(whole, doubtful=whole.doubtful and face.doubtful)
            else:
                others.append(face)
        faces = [*others, replace(whole, box=box)]
    return faces


def _at_poles(pixels: Pixels, find: Finder) -> list[Face]:
    """Looking straight up and straight down, where whoever holds the camera is."""
    height, width = pixels.shape[:2]
    side = min(max(2, round(2 * _POLE_VIEW / math.pi * height)), _POLE_SIDE)
    scale = math.tan(_POLE_VIEW / 2) / (side / 2)  # stereographic, which keeps small shapes as they are
    faces = []
    for below in (False, True):

        def on_sphere(x: Array, y: Array, below: bool = below) -> tuple[Array, Array]:
            x, y = (x - side / 2) * scale, (y - side / 2) * scale
            down = 2 * np.arctan(np.hypot(x, y)) / math.pi * height
            return np.arctan2(y, x) / math.tau % 1 * width, height - down if below else down

        across, down = on_sphere(*np.mgrid[:side, :side][::-1].astype(np.float32) + 0.5)
        view = cv2.remap(
            pixels, across, np.clip(down, 0, height - 1), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
        )
        for face in find(view):
            x, y, wide, tall = (round(each) for each in face.box)
            inside = np.s_[max(y, 0) : max(y + tall, 0), max(x, 0) : max(x + wide, 0)]
            if face.doubtful or not across[inside].size:
                continue
            middle = float(on_sphere(np.array(x + wide / 2), np.array(y + tall / 2))[0])
            columns, rows = (across[inside] - middle + width / 2) % width + middle - width / 2, down[inside]
            left, span = float(columns.min()), float(np.ptp(columns))
            box = left % width, float(rows.min()), span, float(np.ptp(rows))
            faces.append(_covered(face, box, fitness.DISTORTED, wraps=True))
    return faces


def _unsqueezed(pixels: Pixels, dpi: tuple[float, float], find: Finder) -> list[Face]:
    height, width = pixels.shape[:2]
    size = [
        max(1, round(length * min(dpi) / each)) for length, each in zip((width, height), dpi, strict=True)
    ]
    across, down = width / size[0], height / size[1]
    return [
        _covered(face, (x * across, y * down, wide * across, tall * down), fitness.DISTORTED)
        for face in find(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        for x, y, wide, tall in [face.box]
    ]
