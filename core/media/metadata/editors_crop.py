"""The crop that Lightroom or Camera Raw leaves in a file's XMP, without touching its pixels."""

import math
from collections.abc import Mapping

import numpy as np
from PIL import Image

from guise.core.media.metadata.xmp import values_in

_CRS = "{http://ns.adobe.com/camera-raw-settings/1.0/}"
_WHOLE = {"CropLeft": 0, "CropTop": 0, "CropRight": 1, "CropBottom": 1, "CropAngle": 0}
# Each moves the picture under the crop, unless it has this value.
_UNWARPED = {"LensProfileEnable": 0, "LensManualDistortionAmount": 0, "PerspectiveScale": 100}
_UNWARPED |= {
    f"Perspective{name}": 0 for name in ("Upright", "Vertical", "Horizontal", "Rotate", "Aspect", "X", "Y")
}


class UnsureCrop(ValueError):
    """One whose place in the picture is not known. The message says why."""


def _numbers(settings: Mapping[str, str], defaults: Mapping[str, int]) -> dict[str, float]:
    try:
        return {name: float(settings.get(_CRS + name, default)) for name, default in defaults.items()}
    except ValueError:
        raise UnsureCrop("is damaged") from None


def crop_in(packet: bytes | str) -> Mapping[str, str] | None:
    """The editor's settings, if they crop and are not in the pixels already."""
    settings = values_in(packet)
    if not settings and "HasCrop" in str(packet):
        raise UnsureCrop("is damaged")
    wanted, done = (settings.get(_CRS + name, "").lower() for name in ("HasCrop", "AlreadyApplied"))
    return None if wanted == "false" or done == "true" or _numbers(settings, _WHOLE) == _WHOLE else settings


def cropped(image: Image.Image, settings: Mapping[str, str]) -> Image.Image:
    """Its edges give two opposite corners, as shares of the picture before that is turned upright. Its
    angle turns the frame between them clockwise."""
    if _numbers(settings, _UNWARPED) != _UNWARPED:
        raise UnsureCrop("follows a lens or perspective correction")
    *edges, angle = _numbers(settings, _WHOLE).values()
    if not (all(0 <= edge <= 1 for edge in edges) and abs(angle) <= 45):
        raise UnsureCrop("is damaged")
    start, end = np.rint(np.reshape(edges, (2, 2)) * image.size)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    width, height = map(int, (end - start) @ [[cos, -sin], [sin, cos]])
    if min(width, height) < 1:
        raise UnsureCrop("leaves nothing")
    matrix = cos, -sin, start[0], sin, cos, start[1]
    return image.transform((width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
