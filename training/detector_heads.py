"""Heads for the detector to train on: reshaped, dressed, turned in three dimensions and partly hidden."""

import cmath
import math
from collections import deque

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import DEPTH_LEVELS, HEAD_SIDE, HEAD_SIZE

_MIDDLE = (HEAD_SIDE - 1) / 2
_LINE = np.arange(HEAD_SIDE, dtype=np.float32) - _MIDDLE
_DOWN, _ACROSS = np.meshgrid(_LINE / HEAD_SIZE, _LINE / HEAD_SIZE, indexing="ij")  # in sizes of the face
_OVAL = np.hypot(_ACROSS / 0.46, _DOWN / 0.6)  # 1 on the face's outline
_COLUMNS, _ROWS = np.meshgrid(_LINE + _MIDDLE, _LINE + _MIDDLE)
_ROW_STARTS = 4.0 * HEAD_SIDE * np.arange(HEAD_SIDE)[:, None]  # which lay all rows along one line
_COLLAR = 84  # a row of a head's canvas that tight crops do not reach
_EYES, _MOUTH, _LEFT, _RIGHT = 1, 2, 4, 5  # of `POINTS`
_BACK = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_PROFILE_YAW = 60.0  # degrees, as the mesh reads them
_FRESH = 0.4  # share of the heads that are drawn anew, which takes longer than learning from one


