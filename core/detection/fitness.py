"""Whether a face with a mesh can be altered well, and if not, why."""

import math

import numpy as np

from guise.core.detection.faint import contrast_of
from guise.core.detection.mesh import Region
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine

TOO_SMALL = "too small"
TURNED_AWAY = "turned away"
HIDDEN = "partly hidden"
CUT_OFF = "cut off by the picture's edge"
FAINT = "too dark or washed out"
IN_TRANSPARENCY = "drawn or hidden by the transparency"
ON_SEAM = "on the panorama's seam"
DISTORTED = "stretched out of shape"
WHOLE_BOX = "the box may hold more than one face"
UNCLEAR = "turned away, hidden or unclear"

LEAST_SIZE = 26  # pixels from forehead to chin; the least that the renderer draws well
_MOST_YAW = 40  # degrees by the mesh, which reads low; further, the nose crosses the far cheek's outline
_MOST_PITCH = 40  # degrees
_MOST_OUTSIDE = 0.2  # share of the landmarks
LEAST_CONTRAST = 24  # levels across a face; in fewer, neither the mesh nor the recogniser can be trusted
_MOST_UNLIKE = 0.3  # see `_unlike_skin`
_BROW = (8, 9, 151, 108, 337, 168)  # mesh points on the skin above the nose
_MASKED = (4, 5, 45, 275, 50, 280, 205, 425, 36, 266)  # and on nose and cheeks, above any beard
_DARK = 16.0  # levels added before the logarithm, so that noise in dark pixels does not count
_DARKER_WEIGHT = 0.25  # skin varies far more in lightness than in colour
_COLOURLESS = 0.1  # log units between the strongest and the weakest of red, green and blue
_PATCH = 48  # pixels; side of the thumbnail in which colours are read


def axes_of(landmarks: Array) -> Array:
    """Unit vectors (2, 3) across the face and down it."""
    across = landmarks[[263, 454, 361]].sum(axis=0) - landmarks[[33, 234, 132]].sum(axis=0)
    return np.array([axis / np.linalg.norm(axis) for axis in (across, landmarks[152] - landmarks[10])])


def pose_of(landmarks: Array) -> tuple[float, float]:
    """Yaw and pitch in degrees, each 0 for a face that looks at the camera, whatever its tilt."""
    yaw, pitch = (math.degrees(math.asin(axis[2])) for axis in axes_of(landmarks))
    return yaw, pitch


def problem_of(pixels: Pixels, landmarks: Array, *, slack: float = 0.0) -> str | None:
    """Why this face must be covered instead of altered, or None.

    `slack` widens every limit by that share, or narrows it if negative, so that a face near a limit need not
    flicker between the two in a video.
    """
    give = 1 + slack
    yaw, pitch = pose_of(landmarks)
    outside = ((landmarks[:, :2] < 0) | (landmarks[:, :2] > pixels.shape[1::-1])).any(axis=1).mean()
    if np.linalg.norm(landmarks[152] - landmarks[10]) * give < LEAST_SIZE:
        return TOO_SMALL
    if abs(yaw) > _MOST_YAW * give or abs(pitch) > _MOST_PITCH * give:
        return TURNED_AWAY
    if outside > _MOST_OUTSIDE * give:
        return CUT_OFF
    region = Region.around(landmarks)
    step, corner = region.side / _PATCH, np.array([region.x, region.y]) - region.side / 2
    patch = sample_affine(pixels, np.column_stack([np.eye(2) * step, corner]), (_PATCH, _PATCH))
    x, y = np.clip(np.rint((landmarks[:, :2] - corner) / step), 0, _PATCH - 1).astype(int).T
    colours = patch[y, x]
    if contrast_of(colours) * give < LEAST_CONTRAST:
        return FAINT
    if _unlike_skin(colours) > _MOST_UNLIKE * give:
        return HIDDEN
    return None


def _unlike_skin(at_landmarks: Array) -> float:
    """How far the colour of nose and cheeks is from the nearest on the brow, in log units: a mask's sign.

    Comparing the face with itself leaves skin tone and the light's colour out of it, and taking the nearest
    leaves out a fringe or a cap's shadow.
    """
    colours = np.log(at_landmarks[[*_BROW, *_MASKED]] + _DARK)
    below = np.median(colours[len(_BROW) :], axis=0)
    red, green, blue = (colours[: len(_BROW)] - below).T
    darker = np.maximum(green, 0) * _DARKER_WEIGHT  # a brow in shadow is common; cheeks in shadow are not
    distance = float(np.sqrt((red - green) ** 2 + (green - blue) ** 2 + darker**2).min())
    # A white or grey mask is not far from pale skin, but skin in a colour photo is seldom colourless.
    return distance * (3 if np.ptp(below) < _COLOURLESS else 1)
