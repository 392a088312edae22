"""Detail finer than the model holds: pores, brow hair, lip creases, stubble and lines.

All of it is drawn from noise, so none of it is anyone's.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.zones import blur, shrink
from core.mmda.model import Basis

FINEST = 4  # samples to a canvas pixel
_SIZE = (WIDTH * FINEST, HEIGHT * FINEST)

# Lines on the picture's left, each as start, bend and end in canvas pixels, then width and depth.
_LINES = (
    ((34, 24), (58, 17), (84, 21), 0.8, 0.8),
    ((40, 16), (60, 10), (86, 13), 0.7, 0.6),
    ((44, 30), (60, 25), (82, 28), 0.7, 0.6),
    ((72, 34), (75, 42), (74, 52), 0.8, 0.8),
    ((30, 61), (23, 58), (16, 53), 0.5, 0.7),
    ((30, 64), (22, 64), (13, 63), 0.55, 1.0),
    ((31, 67), (22, 70), (15, 76), 0.55, 0.9),
    ((34, 71), (26, 76), (21, 85), 0.5, 0.6),
    ((63, 67), (50, 76), (33, 69), 0.5, 0.8),
    ((65, 69), (52, 86), (31, 76), 0.9, 1.1),
    ((60, 56), (46, 48), (28, 58), 0.55, 0.8),
    ((58, 94), (42, 108), (38, 134), 1.3, 1.5),
    ((47, 130), (41, 142), (44, 163), 1.1, 1.1),
    ((31, 106), (27, 124), (34, 148), 1.0, 0.5),
    ((62, 158), (72, 150), (84, 153), 1.0, 0.6),
    *(((x + 1.5, 115), (x, 119), (x + 0.5, 124), 0.35, 0.35) for x in (57, 62, 67, 72)),
)


@dataclass(frozen=True, eq=False)
class Patterns:
    """Changes of log lightness, each with a mean of about zero. `skin` is for pores that measure 1."""

    skin: Array
    hair: Array
    stubble: Array
    lines: Array


def _noise(random: np.random.Generator, across: float, down: float) -> Array:
    """Unit noise whose grains measure `across` by `down` canvas pixels."""
    white = random.standard_normal(_SIZE[::-1], np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), across * FINEST, sigmaY=down * FINEST)
    return smooth / smooth.std()


def _coarse_noise(random: np.random.Generator, grain: int) -> Array:
    white = random.standard_normal((HEIGHT // grain, WIDTH // grain), np.float32)
    return cv2.resize(white, _SIZE, interpolation=cv2.INTER_CUBIC)


def _brow_hair(random: np.random.Generator) -> Array:
    """Short strokes that stand up by the nose and lie down towards the temple."""
    strokes = np.zeros(_SIZE[::-1], np.uint8)
    for x, y, tilt, length in random.uniform((12, 26, -0.25, 2.5), (148, 58, 0.25, 5.5), (2600, 4)):
        angle = np.interp(abs(x - WIDTH / 2), (8, 22, 42, 62), (1.3, 0.5, 0.05, -0.5)) + tilt
        end = (x + np.sign(x - WIDTH / 2) * length * np.cos(angle), y - length * np.sin(angle))
        ends = np.round(np.array([(x, y), end]) * FINEST).astype(np.int32)
        cv2.polylines(strokes, [ends], False, (255,), 1, cv2.LINE_AA)
    hair = blur(strokes.astype(np.float32) / 255, 0.5)
    return 0.5 * (blur(hair, 6) - hair)


def _lines(random: np.random.Generator) -> Array:
    """Furrows: dark, with a lit lower edge, wandering and fading along their length."""
    depth: Array = np.zeros(_SIZE[::-1], np.float32)
    along = np.linspace(0, 1, 24)[:, None]
    for *knots, width, strength in _LINES:
        for mirrored in (False, True):
            start, bend, end = np.array(knots) + random.normal(0, 0.9, (3, 2))
            curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
            if mirrored:
                curve[:, 0] = WIDTH - 1 - curve[:, 0]
            corner = np.maximum(curve.min(axis=0) - 6, 0).astype(int) * FINEST
            area = depth[
                corner[1] : int(curve[:, 1].max() + 6) * FINEST,
                corner[0] : int(curve[:, 0].max() + 6) * FINEST,
            ]
            stroke = np.zeros_like(area)
            points = np.round(curve * FINEST - corner).astype(int).tolist()
            for step, fade in enumerate(np.sin(np.pi * (along[1:, 0] * 0.9 + 0.03))):
                cv2.line(stroke, points[step], points[step + 1], (float(fade * strength * width),), 1)
            area += 4 * blur(stroke, 0.45 * width * FINEST) + 9 * blur(stroke, 1.5 * width * FINEST)
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in _SIZE))
    depth = cv2.remap(
        depth, x + 1.2 * _coarse_noise(random, 6), y + 1.2 * _coarse_noise(random, 6), cv2.INTER_LINEAR
    )
    depth = depth * np.clip(1 + 0.3 * _coarse_noise(random, 4), 0.2, 2)
    return 0.15 * (0.55 * np.roll(blur(depth, FINEST), 2 * FINEST, axis=0) - depth)


@functools.lru_cache(maxsize=6)
def patterns(basis: Basis, fineness: int) -> Patterns:
    """The patterns at `fineness` (1, 2 or 4) samples to a canvas pixel."""
    if fineness < FINEST:
        finest = patterns(basis, FINEST)
        return Patterns(*(shrink(layer, FINEST // fineness) for layer in vars(finest).values()))
    random = np.random.default_rng(0)
    lips, beard, eyes = (
        cv2.resize(zone, _SIZE) for zone in (basis.zones.lips, basis.zones.beard, basis.zones.eyes)
    )
    pores = 0.35 - np.maximum(_noise(random, 0.22, 0.22), 0) ** 1.5
    skin = 1.7 * pores + 0.7 * _noise(random, 0.55, 0.55) + 0.4 * _coarse_noise(random, 3)
    skin += lips * 2.2 * _noise(random, 0.25, 1.3)
    stubble = 0.16 * (0.35 - np.maximum(_noise(random, 0.16, 0.3), 0) ** 1.5) + 0.015 * _noise(
        random, 0.5, 0.8
    )
    return Patterns(skin, _brow_hair(random), stubble * beard, _lines(random) * (1 - 0.6 * eyes) * (1 - lips))
