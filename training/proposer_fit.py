"""Training the proposer on composed scenes."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from guise.core.detection.proposer import GUTTER, STRIDE, USUAL_SIZE, planes_of
from guise.core.domain.arrays import Array, Pixels
from guise.training.detector_heads import Heads
from guise.training.detector_loop import fit
from guise.training.detector_networks import proposer_network
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import HEAD_SIDE, HEAD_SIZE, NO_FACES

_SIDE, _BATCH = 160, 16
_FRESH, _KEPT = 0.25, 2000  # of the scenes are composed anew, which takes longer than learning from one
_SIZES = (10.5, 30.0)  # pixels; over an octave, so that a face between two levels shows in both
_TOO_LARGE = 46  # pixels; from here on, what is seen is an eye or an ear
_OWN, _NEAR = 0.62 * STRIDE, 0.55  # a face's own cells, in pixels; and in its sizes, those left unjudged
_BEYOND = np.ones((STRIDE + 1,) * 2)  # cells are judged to half a stride past the picture's edge
_RATE = 5e-3
_AXIS = np.arange(_SIDE // STRIDE) * STRIDE
_CELLS = _AXIS + 1j * _AXIS[:, None]
_FROM_MIDDLE = np.abs(np.mgrid[:HEAD_SIDE, :HEAD_SIDE] - (HEAD_SIDE - 1) / 2) / HEAD_SIZE
_FRAME = np.maximum(_FROM_MIDDLE[0] / 1.15, _FROM_MIDDLE[1])  # in sizes of a face, across a head's canvas


def crowd(draw: Composer, heads: Heads) -> tuple[Pixels, Array, Array]:
    """A square scene, its faces, and for each whether its tilt is known."""
    dice, material, tilted = draw.random, draw.material, []
    if draw.chance(0.45):
        scene = dice.choice(material.scenes if draw.chance(0.65) else material.portraits)
        if draw.chance(0.3):
            centre, axis = dice.choice(scene.faces)
            step = np.clip(abs(axis) / draw.between(*_SIZES), 0.5, 8) * draw.tilt(0.2)
            image, faces = draw.view(scene, centre + step * draw.scatter(_SIDE / 5), step, _SIDE)
        else:
            image, faces = draw.somewhere(scene, _SIDE)
        tilted = [scene.tilted] * len(faces)
    else:
        image, faces = draw.backdrop(_SIDE), NO_FACES
    if draw.chance(0.25):
        draw.scribble(image)
    size, packed = draw.between(*_SIZES), draw.chance(0.13)
    if packed:
        gap, corner = size * draw.between(1.0, 2.2), draw.scatter(_SIDE / 5) + _SIDE / 4 * (1 + 1j)
        spread = dice.choice((0, 0.12))
        cells = [complex(x, y * 1.15) + draw.scatter(spread) for y in range(4) for x in range(5)]
        places = [(corner + gap * cell, size * draw.between(0.9, 1.1)) for cell in cells]
    else:
        anywhere = (_SIDE * complex(dice.random(), dice.random()) for _ in range(dice.randint(3, 12)))
        places = [(centre, draw.between(*_SIZES)) for centre in anywhere]
    for centre, size in places:
        if (abs(faces[:, 0] - centre) < (0.42 if packed else 0.65) * (abs(faces[:, 1]) + size)).any():
            continue
        axis = size * draw.tilt(0 if packed else 0.12)
        if not packed and draw.chance(0.3):
            other = draw.prop(0.4) if draw.chance(0.5) else heads.decoy(draw.backdrop(HEAD_SIDE))
            draw.paste(image, other, centre, axis)
            continue
        head = heads.head()[0].copy()
        if packed:  # leave the neighbours in sight
            head[..., 3] *= max(gap / size / 2, 0.56) > _FRAME
        draw.paste(image, head, centre, axis)
        faces, tilted = np.vstack([faces, (centre, axis)]), [*tilted, True]
        if not packed and draw.chance(0.14):
            faces, tilted = np.vstack([faces, heads.before(image, centre, axis)]), [*tilted, True]
    return image, faces, np.array(tilted, bool)


def targets_of(faces: Array, tilted: Array) -> Array:
    """(9, rows, columns): an outline for each cell, then the weights of its score, its place and its tilt."""
    targets = np.zeros((9, *_CELLS.shape), np.float32)
    targets[6] = 1
    if (seen := abs(faces[:, 1]) < _TOO_LARGE).any():
        (centres, axes), tilted = faces[seen].T, tilted[seen]
        nearest = abs(centres[:, None, None] - _CELLS).argmin(axis=0)
        offset, axis = centres[nearest] - _CELLS, axes[nearest]
        size = abs(axis)
        own = np.maximum(abs(offset.real), abs(offset.imag)) <= _OWN
        near = own | (abs(offset) < _NEAR * size)
        wanted = own & (size >= _SIZES[0]) & (size <= _SIZES[1])
        placed = near & (size >= 0.7 * _SIZES[0])
        targets[:3] = wanted, offset.real / STRIDE, offset.imag / STRIDE
        targets[3:6] = np.log(size / USUAL_SIZE), axis.real / size, axis.imag / size
        targets[6:] = wanted | ~near, placed, placed & tilted[nearest]
    return targets


def fit_proposer(composer: Composer, seconds: float, checkpoint: Path) -> nn.Module:
    heads, network = Heads(composer), proposer_network()
    recent: deque[tuple[Pixels, Array, Array]] = deque(maxlen=_KEPT)

    def draw() -> Iterator[tuple[Array, Array]]:
        for _ in range(_BATCH):
            if not recent or composer.chance(_FRESH):
                recent.append(crowd(composer, heads))
            image, faces, tilted = composer.random.choice(recent)
            if composer.chance(0.5):
                image, faces = cv2.flip(image, 1), faces.conjugate() * (-1, 1) + (_SIDE - 1, 0)
            for _ in range(composer.random.randrange(4) if composer.chance(0.3) else 0):
                image, faces = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE), faces * 1j + (_SIDE - 1, 0)
            image, targets = composer.photographed(image, 1.5), targets_of(faces, tilted)
            if len(faces) and composer.chance(0.6):
                centre, axis = composer.random.choice(faces)
                left = composer.cut_off(image, centre, abs(axis), GUTTER)
                targets *= cv2.dilate(left.view(np.uint8), _BEYOND)[::STRIDE, ::STRIDE]
            yield planes_of(image), targets

    fit(network, draw, _loss, _RATE, seconds, checkpoint)
    return network


def _loss(found: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Focal loss (Lin et al. 2017) on the score, since nearly all cells are plainly empty."""
    face, (scored, placed, tilted) = wanted[:, 0], wanted[:, 6:].unbind(1)
    wrong = functional.binary_cross_entropy_with_logits(found[:, 0], face, reduction="none")
    score = (wrong * (found[:, 0].sigmoid() - face).abs() * scored).sum() / (face.sum() + 1)
    error = functional.smooth_l1_loss(found[:, 1:], wanted[:, 1:6], reduction="none", beta=0.15)
    place = (error[:, 0] + error[:, 1] + 2 * error[:, 2]) * placed
    return score + (0.4 * place + 0.3 * error[:, 3:].sum(1) * tilted).sum() / (placed.sum() + 1)
