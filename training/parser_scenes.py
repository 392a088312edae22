"""The face parser's training scenes: portraits darkened, painted, bespectacled and partly hidden at random.

A label is a byte with a bit for each `Part` that the pixel may be, since some are only partly known.
"""

from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from guise.core.detection.parser import Part
from guise.training import parser_props
from guise.training.distortions import (
    blur,
    chance,
    clouds,
    degrade,
    grey,
    jitter,
    recolour,
    shadow,
    some_of,
    uniform,
    warp,
)
from guise.training.parser_spectacles import draw_spectacles

UNKNOWN = 255
_HAND_SIZE = 1.15  # a hand before a face is nearer the camera
_CHUNK = 8  # sprites drawn at once


class Hint(IntEnum):
    """What is known of a pixel in a photo that has no mask."""

    FACE = 1  # the mesh's lower face
    NEAR_HAND = 2
    HAND = 3


def label_of(*parts: Part) -> int:
    return sum(1 << part for part in parts)


@dataclass(frozen=True)
class Heads:
    """`pictures` (N, 3, side, side) and `labels` (N, 1, side, side) are uint8.

    `to_picture` (N, 3, 3) places the parser's crop and `eyes` (N, 2, 2) the eyes, both in
    `distortions.coordinates`. Unknown eyes are zeros.
    """

    pictures: Tensor
    labels: Tensor
    to_picture: Tensor
    eyes: Tensor


def _is(labels: Tensor, *parts: Part) -> Tensor:
    """1 where the pixel can be nothing but these."""
    return (labels & (UNKNOWN - label_of(*parts)) == 0).float()


class Scenes:
    """`photos` (N, 3, side, side) uint8 hold no faces. `variety` is the number of props of each kind that are
    drawn, beside the sprites of any `real_hands`."""

    def __init__(self, photos: Tensor, variety: int, *real_hands: Tensor) -> None:
        self._photos = photos
        sizes = [len(chunk) for chunk in torch.arange(variety).split(_CHUNK)]
        self._hands = torch.cat([*map(parser_props.hands, sizes), *real_hands])
        self._microphones = torch.cat([parser_props.microphones(size) for size in sizes])
        self._cut_outs = torch.cat([parser_props.cut_outs(photos, size) for size in sizes])
        self._masks = torch.cat([parser_props.masks(photos, size) for size in sizes])

    def draw(self, heads: Heads, chosen: Tensor, side: int) -> tuple[Tensor, Tensor]:
        """Crops from 0 to 1, and their labels."""
        count = len(chosen)
        moved = jitter(count, turn=0.2, zoom=0.16, shift=0.12)
        to_picture = heads.to_picture[chosen] @ moved
        crops = warp(heads.pictures.index_select(0, chosen) / 255, to_picture, side)
        labels = warp(heads.labels[chosen].float(), to_picture, side, "nearest").to(torch.uint8)
        crops = self._vary_skin(crops, labels)
        if len(some := some_of(count, 0.2)):
            backdrop = warp(_some(self._photos, len(some)) / 255, jitter(len(some), 0.3, 0.3, 0.2), side)
            crops[some] = torch.where(
                labels[some] == label_of(Part.OTHER, Part.OCCLUDER), backdrop, crops[some]
            )
        face = _is(labels, Part.FACE)
        tone = (crops * face).sum((2, 3), keepdim=True) / face.sum((2, 3), keepdim=True).clamp(min=1)
        if len(some := some_of(count, 0.3)):
            crops[some], labels[some] = self._add_spectacles(
                crops[some], labels[some], heads.eyes[chosen[some]], to_picture[some]
            )
        crops, labels = self._add_props(crops, labels, tone, moved)
        return degrade(recolour(shadow(crops.clamp(0, 1), 0.3), 1.2), 0.25), labels

    def _vary_skin(self, crops: Tensor, labels: Tensor) -> Tensor:
        """Darker skin, face paint and dark beards: all of them still face."""
        count, side = len(crops), crops.shape[-1]
        skin = blur(_is(labels, Part.FACE, Part.SKIN, Part.LENS), uniform(count, 0.7, 1.5))
        darker = crops.clamp(min=1e-4) ** uniform(count, 1, 1.7) * uniform(count, 0.35, 0.9)
        darker = torch.lerp(grey(darker), darker, uniform(count, 0.5, 1))
        crops = torch.lerp(crops, darker, skin * chance(count, 0.25) * (grey(crops).mean((2, 3), True) > 0.3))
        face = _is(labels, Part.FACE)
        patches = ((clouds(count, 9, side) - uniform(count, 0, 1)) * 8).clamp(0, 1) * chance(count, 0.08)
        paint = grey(crops) * uniform(count, 0.2, 1.7, 3)
        crops = torch.lerp(crops, paint, patches * face * uniform(count, 0.5, 1))
        height = torch.linspace(-1, 1, side)[:, None] + 0.05 * clouds(count, 12, side)
        beard = ((height - uniform(count, 0.25, 0.55)) * 10).clamp(0, 1) * chance(count, 0.08)
        bristles = uniform(count, 0.2, 0.85) ** 2 * (1 + 0.35 * clouds(count, 128, side))
        return torch.lerp(crops, bristles.expand_as(crops), beard * skin * uniform(count, 0.5, 0.9))

    def _add_spectacles(
        self, crops: Tensor, labels: Tensor, eyes: Tensor, to_picture: Tensor
    ) -> tuple[Tensor, Tensor]:
        count = len(crops)
        known = (eyes != 0).flatten(1).any(1).view(-1, 1, 1, 1)
        bare = _is(labels, Part.FRAME, Part.LENS).amax((2, 3), keepdim=True) == 0
        eyes = (eyes - to_picture[:, None, :2, 2]) @ _inverse(to_picture[:, :2, :2]).mT
        eyes = torch.where(eyes[:, :1, :1] < eyes[:, 1:, :1], eyes, eyes.flip(1))
        behind = (_is(labels, Part.HAIR) * chance(count, 0.5) + _is(labels, Part.HAT)).clamp(max=1)
        worn = (1 - behind) * known * bare
        crops, opaque, clear = draw_spectacles(crops, eyes, worn, _is(labels, Part.FACE))
        labels = labels.masked_fill(clear & (labels == label_of(Part.FACE)), label_of(Part.LENS))
        return crops, labels.masked_fill(opaque, label_of(Part.FRAME))

    def _add_props(self, crops: Tensor, labels: Tensor, tone: Tensor, moved: Tensor) -> tuple[Tensor, Tensor]:
        count = len(crops)
        tone = torch.lerp(tone, tone.roll(1, 0), chance(count, 0.2))
        tone = tone * uniform(count, 0.8, 1.25) * uniform(count, 0.96, 1.04, 3)
        on_mouth = _placed(count, turn=0.08, zoom=0.06, reach=0.04, drop=0.48) @ moved
        for props, to_sprite, share in (
            (self._masks, on_mouth, 0.05),
            (self._cut_outs, _placed(count, turn=1.8, zoom=0.4, reach=0.55, drop=0.4), 0.16),
            (self._microphones, _placed(count, turn=1.8, zoom=0.4, reach=0.55, drop=0.4), 0.16),
            (self._hands, _placed(count, turn=1.6, zoom=0.3, reach=0.6, drop=0.45) / _HAND_SIZE, 0.33),
        ):
            if len(some := some_of(count, share)):
                sprites = _some(props, len(some))
                if props is self._hands:
                    sprites[:, :3] *= tone[some]
                crops[some], labels[some] = _pasted(crops[some], labels[some], sprites, to_sprite[some])
        return crops, labels


