import numpy as np
import pytest

from guise.core.detection.head_crop import HeadCrop

CROP = HeadCrop(side=101, width=1, drop=0.5)


def mesh(left_eye, right_eye, mouth):
    points = np.zeros((478, 2))
    points[[33, 133]], points[[362, 263]], points[[61, 291]] = left_eye, right_eye, mouth
    return points


def test_a_level_face_is_centred_and_four_eye_distances_wide():
    matrix = CROP.to_picture(mesh((100, 100), (201, 100), (150.5, 200)))
    np.testing.assert_allclose(matrix, [[4, 0, -49.5], [0, 4, -50]], atol=1e-9)


def test_a_turned_head_keeps_its_size():
    sizes = [CROP.to_picture(mesh((-half, 0), (half, 0), (0, 100)))[0, 0] for half in (45, 20, 0)]
    assert sizes == pytest.approx([360 / 101] * 3)


@pytest.mark.parametrize("seed", range(5))
def test_the_crop_follows_a_turned_scaled_and_moved_picture(seed):
    a, b, x, y = np.random.default_rng(seed).normal(0, 3, 4)
    moved, points = np.array([[a, -b, x], [b, a, y]]), mesh((10, 12), (31, 9), (22, 30))
    expected = moved @ np.vstack([CROP.to_picture(points), (0, 0, 1)])
    np.testing.assert_allclose(CROP.to_picture(points @ moved[:, :2].T + (x, y)), expected, atol=1e-9)
