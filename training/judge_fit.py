"""Training the judge on faces, and on what the proposer mistakes for them."""

import cmath
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from guise.core.detection.judge import SIDE, SIZE, levelled
from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels
from guise.training.detector_heads import Heads
from guise.training.detector_loop import fit
from guise.training.detector_networks import JudgeNetwork
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import Scene
from guise.training.resnet import imagenet_weights

_FACES, _MISTAKES, _OTHERS = 40, 36, 20  # in a batch
_RATE = 1e-3
_LEAST_REAL = 15  # pixels; a smaller labelled face is a smudge
_COARSEST = 2.3  # a face of 33 pixels then has the detail of one of 14
_ANY_WAY = 0.36  # share of the faces that are not near upright
_EASY = 0.01  # added to each mistake's last score, to give its chance of being drawn again
_DOUBT = 0.002  # left in each label, so that log odds stay in a range that other evidence can move
_FRONTAL = 0.75  # of a profile's yaw; between the two, either answer will do
_VIEWS, _VIEW_SIDE = (30, 6, 1), 768  # of each scene, thing and portrait, for mistakes; their most pixels
_MIDDLE = (SIDE - 1) / 2 * (1 + 1j)
_CORE = np.s_[21:35, 21:35]
_NOTHING = (0.0,) * 9

_Example = tuple[Pixels, tuple[float, ...]]
"""A crop, and: the judge's seven outputs, then whether the tilt and the profile are known."""


@dataclass(frozen=True, eq=False)
class Mistake:
    scene: Scene
    centre: complex
    axis: complex


def mistakes_of(propose: Callable[[Pixels], list[Sighting]], draw: Composer) -> list[Mistake]:
    """What is proposed away from any face, in views of the pictures at many scales and tilts."""
    kinds, found = (draw.material.scenes, draw.material.things, draw.material.portraits), []
    for scene in (scene for scenes, views in zip(kinds, _VIEWS, strict=True) for scene in scenes * views):
        step = draw.tilt(0.2) / draw.between(0.6, 2.2)
        (height, width, _), sizes = scene.pixels.shape, abs(scene.faces[:, 1])
        side = min(int(max(height, width) / abs(step)), _VIEW_SIDE)
        middle = complex(width, height) / 2 + draw.scatter(max(max(height, width) - side * abs(step), 0) / 3)
        for each in propose(draw.view(scene, middle, step, side)[0]):
            centre = middle + step * (complex(each.x, each.y) - (side - 1) / 2 * (1 + 1j))
            size = each.size * abs(step)
            alike = (size > 0.36 * sizes) & (size < 2.8 * sizes)
            if not (alike & (abs(scene.faces[:, 0] - centre) < 0.65 * np.maximum(sizes, size))).any():
                found.append(Mistake(scene, centre, step * cmath.rect(each.size, each.angle)))
    return found


