"""Training the judge on faces, and on what the proposer mistakes for them."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from guise.core.detection.judge import SIDE, SIZE, levelled
from guise.core.detection.sighting import Sighting
from guise.core.domain.arrays import Array, Pixels
from guise.training.detector_networks import JudgeNetwork
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import Material, Scene
from guise.training.resnet import imagenet_weights
from guise.training.timed import for_training, mixed_precision

_FACES, _MISTAKES, _OTHERS = 27, 27, 10  # in a batch
_BODY_RATE, _HEAD_RATE = 1e-3, 1.5e-3
_LEAST_REAL = 15  # pixels; a smaller labelled face is a smudge
_COARSEST = 2.3  # a face of 33 pixels then has the detail of one of 14
_ANY_WAY = 0.36  # share of the faces that are not near upright
_EASY = 0.02  # added to each mistake's last score, to give its chance of being drawn again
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


def mistakes_of(propose: Callable[[Pixels], list[Sighting]], material: Material) -> list[Mistake]:
    """What is proposed away from any face, at a few scales."""
    found = []
    kinds = (
        (material.scenes, (0.8, 1, 1.3, 1.7)),
        (material.things, (1, 1.3, 1.7, 2.4)),
        (material.portraits, (1,)),
    )
    for scenes, scales in kinds:
        for scene, scale in ((scene, scale) for scene in scenes for scale in scales):
            centres, sizes = scene.faces[:, 0], abs(scene.faces[:, 1])
            for each in propose(cv2.resize(scene.pixels, None, fx=scale, fy=scale)):
                centre, size = complex(each.x, each.y) / scale, each.size / scale
                alike = (size > 0.36 * sizes) & (size < 2.8 * sizes)
                if not (alike & (abs(centres - centre) < 0.65 * np.maximum(sizes, size))).any():
                    found.append(Mistake(scene, centre, cmath.rect(size, each.angle)))
    return found


class Examples:
    """Crops as the judge gets them, from a proposer that aims only roughly."""

    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        scenes = composer.material.scenes
        self._real = [
            (scene, face) for scene in scenes for face in scene.faces if abs(face[1]) >= _LEAST_REAL
        ]

    def face(self) -> _Example:
        draw = self._composer
        centre = _MIDDLE + SIZE * draw.scatter(0.085)
        axis = SIZE * math.exp(draw.random.gauss(0, 0.17)) * draw.tilt(_ANY_WAY)
        real, profile = draw.chance(0.13), draw.chance(0.24)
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
            draw.paste(image, draw.head(profile=profile), centre, axis)
            image = self._finished(image)
        if image[_CORE].std(axis=(0, 1)).max() < 1:  # nothing is left of it
            return self.face()
        offset, tilt = (centre - _MIDDLE) / SIZE, axis / abs(axis)
        place = offset.real, offset.imag, math.log(abs(axis) / SIZE)
        return image, (1, *place, tilt.real, tilt.imag, profile, not real, not real)

    def mistake(self, mistake: Mistake) -> _Example:
        draw = self._composer
        axis = mistake.axis if draw.chance(0.6) else abs(mistake.axis)
        step = axis / SIZE * draw.between(0.8, 1.25) * draw.tilt(_ANY_WAY / 2)
        image, _ = draw.view(mistake.scene, mistake.centre + axis * draw.scatter(0.07), step, SIDE)
        image = cv2.flip(image, 1) if draw.chance(0.5) else image
        image = draw.recoloured(image) if draw.chance(0.15) else image
        if draw.chance(0.3):
            decoy, image = draw.decoy(image), self._surroundings()
            draw.paste(image, decoy, _MIDDLE, SIZE * draw.between(0.8, 1.1))
        return self._finished(image), _NOTHING

    def other(self) -> _Example:
        """Beside a face, between two, a part of one, or a cut-out that is none."""
        draw, image = self._composer, self._surroundings()
        axis = SIZE * draw.between(0.75, 1.4) * draw.tilt(_ANY_WAY)
        if draw.chance(0.4):
            draw.paste(image, draw.decoy(self._surroundings()), _MIDDLE, axis)
        elif draw.chance(0.55):
            for _ in range(draw.random.randint(1, 2)):
                self._neighbour(image, _MIDDLE, axis * 0.9)
        elif draw.chance(0.7):
            scene = draw.random.choice(draw.material.portraits)
            at, whole = scene.faces[0]
            step = whole * draw.between(0.12, 0.36) / axis
            image, _ = draw.view(scene, at + whole * draw.scatter(0.35), step, SIDE)
        else:
            draw.scribble(image)
        return self._finished(image), _NOTHING

    def _surroundings(self) -> Pixels:
        draw = self._composer
        image, faces = draw.somewhere(draw.random.choice(draw.material.scenes), SIDE)
        clear = (abs(faces[:, 0] - _MIDDLE) > 0.6 * (SIZE + abs(faces[:, 1]))).all()
        return image if clear and draw.chance(0.6) else draw.backdrop(SIDE)

    def _neighbour(self, image: Pixels, centre: complex, axis: complex) -> None:
        draw = self._composer
        away = cmath.rect(draw.between(0.9, 1.4), draw.random.uniform(0, math.tau))
        away = complex(away.real, away.imag * 1.2)
        head = draw.head(profile=draw.chance(0.25))
        draw.paste(image, head, centre + axis * away, axis * draw.between(0.8, 1.15) * draw.tilt(0))

    def _finished(self, image: Pixels) -> Pixels:
        draw = self._composer
        image = draw.photographed(image, _COARSEST)
        if draw.chance(0.15):  # at the picture's edge, or at all four
            for turns in range(4):
                np.rot90(image, turns)[: draw.random.choice((0, draw.random.randint(3, 19)))] = 0
        return image


def fit_judge(composer: Composer, mistakes: list[Mistake], steps: int) -> nn.Module:
    """A mistake is drawn as often as the judge last fell for it."""
    network, examples = JudgeNetwork(imagenet_weights()), Examples(composer)
    for_training(network)
    groups = [{"params": part.parameters()} for part in (network.body, network.head)]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [_BODY_RATE, _HEAD_RATE], steps, pct_start=0.06)
    scores = torch.full((len(mistakes),), 0.3)
    for _ in range(steps):
        drawn = torch.multinomial(scores + _EASY, _MISTAKES, replacement=True)
        batch = [examples.mistake(mistakes[number]) for number in drawn.tolist()]
        batch += [examples.face() for _ in range(_FACES)] + [examples.other() for _ in range(_OTHERS)]
        crops = torch.from_numpy(np.stack([levelled(image) for image, _ in batch]))
        wanted: Array = np.array([labels for _, labels in batch], np.float32)
        with mixed_precision():
            found = network(crops.contiguous(memory_format=torch.channels_last)).float()
        scores[drawn] = 0.4 * scores[drawn] + 0.6 * found[:_MISTAKES, 0].detach().sigmoid()
        optimiser.zero_grad()
        _loss(found, torch.from_numpy(wanted)).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def _loss(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    face, tilted, posed = wanted[:, 0], wanted[:, 7], wanted[:, 8]
    classes = functional.binary_cross_entropy_with_logits(found[:, ::6], wanted[:, :7:6], reduction="none")
    error = functional.smooth_l1_loss(found[:, 1:6], wanted[:, 1:6], reduction="none", beta=0.05)
    place, tilt = error[:, :3].sum(1) * face, error[:, 3:].sum(1) * tilted
    # By absolute error alone, the best guess for a face that is hard to read stays upright.
    tilt = tilt + 2 * (found[:, 4:6] - wanted[:, 4:6]).square().sum(1) * tilted
    return (classes[:, 0] + 0.25 * classes[:, 1] * posed + 1.5 * place + 0.6 * tilt).mean()
