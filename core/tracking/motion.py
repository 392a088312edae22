"""What two frames say about motion, without knowing what a face is: flow, likeness and cuts."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, share_inside
from guise.core.geometry.sampling import sample_affine

_FACE, _WINDOW = 56, 144  # pixels: a box's longer side, and its surroundings, at the size where flow is taken
_GRID = np.stack(np.meshgrid(*[np.linspace(-0.36, 0.36, 6)] * 2), axis=-1).reshape(-1, 2)  # in box sides
_ROUND_TRIP = 1.0  # window pixels that a point, followed there and back, may miss its start by
_QUORUM = 10  # points of the grid that must agree on a motion
_MAX_ZOOM = 1.2  # from one frame to the next
_OVERLAP = 0.3  # of either box
_THUMBNAIL = 20  # pixels a side
_LEAP, _LEAPT = 14, 0.8  # pixels of a thumbnail that are searched, and the likeness that it must keep
COMPARABLE = 0.3  # of a face at the picture's edge must show in both frames: an eye and half the mouth
_FLAT = 3.0  # grey levels of spread below which a picture has no pattern to compare
_OUTLINE_WIDTH = 160  # pixels
_MOST_PAN = 0.35  # of the picture, from one frame to the next


def centre_of(box: Box) -> Array:
    return np.array([box[0] + box[2] / 2, box[1] + box[3] / 2])


def shift(by: Array) -> Array:
    """The motion (2, 3) that only moves."""
    return np.column_stack([np.eye(2), by])


def move_box(box: Box, motion: Array) -> Box:
    zoom = float(np.hypot(*motion[:, 0]))
    x, y = motion @ (*centre_of(box), 1)
    return (float(x - box[2] * zoom / 2), float(y - box[3] * zoom / 2), box[2] * zoom, box[3] * zoom)


def move_landmarks(landmarks: Array, motion: Array) -> Array:
    flat = landmarks[:, :2] @ motion[:, :2].T + motion[:, 2]
    return np.column_stack([flat, landmarks[:, 2] * np.hypot(*motion[:, 0])])


def grow(box: Box, margin: float) -> Box:
    """The box with a share of itself added on each side."""
    x, y, width, height = box
    return (x - margin * width, y - margin * height, width * (1 + 2 * margin), height * (1 + 2 * margin))


def enclose(first: Box, second: Box) -> Box:
    """The least box around both."""
    left, top = min(first[0], second[0]), min(first[1], second[1])
    right = max(first[0] + first[2], second[0] + second[2])
    return (left, top, right - left, max(first[1] + first[3], second[1] + second[3]) - top)


def collide(one: Box, other: Box) -> bool:
    """Whether two faces' boxes share so much that neither face can be redrawn cleanly."""
    return max(share_inside(one, other), share_inside(other, one)) > _OVERLAP


def _grey_crop(pixels: Pixels, centre: Array, step: float, side: int) -> Array:
    to_picture = np.column_stack([np.eye(2) * step, centre - step * (side - 1) / 2])
    return cv2.cvtColor(sample_affine(pixels, to_picture, (side, side)), cv2.COLOR_RGB2GRAY)


def flow(before: Pixels, after: Pixels, box: Box, guess: Array) -> Array | None:
    """The similarity (2, 3) by which the content of `box` moved, or None where it cannot be followed.

    `guess` (2,) is the shift to expect, in pixels.
    """
    step, centre, middle = max(box[2:]) / _FACE, centre_of(box), (_WINDOW - 1) / 2
    old, new = _grey_crop(before, centre, step, _WINDOW), _grey_crop(after, centre + guess, step, _WINDOW)
    start = (middle + _GRID * box[2:] / step).astype(np.float32)
    end, found, _ = cv2.calcOpticalFlowPyrLK(old, new, start, start.copy(), winSize=(13, 13), maxLevel=2)
    back, returned, _ = cv2.calcOpticalFlowPyrLK(new, old, end, end.copy(), winSize=(13, 13), maxLevel=2)
    good = np.logical_and(found, returned).ravel() & (np.linalg.norm(back - start, axis=1) < _ROUND_TRIP)
    if good.sum() < _QUORUM:
        return None
    source, target = (start[good] - middle) * step + centre, (end[good] - middle) * step + centre + guess
    motion, agreeing = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=step)
    if motion is None or agreeing.sum() < _QUORUM or not 1 / _MAX_ZOOM < np.hypot(*motion[:, 0]) < _MAX_ZOOM:
        return None
    return motion