class Examples:
    """Crops as the judge gets them, from a proposer that aims only roughly."""

    def __init__(self, composer: Composer) -> None:
        self._composer, self._heads = composer, Heads(composer)
        scenes = composer.material.scenes
        self._real = [
            (scene, face) for scene in scenes for face in scene.faces if abs(face[1]) >= _LEAST_REAL
        ]

    def face(self) -> _Example:
        draw = self._composer
        centre = _MIDDLE + SIZE * draw.scatter(0.085)
        axis = SIZE * math.exp(draw.random.gauss(0, 0.17)) * draw.tilt(_ANY_WAY)
        real, yaw = draw.chance(0.07), 0.0
        if real:
            scene, (at, size) = draw.random.choice(self._real)
            step = size / axis
            image, _ = draw.view(scene, at + (_MIDDLE - centre) * step, step, SIDE)
            image = draw.photographed(image, 1.8)
            if draw.chance(0.5):
                image, centre, axis = cv2.flip(image, 1), SIDE - 1 - centre.conjugate(), axis.conjugate()
        else:
            image = self._surroundings()
            for _ in range(draw.random.choice((0, 0, 0, 0, 0, 1, 2))):
                self._neighbour(image, centre, axis)
            head, yaw = self._heads.head()
            draw.paste(image, head, centre, axis)
            if draw.chance(0.1):
                self._heads.before(image, centre, axis)
            image = self._finished(image, centre)
        if cv2.meanStdDev(image[_CORE])[1].max() < 1:  # nothing is left of it
            return self.face()
        offset, tilt = (centre - _MIDDLE) / SIZE, axis / abs(axis)
        place = offset.real, offset.imag, math.log(abs(axis) / SIZE)
        return image, (1, *place, tilt.real, tilt.imag, yaw >= 1, not real, not (real or _FRONTAL < yaw < 1))

    def mistake(self, mistake: Mistake) -> _Example:
        draw = self._composer
        axis = mistake.axis if draw.chance(0.6) else abs(mistake.axis)
        step = axis / SIZE * draw.between(0.8, 1.25) * draw.tilt(_ANY_WAY / 2)
        image, _ = draw.view(mistake.scene, mistake.centre + axis * draw.scatter(0.07), step, SIDE)
        image = cv2.flip(image, 1) if draw.chance(0.5) else image
        image = draw.recoloured(image) if draw.chance(0.15) else image
        if draw.chance(0.2):
            decoy, image = self._heads.decoy(image), self._surroundings()
            draw.paste(image, decoy, _MIDDLE, SIZE * draw.between(0.8, 1.1))
        return self._finished(image), _NOTHING

    def other(self) -> _Example:
        """A prop, a cut-out that is no face, a far face, beside or behind one, or a part of one."""
        draw, image = self._composer, self._surroundings()
        axis = SIZE * draw.between(0.75, 1.4) * draw.tilt(_ANY_WAY)
        if draw.chance(0.3):
            draw.paste(image, draw.prop(0.5), _MIDDLE + draw.scatter(6), axis * draw.between(0.6, 1.6))
        elif draw.chance(0.3):
            draw.paste(image, self._heads.decoy(self._surroundings()), _MIDDLE, axis)
        elif draw.chance(0.15):
            draw.paste(
                image, self._heads.head()[0], _MIDDLE + draw.scatter(10), axis * draw.between(0.12, 0.26)
            )
        elif draw.chance(0.15):  # an ear
            size = axis * draw.between(1.9, 3.2)
            ear = size * (draw.scatter(0.07) - 0.47)
            draw.paste(image, draw.random.choice(draw.material.profiles), _MIDDLE - ear, size)
            image = cv2.flip(image, 1) if draw.chance(0.5) else image
        elif draw.chance(0.45):
            for _ in range(draw.random.randint(1, 2)):
                self._neighbour(image, _MIDDLE, axis * 0.9)
        elif draw.chance(0.3):  # a face could peep out here
            self._heads.before(image, _MIDDLE, axis)
        elif draw.chance(0.8):
            scene = draw.random.choice(draw.material.portraits)
            at, whole = scene.faces[0]
            step = whole * draw.between(0.12, 0.36) / axis
            image, _ = draw.view(scene, at + whole * draw.scatter(0.4), step, SIDE)
        else:
            draw.scribble(image)
        return self._finished(image), _NOTHING

    def _surroundings(self) -> Pixels:
        draw = self._composer
        image, faces = draw.somewhere(draw.random.choice(draw.material.scenes), SIDE)
        clear = (abs(faces[:, 0] - _MIDDLE) > 0.6 * (SIZE + abs(faces[:, 1]))).all()
        return image if clear and draw.chance(0.5) else draw.backdrop(SIDE)

    def _neighbour(self, image: Pixels, centre: complex, axis: complex) -> None:
        draw = self._composer
        away = cmath.rect(draw.between(0.9, 1.4), draw.random.uniform(0, math.tau))
        away = complex(away.real, away.imag * 1.2)
        head, _ = self._heads.head()
        draw.paste(image, head, centre + axis * away, axis * draw.between(0.8, 1.15) * draw.tilt(0))

    def _finished(self, image: Pixels, centre: complex = _MIDDLE) -> Pixels:
        draw = self._composer
        image = draw.photographed(image, _COARSEST)
        if draw.chance(0.12):
            draw.cut_off(image, centre, SIZE, SIDE)
        elif draw.chance(0.1):  # a face that fills its picture
            for turns in range(4):
                np.rot90(image, turns)[: draw.random.choice((0, draw.random.randint(3, 19)))] = 0
        return image


def fit_judge(composer: Composer, mistakes: list[Mistake], seconds: float, checkpoint: Path) -> nn.Module:
    """A mistake is drawn as often as the judge last fell for it."""
    network, examples = JudgeNetwork(imagenet_weights()), Examples(composer)
    scores, drawn = torch.full((len(mistakes),), 0.3), torch.zeros(_MISTAKES, dtype=torch.long)

    def draw() -> Iterator[tuple[Array, Array]]:
        drawn[:] = torch.multinomial(scores + _EASY, _MISTAKES, replacement=True)
        batch = [examples.mistake(mistakes[number]) for number in drawn.tolist()]
        batch += [examples.face() for _ in range(_FACES)] + [examples.other() for _ in range(_OTHERS)]
        return ((levelled(image), np.array(labels)) for image, labels in batch)

    def loss_of(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        scores[drawn] = 0.4 * scores[drawn] + 0.6 * found[:_MISTAKES, 0].detach().sigmoid()
        return _loss(found, wanted)

    fit(network, draw, loss_of, _RATE, seconds, checkpoint)
    return network


def _loss(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    face, tilted, posed = wanted[:, 0], wanted[:, 7], wanted[:, 8]
    labels = wanted[:, :7:6].clamp(_DOUBT, 1 - _DOUBT)
    classes = functional.binary_cross_entropy_with_logits(found[:, ::6], labels, reduction="none")
    error = functional.smooth_l1_loss(found[:, 1:6], wanted[:, 1:6], reduction="none", beta=0.05)
    place, tilt = error[:, :3].sum(1) * face, error[:, 3:].sum(1) * tilted
    # By absolute error alone, the best guess for a face that is hard to read stays upright.
    tilt = tilt + 2 * (found[:, 4:6] - wanted[:, 4:6]).square().sum(1) * tilted
    return (classes[:, 0] + 0.25 * classes[:, 1] * posed + 1.5 * place + 0.6 * tilt).mean()
