import numpy as np
from scipy.ndimage import median_filter

from core.render.spectacles import column_medians


def test_column_medians_agree_with_scipys():
    pixels = np.random.default_rng(0).integers(0, 256, (40, 9, 3), np.uint8)
    assert (column_medians(pixels, 7) == median_filter(pixels, (7, 1, 1))[3:-3]).all()