def leap(before: Pixels, after: Pixels, box: Box) -> Array | None:
    """The shift (2,) to where the content of `box` shows again, within about half its size, or None.

    Only what the picture has of it in both frames is compared.
    """
    step, old = sum(box[2:]) / 2 / _THUMBNAIL, thumbnail(before, box)
    search = centre_of(box), step, _THUMBNAIL + 2 * _LEAP
    new, inside = (sliding_window_view(each(after, *search), old.shape) for each in (_grey_crop, _in_picture))
    both = inside & in_picture(before, box)
    weights = both / both.sum(axis=(2, 3), keepdims=True).clip(1)
    one, other = ((each - np.sum(each * weights, axis=(2, 3), keepdims=True)) * both for each in (old, new))
    shared, *own = (np.sum(each, axis=(2, 3)) for each in (one * other, one**2, other**2))
    alike = shared / np.sqrt(own[0] * own[1] + 1) * (both.mean(axis=(2, 3)) >= COMPARABLE)
    _, best, _, where = cv2.minMaxLoc(alike)
    return np.subtract(where, _LEAP) * step if best >= _LEAPT else None


def thumbnail(pixels: Pixels, box: Box) -> Array:
    """A box's content, tiny and grey, for `likeness`."""
    return _grey_crop(pixels, centre_of(box), sum(box[2:]) / 2 / _THUMBNAIL, _THUMBNAIL)


def in_picture(pixels: Pixels, box: Box) -> Array:
    """Which spots of a box's `thumbnail` the picture has. The others only repeat its edge."""
    return _in_picture(pixels, centre_of(box), sum(box[2:]) / 2 / _THUMBNAIL, _THUMBNAIL)


def _in_picture(pixels: Pixels, centre: Array, step: float, side: int) -> Array:
    x, y = centre[:, None] + (np.arange(side) - (side - 1) / 2) * step
    return np.outer((y >= 0) & (y < len(pixels)), (x >= 0) & (x < pixels.shape[1]))


def outline(pixels: Pixels) -> Array:
    """The whole picture, small and grey, for finding cuts and change."""
    height, width = pixels.shape[:2]
    scale = min(_OUTLINE_WIDTH / max(width, height), 1)
    across, down = max(1, round(width * scale)), max(1, round(height * scale))
    sampled = cv2.resize(pixels, (across * 4, down * 4), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY), (across, down), interpolation=cv2.INTER_AREA)


def panned(before: Array, after: Array) -> tuple[Array, float]:
    """The shift (2,) that best lays one outline on the next, and their likeness once shifted."""
    size = np.array(after.shape[::-1])
    if size.min() < _THUMBNAIL:
        return np.zeros(2), 0.0
    window = cv2.createHanningWindow(size.tolist(), cv2.CV_32F)
    old, new = (each.astype(np.float32) - np.float32(each.mean()) for each in (before, after))
    by = np.array(cv2.phaseCorrelate(old, new, window)[0])
    if not (np.abs(by) < _MOST_PAN * size).all():
        return np.zeros(2), 0.0
    (left, top), (right, bottom) = (
        np.maximum(by, 0).round().astype(int),
        (size + np.minimum(by, 0)).astype(int),
    )
    moved = cv2.warpAffine(before, shift(by), size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return by, likeness(*(cv2.pyrDown(each[top:bottom, left:right]) for each in (moved, after)))


def likeness(first: Array, second: Array) -> float:
    """The correlation of two grey pictures, which a flash or a fade leaves near 1."""
    one, other = (picture.astype(np.float32).ravel() - cv2.mean(picture)[0] for picture in (first, second))
    floor = _FLAT**2 * one.size
    return float((one @ other + floor) / np.sqrt((one @ one + floor) * (other @ other + floor)))
