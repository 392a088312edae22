"""Between pixels and Qt images."""

import functools

import numpy as np
from PySide6.QtGui import QImage, QPainter

from guise.core.domain.arrays import Pixels


def as_qimage(pixels: Pixels) -> QImage:
    """The same memory, which the image keeps alive and which must not change."""
    pixels = np.ascontiguousarray(pixels)
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)


def to_qimage(pixels: Pixels) -> QImage:
    """A copy that owns its memory, in the format that Qt paints fastest."""
    return as_qimage(pixels).convertToFormat(QImage.Format.Format_RGB32)


@functools.lru_cache(maxsize=256)
def from_jpeg(jpeg: bytes) -> QImage:
    """A thumbnail. Those on screen are painted again with every move of a slider."""
    return QImage.fromData(jpeg)


def to_pixels(image: QImage) -> Pixels:
    """A copy of a pasted image, over white where it is transparent."""
    flat = QImage(image.size(), QImage.Format.Format_RGBX8888)
    flat.fill("white")
    with QPainter(flat) as painter:
        painter.drawImage(flat.rect(), image)
    return np.frombuffer(flat.constBits(), np.uint8).reshape(flat.height(), flat.width(), 4)[..., :3].copy()
