"""Composing what the detector trains on: views of scenes, things pasted in, and bad photography."""

import cmath
import math
import random
import string
from dataclasses import replace

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine
from guise.training.detector_sets import HEAD_SIDE, HEAD_SIZE, NO_FACES, Material, Scene, to_source

_GRAIN = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)
_GREY = np.array([0.3, 0.55, 0.15])
_SKIN = np.array([1.2, 0.93, 0.78])
_HEAPS, _HEAP_SIDE = 200, 384  # pictures; pixels


class Composer:
    """Draws examples at random. Faces are as in `Scene.faces`. Every number here is a range of variation."""

    def __init__(self, material: Material) -> None:
        self.material, self.random = material, random.Random(0)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def between(self, low: float, high: float) -> float:
        """Evenly on a logarithmic scale."""
        return low * (high / low) ** self.random.random()

    def scatter(self, spread: float) -> complex:
        return complex(self.random.gauss(0, spread), self.random.gauss(0, spread))

    def tilt(self, any_way: float) -> complex:
        """Near upright, but for the share `any_way`."""
        if self.chance(any_way):
            return cmath.rect(1, self.random.uniform(0, math.tau))
        return cmath.rect(1, self.random.gauss(0, 0.5 if self.chance(0.15) else 0.22))

    def colour(self) -> tuple[int, ...]:
        grey, spread = self.random.uniform(0, 255), self.between(4, 90)
        return tuple(int(min(max(self.random.gauss(grey, spread), 0), 255)) for _ in range(3))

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
            return self.plain(image, self.colour(), 0.08)
        return self.recoloured(image) if self.chance(0.4) else image

    def plain(self, image: Pixels, colour: tuple[int, ...], texture: float) -> Pixels:
        """Of one colour, but for that share of the image."""
        return cv2.transform(image, np.column_stack([np.eye(3) * texture, np.multiply(colour, 1 - texture)]))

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
                self.colour(),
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

    def prop(self, hands: float, skin: Array | None = None) -> Array:
        """An animal or a thing, cut out, or for the share `hands` a hand."""
        if self.chance(hands):
            if skin is None:
                skin = self.random.choice(self.material.heads)[HEAD_SIDE // 2, HEAD_SIDE // 2 - 8, :3]
            prop = cv2.transform(self.random.choice(self.material.hands), np.diag([*skin / 170, 1]))
        else:
            prop = self.random.choice(self.material.props)
            if self.chance(0.3):
                prop = np.dstack([self.recoloured(cv2.cvtColor(prop, cv2.COLOR_RGBA2RGB)), prop[..., 3]])
        return cv2.flip(prop, 1) if self.chance(0.5) else prop

    def with_heaps(self) -> "Composer":
        """One that also has heaps of props among its pictures without faces."""
        heaps = [Scene(self._heap(_HEAP_SIDE), NO_FACES) for _ in range(_HEAPS)]
        return Composer(replace(self.material, things=self.material.things + heaps))

    def _heap(self, side: int) -> Pixels:
        image = self.backdrop(side)
        for _ in range(self.random.randint(5, 16)):
            centre = side * complex(self.random.random(), self.random.random())
            self.paste(image, self.prop(0.15), centre, side * self.between(0.08, 0.35) * self.tilt(0.2))
        if self.chance(0.4):
            self.scribble(image)
        return image

    def paste(self, image: Pixels, head: Array, centre: complex, axis: complex) -> None:
        """A cut-out of any side is laid as large as a head's canvas would be."""
        reach = abs(axis) * HEAD_SIDE / HEAD_SIZE * 0.7
        (left, right), (top, bottom) = (
            (max(0, int(at - reach)), min(len(image), int(at + reach) + 1))
            for at in (centre.real, centre.imag)
        )
        if left >= right or top >= bottom:
            return
        step = HEAD_SIZE / axis * len(head) / HEAD_SIDE
        corner = (len(head) - 1) / 2 * (1 + 1j) + (complex(left, top) - centre) * step
        matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        laid = sample_affine(head, matrix, (right - left, bottom - top), cv2.BORDER_CONSTANT)
        colours, opacity = cv2.cvtColor(laid, cv2.COLOR_RGBA2RGB), laid[..., 3] * np.float32(1 / 255)
        if image.shape[2] == 4:  # in front of a head
            colours = cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA)
        elif self.chance(0.12):  # in shadow, or washed out, in a picture that is not
            gain = self.between(0.08, 0.7)
            colours = cv2.convertScaleAbs(
                colours, None, gain, (1 - gain) * self.random.choice((0, 0, 130, 250))
            )
            opacity = np.minimum(opacity * 1.5, 1)
        under = image[top:bottom, left:right]
        under[:] = cv2.blendLinear(colours, under, opacity, 1 - opacity)

    def cut_off(self, image: Pixels, centre: complex, size: float, width: int) -> Array:
        """Blacken a band of that `width`, as if the picture ended there, with up to half of a face that lies
        at `centre`. Returns the mask of what is left."""
        way, places = 1j ** self.random.choice((0, 0, 1, 2, 2, 3)), np.arange(len(image))
        beyond = ((places + 1j * places[:, None] - centre) / way).real - size * self.random.uniform(0, 0.5)
        left = (beyond < 0) | (beyond >= width)
        image[~left] = 0
        return left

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
        if self.chance(0.12):
            image = cv2.blur(image, draw.choice(((3, 1), (1, 3), (3, 3))))
        elif self.chance(0.25):  # pasting softens, which must not give a face away
            sharper = self.between(0.3, 1.2)
            image = cv2.addWeighted(image, 1 + sharper, cv2.GaussianBlur(image, (3, 3), 0), -sharper, 0)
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