def _pasted(crops: Tensor, labels: Tensor, sprites: Tensor, to_sprite: Tensor) -> tuple[Tensor, Tensor]:
    """With a soft edge and a cast shadow."""
    count, sprites = len(crops), warp(sprites, to_sprite, crops.shape[-1])
    alpha = sprites[:, 3:]
    cast = blur(alpha, uniform(count, 2, 7)).roll(4, 2) * uniform(count, 0, 0.55)
    soft = blur(torch.cat([sprites[:, :3] * alpha, alpha], 1), uniform(count, 0.5, 1.3) ** 2)
    crops = crops * (1 - cast) * (1 - soft[:, 3:]) + soft[:, :3]
    return crops, labels.masked_fill(alpha > 0.5, label_of(Part.OCCLUDER))


def _some(sprites: Tensor, count: int) -> Tensor:
    return sprites.index_select(0, torch.randint(len(sprites), (count,)))


def _inverse(matrices: Tensor) -> Tensor:
    a, b, c, d = matrices.flatten(1).unbind(1)
    return (torch.stack([d, -b, -c, a], 1) / (a * d - b * c)[:, None]).view(-1, 2, 2)


def _placed(count: int, turn: float, zoom: float, reach: float, drop: float) -> Tensor:
    """Matrices from the crop to a sprite, which lies `drop` below the middle, give or take `reach`."""
    matrices = jitter(count, turn, zoom, 0)
    middle = torch.empty(count, 2, 1).uniform_(-reach, reach)
    middle[:, 1] += drop
    matrices[:, :2, 2:] = -matrices[:, :2, :2] @ middle
    return matrices
