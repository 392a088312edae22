"""Face parsing: which pixels of a head are face, hair, a hat, spectacles or something in front."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection.head_crop import HeadCrop
from guise.core.domain.arrays import Array, Pixels
from guise.core.model_files import shipped
from guise.core.networks import Network, as_batch

KIND = "face parser"
PARSER_FILE = "face-parser.safetensors"
CROP = HeadCrop(side=192, width=1.05, drop=0.25)  # the face, ears, neck and most of the hair


class Part(IntEnum):
    OTHER = 0  # background, clothes, jewellery
    FACE = 1  # with its eyes, brows, lips and beard
    SKIN = 2  # ears and neck
    HAIR = 3
    HAT = 4
    OCCLUDER = 5  # hands, microphones, cups, masks
    FRAME = 6  # of spectacles, and lenses too dark to see through
    LENS = 7  # a clear one: the face shows through it


IN_FRONT = (Part.HAIR, Part.HAT, Part.OCCLUDER, Part.FRAME)
"""The parts that hide a face."""


@dataclass(frozen=True, eq=False)
class Parsing:
    """`shares` (part, side, side) sum to 1 at each pixel of a crop, which `to_picture` (2, 3) places."""

    shares: Array
    to_picture: Array

    def share(self, *parts: Part) -> Array:
        """How much of each pixel of the crop belongs to any of `parts`."""
        return self.shares[list(parts)].sum(axis=0)

    def in_picture(self, *parts: Part, size: tuple[int, int], origin: tuple[float, float] = (0, 0)) -> Array:
        """`share` over a window of `size` (width, height) at `origin`. It is 0 beyond the crop."""
        to_window = self.to_picture - np.column_stack([np.zeros((2, 2)), origin])
        return cv2.warpAffine(self.share(*parts), to_window, size)


class FaceParser:
    """Load it once and share it; it is safe across threads."""

    def __init__(self, path: Path | None = None, device: str = "cpu") -> None:
        self._network = Network(path or shipped(PARSER_FILE), KIND, device)

    def parse(self, pixels: Pixels, landmarks: Array) -> Parsing:
        """The head with this mesh (478, 2 or 3), in pixels."""
        return Parsing(self.shares(CROP.cut(pixels, landmarks)), CROP.to_picture(landmarks))

    def shares(self, crop: Pixels) -> Array:
        """`Parsing.shares` for a crop that is already cut."""
        cells = self._network(as_batch(crop))[0][0]
        # torch's pixel shuffle, which OpenCV does several times more slowly.
        logits = np.empty((len(Part), *crop.shape[:2]), np.float32)
        for place, (row, column) in enumerate(np.ndindex(2, 2)):
            logits[:, row::2, column::2] = cells[place::4]
        logits -= logits.max(axis=0)
        shares = np.exp(logits, out=logits)
        shares /= shares.sum(axis=0)
        return shares
