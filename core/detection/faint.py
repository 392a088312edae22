"""Raising the contrast of what is too dark or washed out to see, so that the detector finds faces there.

Any editor's brightening would bring such a face back. The rest of a picture is left as it is, and the
networks see no more pixels than they would anyway.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from guise.core.detection.sighting import Sighting
from guise.core.detection.survey import Level
from guise.core.domain.arrays import Array, Pixels

# In pixels of an image in which faces are 15 or more across.
_CORE = np.ones((13, 13), np.uint8)  # from eyes to mouth
_CELL, _WINDOW = 4, (9, 9)  # brightness and contrast are sampled once a cell, and averaged over this many

# In 8-bit levels. The networks begin to miss a face whose tones span less than these.
_LOW, _LOW_IF_PALE = 32, 48
_FLAT, _FLAT_IF_PALE = 20, 40  # those spans, within a face's core
_PALE = 200
_BAND = 52  # of tones that are evened together; an odd number of bands leaves mid-grey whole
_COLOUR = 32  # between the channels; a well-lit cheek is flat too, but has more
_SPREAD = 14  # how far a face's pixels must lie from their mean
_LEAST_SPREAD = 0.25  # what rounding alone gives
_ROOM = (48, 88)  # from black and from white. More from black would turn the hair of well-lit people grey
_SPAN, _ROOM_IN_A_LOOK = 110, (88, 88)  # the same for one face, which is all that a closer look is for

_ALL_FLAT = 0.9  # share of a picture
_HEAD = 1.1  # in sizes of a face, from its centre
_SPECKS = 0.02  # share of a face's darkest points, and of its lightest
_INNER, _SAMPLES = 0.4, 16  # how far from its centre a face's tones are taken, and at how many points across
_THIRDS = np.full(
    3, 1 / 3, np.float32
)  # all channels count alike, since a face in blue light has little luma


def contrast_of(colours: Array) -> float:
    """How many levels lie between the darkest and lightest of some colours (..., 3), but for a few specks."""
    greys = np.sort(colours.reshape(-1, 3) @ _THIRDS)
    specks = int(_SPECKS * len(greys))
    return float(greys[-1 - specks] - greys[specks]) if len(greys) else 0.0


def colours_at(pixels: Pixels, face: Sighting) -> Pixels:
    """Some pixels from within a face."""
    reach = _INNER * face.size
    step = max(1, int(2 * reach / _SAMPLES))
    rows, columns = (
        slice(max(0, int(at - reach)), max(0, int(at + reach) + 1), step) for at in (face.y, face.x)
    )
    return pixels[rows, columns]


def exposure_for(pixels: Pixels, face: Sighting) -> Array | None:
    """A map (3, 4) of colours that gives a face enough contrast, or None if it has that."""
    colours = colours_at(pixels, face)
    if not 0 < (contrast := contrast_of(colours)) < _LOW_IF_PALE:
        return None
    if contrast >= _LOW and colours.mean() < _PALE:
        return None
    gain = np.array([_SPAN / (contrast + 4 * _LEAST_SPREAD)])
    return np.column_stack([np.eye(3) * gain, _offset(colours.mean(axis=(0, 1)), gain, _ROOM_IN_A_LOOK)])


def is_all_flat(level: Level) -> bool:
    """Whether next to nothing in a picture is well lit."""
    return cv2.countNonZero(mask := _flat(level.image)) > _ALL_FLAT * mask.size


def evened(level: Level, seen: Iterable[Sighting] = ()) -> Level:
    """With more contrast in its flat parts, but for the hair around the well-lit among the faces `seen`."""
    image, flat = level.image, _flat(level.image)
    mask, (across, down, _) = flat.copy(), np.diag(level.to_picture).tolist()
    for each in seen:
        face = Sighting(each.x / across, each.y / down, each.size / across, each.angle, each.score)
        if 2 * np.count_nonzero(within := colours_at(flat, face)) < within.size:
            cv2.circle(mask, (round(face.x), round(face.y)), round(_HEAD * face.size), (0,), cv2.FILLED)
    if min(image.shape[:2]) <= _CELL or not mask.any():
        return level
    cells = np.s_[_CELL // 2 :: _CELL, _CELL // 2 :: _CELL]
    mean, gain = _mean_and_gain(image[cells].astype(np.float32), mask[cells] > 0)
    raised: Array = cv2.resize(cv2.merge([gain] * 3), mask.shape[::-1])
    raised *= image
    raised += cv2.resize(_offset(mean, gain[..., None], _ROOM), mask.shape[::-1])
    image = cv2.copyTo(cv2.convertScaleAbs(np.maximum(raised, 0, out=raised)), mask, image.copy())
    return Level(image, level.to_picture)


def _mean_and_gain(colours: Array, flat: Array) -> tuple[Array, Array]:
    """From each point's flat neighbours of about its own tone: a bright window beside a dark face is none."""
    grey = colours @ _THIRDS
    bands, mean, gain = grey // _BAND, colours.copy(), np.ones_like(grey)
    for band in range(255 // _BAND + 1):
        own = (bands == band).view(np.uint8)
        if not (weight := own & flat).any():
            continue
        share = cv2.blur(weight.astype(np.float32), _WINDOW) + np.float32(1e-6)
        around = cv2.blur(cv2.copyTo(colours, weight), _WINDOW) / share[..., None]
        spread = cv2.blur(np.abs(grey - around @ _THIRDS) * weight, _WINDOW) / share
        own &= share > 1e-3
        cv2.copyTo(around, own, mean)
        cv2.copyTo(np.maximum(_SPREAD / (spread + _LEAST_SPREAD), 1), own, gain)
    return mean, gain


def _flat(image: Pixels) -> Array:
    """Non-zero where there is little contrast and little colour."""
    red, green, blue = cv2.split(image)
    colour = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    grey = cv2.addWeighted(cv2.addWeighted(red, 0.5, blue, 0.5, 0), 2 / 3, green, 1 / 3, 0)
    low = cv2.erode(grey, _CORE)
    span = cv2.dilate(grey, _CORE) - low
    flat = (span < _FLAT) | ((span < _FLAT_IF_PALE) & (low >= _PALE))
    return cv2.dilate((flat & (colour < _COLOUR)).view(np.uint8), _CORE)


def _offset(mean: Array, gain: Array, room: tuple[int, int]) -> Array:
    """What to add after a `gain`, so that a `mean` colour stays, or gets `room` from black and white."""
    grey = (mean @ _THIRDS)[..., None]
    lifted = np.minimum(gain, np.maximum(room[0] / (grey + 0.1), 1))
    lowered = np.minimum(gain, np.maximum(room[1] / (255.1 - grey), 1)) - 1
    return np.asarray(mean * (lifted + lowered - gain) - 255 * lowered)