class Heads:
    """Draws heads (side, side, 4) with the face in the middle. Every number here is a range of variation."""

    def __init__(self, composer: Composer) -> None:
        self._draw, heads = composer, composer.material.heads
        self._busts = [each for each in heads if each[_COLLAR, HEAD_SIDE // 2, 3] > 128]
        self._recent: deque[tuple[Array, float]] = deque(maxlen=1000)

    def head(self) -> tuple[Array, float]:
        """A head, and its yaw as a share of a profile's."""
        draw = self._draw
        if self._recent and not draw.chance(_FRESH):
            head, yaw = draw.random.choice(self._recent)
            return cv2.flip(head, 1) if draw.chance(0.5) else head, yaw
        dressed = draw.chance(0.28)  # and then less turned and hidden, so that something of the face is left
        if draw.chance(0.28):
            head, yaw = self._profile(dressed=dressed), 90.0
        else:
            number = draw.random.randrange(len(draw.material.heads))
            head, yaw = self._posed(draw.material.heads[number], number, dressed=dressed)
        head = self._finished(head, hidden=draw.chance(0.04 if dressed else 0.2))
        self._recent.append((head, yaw / _PROFILE_YAW))
        return self._recent[-1]

    def before(self, image: Pixels, centre: complex, axis: complex) -> tuple[complex, complex]:
        """Paste a nearer head, which hides up to half of the face at `centre`. Returns where it lies."""
        draw, head = self._draw, self.head()[0].copy()
        shoulders = draw.random.uniform(0.7, 1.2) < _DOWN
        head[..., 3] = head[..., 3] * np.clip((draw.random.uniform(1.1, 1.4) - _OVAL) * 12, shoulders, 1)
        nearer = axis * draw.between(1, 1.8) * draw.tilt(0)
        side = cmath.rect(draw.random.choice((-1, 1)), draw.random.gauss(0, 0.45))
        place = centre + side * (0.6 * nearer + draw.random.uniform(0, 0.35) * axis)
        draw.paste(image, head, place, nearer)
        return place, nearer

    def decoy(self, image: Pixels) -> Array:
        """A picture treated as a head is, so that no seam, hat or smear gives a face away."""
        draw, number = self._draw, self._draw.random.randrange(len(self._draw.material.heads))
        head = draw.material.heads[number].copy()
        head[..., :3] = cv2.resize(image, (HEAD_SIDE, HEAD_SIDE))
        if draw.chance(0.2):  # as the back of a head is
            head[..., :4] = self._on_bust(head[..., :4], 1.4)
        head, _ = self._posed(head, number, dressed=draw.chance(0.2), face=False)
        return self._finished(head, hidden=draw.chance(0.2))

    def _profile(self, *, dressed: bool) -> Array:
        draw = self._draw
        head = draw.random.choice(draw.material.profiles)
        bust = np.roll(draw.random.choice(self._busts)[..., :4], -draw.random.randint(8, 16), axis=1)
        bust[..., 3] *= np.maximum(_DOWN - 0.75, 0) + 0.2 > _ACROSS  # nothing lies before the face
        head = _over(head, bust, draw.random.uniform(1.35, 2.2), 2)
        if dressed:
            self._dress(head, 0.3, -0.15)
        bulge = draw.scatter(2.5) * np.exp(-(abs(_ACROSS + 1j * _DOWN - draw.scatter(0.3)) ** 2) * 6)
        head = cv2.remap(head, _COLUMNS + bulge.real, _ROWS + bulge.imag, cv2.INTER_LINEAR)
        return cv2.warpAffine(
            head, self._squeeze(np.eye(2), np.zeros(2)), (HEAD_SIDE, HEAD_SIDE), flags=_BACK
        )

    def _posed(self, source: Array, number: int, *, dressed: bool, face: bool = True) -> tuple[Array, float]:
        """The pixels are read once, through a field that holds for each its source and its depth."""
        draw, between = self._draw, self._draw.random.uniform
        head, points = np.ascontiguousarray(source[..., :4]), draw.material.points[number].copy()
        if head[_COLLAR, HEAD_SIDE // 2, 3] < 128 and draw.chance(0.7):
            head = self._on_bust(head, between(1.15, 1.5))
        knots = np.array([-2 * _MIDDLE, *points[[_EYES, _MOUTH, _MOUTH], 1], 2 * _MIDDLE])
        knots = np.maximum.accumulate(np.add(knots, (0, 0, 0, 2, 0)))
        moved = knots.copy()
        if draw.chance(0.2):  # a child's proportions: the eyes lie lower, over a short jaw
            moved[1:] = knots[1] + between(1, 5) + (knots[1:] - knots[1]) * between(0.68, 0.92)
        if face and draw.chance(0.13):
            self._open(head, points[_MOUTH])
            moved[3:] += between(1, 6)
        if dressed and face:
            self._dress(head, *(points[_EYES, :2] / HEAD_SIZE).tolist())
        elif dressed:
            self._wear(head, -0.2)
        field = cv2.merge([_COLUMNS, _ROWS, (source[..., 4] - np.float32(128)) / DEPTH_LEVELS])
        if (moved != knots).any():
            rows = np.interp(_LINE, moved, knots).astype(np.float32)[:, None] + (_MIDDLE + 0 * _COLUMNS)
            field, points[:, 1] = _read(field, _COLUMNS, rows), np.interp(points[:, 1], knots, moved)
        pitch = 0.0
        if draw.chance(0.45):  # bowed, or thrown back
            pitch = between(-0.95, 0.75) * (0.6 if dressed else 1)
            field = cv2.transpose(_turned(cv2.transpose(field), points[:, 1:], pitch))
        if draw.chance(0.42):  # further the way that it already looks
            yaw = between(0.1, 1) * max(1.25 - abs(_yaw(points)) - 0.6 * abs(pitch), 0.2)
            field = _turned(field, points[:, ::2], math.copysign(yaw, _yaw(points)))
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        matrix = self._squeeze(np.eye(2) * math.sqrt((high - low).prod()) / HEAD_SIZE, (low + high) / 2)
        field = cv2.warpAffine(field, matrix, (HEAD_SIDE, HEAD_SIDE), None, _BACK, cv2.BORDER_REPLICATE)
        head[[0, -1], :, 3] = head[:, [0, -1], 3] = 0
        head = cv2.remap(head, field[..., 0], field[..., 1], cv2.INTER_CUBIC)
        return head, abs(math.degrees(_yaw(points)))

    def _squeeze(self, linear: Array, centre: Array) -> Array:
        """The map to a canvas from one that shows `centre` in its middle, and at times out of shape."""
        draw, wide = self._draw, self._draw.chance(0.1)
        stretch = math.exp(draw.random.uniform(-0.22, 0.36) if wide else draw.random.gauss(0, 0.04))
        shear = draw.random.gauss(0, 0.15 if wide else 0.03)
        linear = linear @ [[stretch * draw.random.choice((-1, 1)), 0], [shear, 1 / stretch]]
        return np.column_stack([linear, centre + _MIDDLE - linear @ (_MIDDLE, _MIDDLE)])

    def _finished(self, head: Array, *, hidden: bool) -> Array:
        """Behind a hand or a thing, unevenly lit, and fading at its edge."""
        draw = self._draw
        if hidden and draw.chance(0.7):
            away = cmath.rect(HEAD_SIZE * draw.random.uniform(0.45, 0.85), draw.random.gauss(1.57, 1.3))
            prop = draw.prop(0.45, head[HEAD_SIDE // 2, HEAD_SIDE // 2 - 6, :3])
            draw.paste(
                head, prop, _MIDDLE * (1 + 1j) + away, HEAD_SIZE * draw.between(0.3, 0.6) * draw.tilt(0.5)
            )
        elif hidden:  # behind a shoulder or a door
            side = cmath.rect(1, draw.random.gauss(1.57, 1.4))
            self._fill(head, _ACROSS * side.real + _DOWN * side.imag > draw.random.uniform(0.06, 0.3))
        if draw.chance(0.4):
            light = draw.scatter(1)
            edge = (_ACROSS * light.real + _DOWN * light.imag + draw.random.gauss(0, 0.2)) * draw.between(
                1, 10
            )
            _shade(head, np.clip(edge + 1, draw.between(0.3, 0.8), 1.15))
        if draw.chance(0.7):
            vignette = np.clip((draw.random.uniform(1.35, 2.3) - _OVAL) * draw.between(1.5, 6), 0, 1)
            head[..., 3] = cv2.blur(head[..., 3], (draw.random.randint(2, 9),) * 2) * vignette
        return head

    def _on_bust(self, face: Array, reach: float) -> Array:
        """With someone else's hair, neck and shoulders."""
        return _over(face, self._draw.random.choice(self._busts)[..., :4], reach, 5)

    def _open(self, head: Array, mouth: Array) -> None:
        """A slit, which the jaw then pulls open."""
        draw, (x, y, _) = self._draw, np.rint(mouth + _MIDDLE).astype(int).tolist()
        dark, wide = draw.between(15, 70), draw.random.randint(4, 7)
        cv2.ellipse(head, (x, y + 1), (wide, 1), 0, 0, 360, (dark * 1.7, dark * 0.6, dark * 0.6, 255), -1)
        if draw.chance(0.6):
            cv2.line(head, (x - wide + 2, y), (x + wide - 2, y), (200, 190, 175, 255))

    def _dress(self, head: Array, middle: float, level: float) -> None:
        """In a hat, a mask, beard or scarf, or dark spectacles, given where the eyes lie."""
        draw, between = self._draw, self._draw.random.uniform
        if hat := draw.chance(0.65):
            self._wear(head, level + between(-0.24, 0.02))
        if hat and draw.chance(0.88):
            return
        if draw.chance(0.6):
            covered = _DOWN - between(0, 0.9) * (_ACROSS - middle) ** 2 > level + between(0.15, 0.45)
            self._fill(head, covered & (between(1.05, 1.4) > _OVAL))
        else:
            lenses = np.hypot(abs(_ACROSS - 0.7 * middle) - 0.2, (_DOWN - level - 0.02) * between(1.1, 1.6))
            self._fill(head, (lenses < between(0.14, 0.21)) & (_OVAL < 1.05), (15, 15, 15))

    def _wear(self, head: Array, brim: float) -> None:
        """Someone else's hat or hair, or a drawn cap, helmet or hood that comes down to `brim`."""
        draw, between = self._draw, self._draw.random.uniform
        if draw.chance(0.5):
            worn = draw.random.choice(draw.material.hats if draw.chance(0.6) else draw.material.wigs)
            centre = _MIDDLE * (1 + 1j) + draw.scatter(1.5) + 1j * HEAD_SIZE * max(brim + 0.32, 0)
            return draw.paste(head, worn, centre, HEAD_SIZE * draw.between(0.95, 1.15))
        under = _DOWN - brim + between(-0.8, 0.5) * _ACROSS**2 + between(-0.15, 0.15) * _ACROSS
        if draw.chance(0.2):
            return self._fill(head, (between(1.3, 1.8) > _OVAL) & ((under < 0) | (between(0.8, 1) < _OVAL)))
        _shade(head, np.clip(under / between(0.1, 0.5), draw.between(0.25, 0.8), 1))
        crown = np.hypot(_ACROSS / between(0.48, 0.65), (_DOWN - brim) / between(0.45, 0.8)) < 1
        peak = (under > -between(0.05, 0.25)) & (abs(_ACROSS - between(-0.2, 0.2)) < between(0.4, 0.95))
        self._fill(head, (crown | peak) & (under < 0))
        return _shade(head, 1 - (peak & (under < 0)) * np.float32(between(0, 0.6)))

    def _fill(self, head: Array, hidden: Array, colour: tuple[int, ...] | None = None) -> None:
        draw = self._draw
        thing = draw.backdrop(HEAD_SIDE)
        if colour or draw.chance(0.6):
            thing = draw.plain(thing, colour or draw.colour(), 0.2)
        cv2.copyTo(cv2.cvtColor(thing, cv2.COLOR_RGB2RGBA), hidden.view(np.uint8), head)


def _over(face: Array, bust: Array, reach: float, softness: int) -> Array:
    """A face over a bust, as far as `reach` times its outline."""
    own = np.clip((reach - _OVAL) * 4, 0, 1) * cv2.blur(face[..., 3], (softness,) * 2) * np.float32(1 / 255)
    return cv2.blendLinear(face, bust, own, 1 - own)


def _yaw(points: Array) -> float:
    across, _, near = (points[_LEFT] - points[_RIGHT]).tolist()
    return math.atan2(near, -across)


def _turned(field: Array, points: Array, angle: float) -> Array:
    """A field after its head has turned to the right. `points` (n, 2), across and depth, turn in place."""
    cos, sin = math.cos(angle), math.sin(angle)
    points[:] = points @ [[cos, -sin], [sin, cos]]
    # Along a row, what would fall behind something nearer is hidden. Turning left is that in a mirror.
    way = 1 if angle > 0 else -1
    depth = field[:, ::way, 2]
    lands = np.maximum.accumulate(_LINE * cos + depth * abs(sin), axis=1)
    lands[:, 0], lands[:, -1] = -HEAD_SIDE, HEAD_SIDE
    source = np.interp(_LINE + _ROW_STARTS, (lands + _ROW_STARTS).ravel(), _COLUMNS[:, ::way].ravel())
    source = source[:, ::way].astype(np.float32)
    field = _read(field, source, _ROWS)
    field[..., 2] = field[..., 2] * cos - (source - _MIDDLE) * sin
    return field


def _read(image: Array, columns: Array, rows: Array) -> Array:
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _shade(head: Array, light: Array) -> None:
    cv2.multiply(head, cv2.merge([light] * 3 + [np.ones_like(light)]), head, dtype=cv2.CV_8U)
