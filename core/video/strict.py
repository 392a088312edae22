"""Strict mode: blur everything but the people being altered, since a newcomer may be found late."""

import functools
import math
from collections.abc import Sequence

import cv2
import numpy as np

from guise.core.detection.mediapipe_parts import Graph
from guise.core.detection.mesh import Region
from guise.core.domain.arrays import Array, Pixels

_CELLS = 12  # mean colours along the picture's shorter side: a face a third as tall keeps four
_MASK_SIDE = 256  # pixels along the longer side; the segmenter's own input
# In face heights from the face's centre, x across and y down.
_HEAD_CENTRE, _HEAD_AXES = -0.12, (0.58, 0.78)
_BODY = np.array([(0.35, 0.45), (0.5, 0.72), (1.35, 1.05), (1.6, 2.0), (1.6, 9.0)])
_GRAPH = """
input_stream: "image"
output_stream: "found"
node {
  calculator: "ConstantSidePacketCalculator"
  output_side_packet: "PACKET:landscape"
  options { [mediapipe.ConstantSidePacketCalculatorOptions.ext] { packet { int_value: 1 } } }
}
node {
  calculator: "SelfieSegmentationCpu"
  input_stream: "IMAGE:image"
  input_side_packet: "MODEL_SELECTION:landscape"
  output_stream: "SEGMENTATION_MASK:found"
}
"""


@functools.cache
def _segmenter() -> Graph:
    return Graph(_GRAPH, "selfie_segmentation/selfie_segmentation_landscape.tflite")


def _people_in(pixels: Pixels) -> Array:
    packet = _segmenter()(pixels)
    from mediapipe.python.packet_getter import get_image_frame

    return get_image_frame(packet).numpy_view().copy()


def blur_all_but(pixels: Pixels, meshes: Sequence[Array]) -> Pixels:
    """A copy in which only the heads and bodies that belong to these landmarks (n, 3) are sharp."""
    size = np.array(pixels.shape[1::-1])
    scale = _MASK_SIDE / size.max()
    small = cv2.resize(
        pixels, np.maximum(1, size * scale).astype(int).tolist(), interpolation=cv2.INTER_LINEAR
    )
    cells = np.maximum(1, size * _CELLS // size.min()).tolist()
    means = cv2.resize(small, cells, interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(means, small.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if not meshes:
        return cv2.resize(blurred, size.tolist())
    # The segmenter alone would keep the newcomer too, so it only trims what each known face accounts for.
    anyone = np.clip(_people_in(small) * 3 - 0.6, 0, 1)
    reach, faces = np.zeros_like(anyone), np.zeros_like(anyone)
    for landmarks in meshes:
        points = landmarks * scale
        region, height = Region.around(points), float(np.linalg.norm(points[152] - points[10]))
        centre = np.array([region.x, region.y])
        crown = centre + _HEAD_CENTRE * height * np.array([-math.sin(region.angle), math.cos(region.angle)])
        axes = tuple(2 * height * axis for axis in _HEAD_AXES)
        cv2.ellipse(reach, (crown.tolist(), axes, math.degrees(region.angle)), (1,), -1)
        body = centre + height * np.vstack([_BODY, _BODY[::-1] * (-1, 1)])
        cv2.fillPoly(reach, [body.round().astype(np.int32)], (1,))
        cv2.fillConvexPoly(faces, cv2.convexHull(points[:, :2].round().astype(np.int32)), (1,))
    return _blended(pixels, blurred, cv2.blur(np.maximum(reach * anyone, faces), (3, 3)))


def _blended(pixels: Pixels, small: Pixels, share: Array) -> Pixels:
    """A `share` of the pixels over a `small` picture of its size. In bytes, and with the small one's part
    taken before it is enlarged, this takes half the time of `blendLinear`."""
    size, share = pixels.shape[1::-1], cv2.convertScaleAbs(share, alpha=255)
    result = cv2.resize(cv2.multiply(small, cv2.merge([~share] * 3), scale=1 / 255), size)
    x, y, width, height = cv2.boundingRect(share := cv2.resize(share, size))
    if width:
        area = np.s_[y : y + height, x : x + width]
        sharp = cv2.multiply(pixels[area], cv2.cvtColor(share[area], cv2.COLOR_GRAY2RGB), scale=1 / 255)
        result[area] = cv2.add(result[area], sharp)
    return result
