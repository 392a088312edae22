"""Pixels as Qt images."""

import numpy as np
from PySide6.QtGui import QImage

from core.arrays import Pixels


def to_qimage(pixels: Pixels) -> QImage:
    """A copy that owns its memory, in the format that Qt paints fastest."""
    pixels = np.ascontiguousarray(pixels)
    height, width = pixels.shape[:2]
    view = QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    return view.convertToFormat(QImage.Format.Format_RGB32)
