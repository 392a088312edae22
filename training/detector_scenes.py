"""Composing what the detector trains on: heads pasted into scenes, hidden, turned and badly photographed."""

import cmath
import math
import random
import string
from collections import deque

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine
from guise.training.detector_sets import HEAD_SIDE, HEAD_SIZE, Material, Scene, to_source

_MIDDLE = (HEAD_SIDE - 1) / 2
_ROWS, _COLUMNS = np.mgrid[:HEAD_SIDE, :HEAD_SIDE].astype(np.float32)
_DOWN, _ACROSS = (_ROWS - _MIDDLE) / HEAD_SIZE, (_COLUMNS - _MIDDLE) / HEAD_SIZE  # in sizes of the face
_DEPTH = HEAD_SIZE * np.exp(-((_ACROSS / 0.42) ** 2) - ((_DOWN - 0.05) / 0.58) ** 2)  # of any face, roughly
_OVAL = np.hypot(_ACROSS / 0.46, _DOWN / 0.6)  # 1 on the face's outline
_COLLAR = 84  # a row of a head's canvas that tight crops do not reach
_GRAIN = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)
_GREY = np.array([0.3, 0.55, 0.15])
_SKIN = np.array([1.2, 0.93, 0.78])


class Composer:
    """Draws examples at random. Faces are as in `Scene.faces`. Every number here is a range of variation."""

    def __init__(self, material: Material, seed: int = 0) -> None:
        self.material, self.random = material, random.Random(seed)
        self._busts = np.flatnonzero(material.heads[:, _COLLAR, HEAD_SIDE // 2, 3])
        self._recent: deque[Array] = deque(maxlen=2000)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def between(self, low: float, high: float) -> float:
        """Evenly on a logarithmic scale."""
        return low * (high / low) ** self.random.random()

    def scatter(self, spread: float) -> complex:
        return complex(self.random.gauss(0, spread), self.random.gauss(0, spread))

    def tilt(self, any_way: float) -> complex:
        """Near upright, but for the share `any_way`."""
        wide = self.chance(any_way)
        return cmath.rect(1, self.random.uniform(0, math.tau) if wide else self.random.gauss(0, 0.25))

    def view(self, scene: Scene, centre: complex, step: complex, side: int) -> tuple[Pixels, Array]:
        """A square of a scene, and its faces."""
        image = sample_affine(scene.pixels, to_source(centre, step, side), (side, side), cv2.BORDER_CONSTANT)
        faces = (scene.faces - (centre, 0)) / step + ((side - 1) / 2 * (1 + 1j), 0)
        return image, faces

    def somewhere(self, scene: Scene, side: int, any_way: float = 0.4) -> tuple[Pixels, Array]:
        height, width = scene.pixels.shape[:2]
        reach = min(height, width) * self.between(0.3, 1.1) if side > HEAD_SIDE else self.between(30, 200)
        x, y = (
            length / 2 + max(length - reach, 0) * self.random.uniform(-0.5, 0.5) for length in (width, height)
        )
        return self.view(scene, complex(x, y), reach / side * self.tilt(any_way), side)

    def backdrop(self, side: int) -> Pixels:
        """Something that is no face."""
        image, _ = self.somewhere(self.random.choice(self.material.things), side)
        if self.chance(0.15):
            return cv2.addWeighted(image, 0.08, np.full_like(image, self._colour()), 0.92, 0)
        return self.recoloured(image) if self.chance(0.4) else image

    def recoloured(self, image: Pixels) -> Pixels:
        """In other colours, or in those of skin, so that colour alone does not make a face."""
        if self.chance(0.5):
            return cv2.transform(image, np.outer(_SKIN, _GREY) * 0.6 + np.eye(3) * 0.4)
        return cv2.transform(image, np.eye(3)[self.random.sample(range(3), 3)])

    def scribble(self, image: Pixels) -> None:
        """Lettering, rings and rules, which the scenes have too few of."""
        side, draw = len(image), self.random
        for _ in range(draw.randint(1, 8)):
            at, colour, width = (
                (draw.randrange(side), draw.randrange(side)),
                self._colour(),
                draw.randint(1, 3),
            )
            if self.chance(0.6):
                text = "".join(draw.choices(string.ascii_letters + string.digits, k=8))
                cv2.putText(
                    image, text, at, draw.randrange(8), self.between(0.25, 1.5), colour, width, cv2.LINE_AA
                )
            elif self.chance(0.5):
                cv2.circle(image, at, draw.randint(2, 20), colour, draw.choice((-1, width)), cv2.LINE_AA)
            else:
                cv2.rectangle(image, at, (draw.randrange(side), draw.randrange(side)), colour, width)

    def head(self, *, profile: bool = False) -> Array:
        """A head with its opacity: turned, nodding, unevenly lit, and now and then partly hidden."""
        draw, heads = self.random, self.material.profiles if profile else self.material.heads
        head = heads[draw.randrange(len(heads))]
        head = cv2.flip(head, 1) if self.chance(0.5) else head.copy()
        if not head[_COLLAR, HEAD_SIDE // 2, 3] and self.chance(0.65):
            head = self._on_bust(head, draw.uniform(1.15, 1.5) + 0.2 * profile)
        if self.chance(0.35):
            self._hide(head, profile)
        if self.chance(0.55):
            yaw, pitch = draw.uniform(-0.26, 0.26) * (0.3 if profile else 1), draw.uniform(-0.26, 0.32)
            across = (_COLUMNS - _MIDDLE) * (1 + abs(yaw) * 0.7) + _MIDDLE - yaw * _DEPTH
            down = (_ROWS - _MIDDLE) * (1 + abs(pitch) * 0.4) + _MIDDLE - pitch * _DEPTH
            head = cv2.remap(head, across, down, cv2.INTER_LINEAR)
        if self.chance(0.4):
            light = self.scatter(1)
            edge = (_ACROSS * light.real + _DOWN * light.imag + draw.gauss(0, 0.2)) * self.between(1, 10)
            shade = np.clip(edge + 1, self.between(0.3, 0.8), 1.15)
            head = cv2.multiply(head, cv2.merge([shade] * 3 + [np.ones_like(shade)]), dtype=cv2.CV_8U)
        return self._cut_out(head)

    def decoy(self, image: Pixels) -> Array:
        """A picture cut out as a head is, so that the seam does not give a face away."""
        image = cv2.cvtColor(cv2.resize(image, (HEAD_SIDE, HEAD_SIDE)), cv2.COLOR_RGB2RGBA)
        if self.chance(0.25):  # as the back of a head is
            return self._cut_out(self._on_bust(image, 1.4))
        image[..., 3] = self.material.heads[self.random.randrange(len(self.material.heads)), ..., 3]
        return self._cut_out(image)

    def paste(self, image: Pixels, head: Array, centre: complex, axis: complex) -> None:
        reach = abs(axis) * HEAD_SIDE / HEAD_SIZE * 0.6
        (left, right), (top, bottom) = (
            (max(0, int(at - reach)), min(len(image), int(at + reach) + 1))
            for at in (centre.real, centre.imag)
        )
        if left >= right or top >= bottom:
            return
        step = HEAD_SIZE / axis
        corner = _MIDDLE * (1 + 1j) + (complex(left, top) - centre) * step
        matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        laid = sample_affine(head, matrix, (right - left, bottom - top), cv2.BORDER_CONSTANT)
        colours, opacity = cv2.cvtColor(laid, cv2.COLOR_RGBA2RGB), laid[..., 3] * np.float32(1 / 255)
        if self.chance(0.12):  # in shadow, or washed out, in a picture that is not
            gain = self.between(0.08, 0.7)
            colours = cv2.convertScaleAbs(
                colours, None, gain, (1 - gain) * self.random.choice((0, 0, 130, 250))
            )
            opacity = np.minimum(opacity * 1.5, 1)
        under = image[top:bottom, left:right]
        under[:] = cv2.blendLinear(colours, under, opacity, 1 - opacity)

    def photographed(self, image: Pixels, coarsest: float) -> Pixels:
        """With another colour, exposure, focus and grain. Detail is lost by a factor up to `coarsest`."""
        draw, side = self.random, len(image)
        colourful = 0 if self.chance(0.15) else self.between(0.55, 1.4)
        mix = colourful * np.eye(3) + (1 - colourful) * _GREY
        cast = 0.4 if self.chance(0.12) else 0.07
        image = cv2.transform(image, mix * [[math.exp(draw.gauss(0, cast))] for _ in range(3)])
        curve = (np.arange(256) / 255) ** self.between(0.6, 1.5) * 255 * self.between(0.8, 1.25)
        image = cv2.LUT(image, np.minimum(curve, 255).astype(np.uint8))
        if self.chance(0.6):
            small = round(side / self.between(1, coarsest))
            image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
        if self.chance(0.1):
            image = cv2.blur(image, draw.choice(((3, 1), (1, 3), (3, 3))))
        if self.chance(0.3):
            x, y = draw.randrange(256), draw.randrange(256)
            grain = _GRAIN[y : y + len(image), x : x + len(image)]
            image = cv2.addWeighted(image, 1, grain, self.between(0.7, 6), 0, dtype=cv2.CV_8U)
        if self.chance(0.3):
            _, coded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, draw.randint(35, 90)])
            image = cv2.imdecode(coded, cv2.IMREAD_COLOR)
        if self.chance(0.06):
            gain = self.between(0.05, 0.4)
            image = cv2.convertScaleAbs(image, None, gain, (1 - gain) * draw.uniform(0, 255))
        return cv2.resize(image, (side, side))

    def crowd(self, side: int, sizes: tuple[float, float]) -> tuple[Pixels, Array, Array]:
        """A square scene, its faces, and for each whether its tilt is known."""
        draw, material = self.random, self.material
        if self.chance(0.55):
            scene = draw.choice(material.scenes if self.chance(0.7) else material.portraits)
            if self.chance(0.3):
                centre, axis = draw.choice(scene.faces)
                step = np.clip(abs(axis) / self.between(*sizes), 0.5, 8) * self.tilt(0.2)
                image, faces = self.view(scene, centre + step * self.scatter(side / 5), step, side)
            else:
                image, faces = self.somewhere(scene, side)
            tilted = [scene.tilted] * len(faces)
        else:
            image, faces, tilted = self.backdrop(side), np.zeros((0, 2), complex), []
        if self.chance(0.25):
            self.scribble(image)
        size, packed = self.between(*sizes), self.chance(0.13)
        if packed:
            gap, corner = size * self.between(1.0, 2.2), self.scatter(side / 5) + side / 4 * (1 + 1j)
            neat = self.chance(0.5)
            cells = [
                complex(x, y * 1.15) + self.scatter(0 if neat else 0.12) for y in range(4) for x in range(5)
            ]
            places = [(corner + gap * cell, size * self.between(0.9, 1.1)) for cell in cells]
        else:
            anywhere = (
                complex(draw.uniform(0, side), draw.uniform(0, side)) for _ in range(draw.randint(2, 9))
            )
            places = [(centre, self.between(*sizes)) for centre in anywhere]
        for centre, size in places:
            if (abs(faces[:, 0] - centre) < (0.42 if packed else 0.65) * (abs(faces[:, 1]) + size)).any():
                continue
            axis = size * self.tilt(0 if packed else 0.12)
            if not packed and self.chance(0.25):
                self.paste(image, self.decoy(self.backdrop(HEAD_SIDE)), centre, axis)
                continue
            if not self._recent or self.chance(0.35):  # drawing a head takes longer than learning from it
                self._recent.append(self.head(profile=self.chance(0.2)))
            head = draw.choice(self._recent).copy()
            if packed:  # leave the neighbours in sight
                head[..., 3] *= np.maximum(abs(_ACROSS), abs(_DOWN) / 1.15) < max(gap / size / 2, 0.56)
            self.paste(image, head, centre, axis)
            faces, tilted = np.vstack([faces, (centre, axis)]), [*tilted, True]
        for _ in range(draw.randrange(4) if self.chance(0.3) else 0):
            image = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)
            faces = faces * 1j + (side - 1, 0)
        return self.photographed(image, 1.3), faces, np.array(tilted, bool)

    def _colour(self) -> tuple[int, ...]:
        grey, spread = self.random.uniform(0, 255), self.between(4, 90)
        return tuple(int(min(max(self.random.gauss(grey, spread), 0), 255)) for _ in range(3))

    def _cut_out(self, head: Array) -> Array:
        if self.chance(0.85):
            vignette = np.clip((self.random.uniform(1.35, 2.3) - _OVAL) * self.between(1.5, 6), 0, 1)
            head[..., 3] = cv2.blur(head[..., 3], (self.random.randint(2, 9),) * 2) * vignette
        return head

    def _on_bust(self, face: Array, reach: float) -> Array:
        """With someone else's hair, neck and shoulders."""
        bust = self.material.heads[self.random.choice(self._busts)]
        own = np.clip((reach - _OVAL) * 4, 0, 1) * cv2.blur(face[..., 3], (5, 5)) * np.float32(1 / 255)
        return cv2.blendLinear(face, bust, own, 1 - own)

    def _hide(self, head: Array, profile: bool) -> None:
        """Behind a hat, a mask or beard, dark spectacles, or anything else, such as a hand."""
        draw, kind = self.random, self.random.randrange(5)
        if kind == 0:
            hidden = _DOWN + draw.uniform(-0.5, 0.5) * _ACROSS**2 < draw.uniform(-0.42, -0.12)
        elif kind == 1:
            hidden = (_DOWN - draw.uniform(0, 0.9) * _ACROSS**2 > draw.uniform(-0.05, 0.25)) & (_OVAL < 1.1)
        elif kind == 2 and not profile:
            hidden = np.hypot(abs(_ACROSS) - 0.2, (_DOWN + 0.18) * 1.35) < draw.uniform(0.14, 0.21)
        else:
            at = cmath.rect(draw.uniform(0.35, 0.75), draw.uniform(0, math.tau))
            hidden = np.hypot(_ACROSS - at.real, (_DOWN - at.imag) * self.between(0.5, 1.5)) < draw.uniform(
                0.2, 0.5
            )
        thing = self.backdrop(HEAD_SIDE)
        if self.chance(0.55):
            skin = head[HEAD_SIDE // 2, HEAD_SIDE // 2, :3].tolist()
            plain = (15, 15, 15) if kind == 2 else skin if kind > 2 and self.chance(0.6) else self._colour()
            thing = cv2.addWeighted(thing, 0.2, np.full_like(thing, plain), 0.8, 0)
        cv2.copyTo(cv2.cvtColor(thing, cv2.COLOR_RGB2RGBA), hidden.view(np.uint8), head)
