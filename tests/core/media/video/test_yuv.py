import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Interpolation

from guise.core.media.colour import yuv

EXACT = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.POINT


def blocks(seed):
    """Random colours, each over 2 x 2 pixels, in rows that need padding."""
    colours = np.random.default_rng(seed).integers(0, 256, (19, 25, 3), np.uint8)
    return cv2.resize(colours, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)


@pytest.mark.parametrize("matrix", [1, 2, 5, 6])
@pytest.mark.parametrize("levels", [ColorRange.UNSPECIFIED, ColorRange.MPEG, ColorRange.JPEG])
def test_colours_are_those_of_swscale(matrix, levels):
    frame = yuv.from_rgb(blocks(matrix), matrix)
    frame.color_range = levels
    green, blue, red = yuv.planes_of(frame.reformat(format="gbrp", interpolation=EXACT))
    assert cv2.absdiff(yuv.to_rgb(frame), cv2.merge([red, green, blue])).max() <= 1


@pytest.mark.parametrize("matrix", [1, 6])
def test_a_picture_comes_back_and_greys_stay_neutral(matrix):
    assert cv2.absdiff(yuv.to_rgb(yuv.from_rgb(blocks(0), matrix)), blocks(0)).max() <= 2
    greys = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (2, 256, 3)).copy()
    back = yuv.to_rgb(yuv.from_rgb(greys, matrix))
    assert np.ptp(back, axis=2).max() == 0 and abs(back.mean() - greys.mean()) < 0.2


def test_other_layouts_are_left_to_swscale():
    assert yuv.handles("yuv420p", 1, (64, 48))
    for unusual in (("yuv420p10le", 1, (64, 48)), ("yuv420p", 8, (64, 48)), ("yuv420p", 1, (63, 48))):
        assert not yuv.handles(*unusual)
