import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator, griddata
from scipy.spatial.transform import Rotation

from guise.core.geometry import expression
from guise.core.geometry.lighting import _depth_at
from guise.core.geometry.pose import Pose
from guise.core.geometry.spline import Spline
from guise.core.geometry.topology import CONTROLS
from tests.loaded import MODELS


@pytest.fixture(params=range(4))
def random(request):
    return np.random.default_rng(request.param)


def test_the_spline_agrees_with_scipys(random):
    controls, values, points = (random.uniform(0, 300, (count, 2)) for count in (20, 20, 50))
    wanted = RBFInterpolator(controls, values, kernel="thin_plate_spline")(points)
    np.testing.assert_allclose(Spline(controls, points, smoothing=0)(values), wanted, atol=0.1)


def test_the_spline_carries_an_affine_map_exactly(random):
    controls, points, matrix = (
        random.uniform(0, 300, (20, 2)),
        random.uniform(0, 300, (50, 2)),
        random.normal(size=(2, 2)),
    )
    np.testing.assert_allclose(
        Spline(controls, points)(controls @ matrix + 7), points @ matrix + 7, atol=1e-2
    )


def test_points_that_coincide_do_not_fold_the_spline(random):
    controls = random.uniform(0, 300, (20, 2))
    controls[1] = controls[0]
    moves = np.zeros((20, 2))
    moves[1] = 4
    assert np.abs(Spline(controls, random.uniform(0, 300, (200, 2)))(moves)).max() < 10


def test_a_pose_is_found_and_removed(random):
    shape, rotation = random.normal(size=(30, 3)), Rotation.random(random_state=random).as_matrix()
    placed = 3.5 * shape @ rotation.T + [10, -4, 2]
    pose = Pose.between(shape, placed)
    assert pose.scale == pytest.approx(3.5)
    np.testing.assert_allclose(pose.rotation, rotation, atol=1e-9)
    np.testing.assert_allclose(pose.remove(placed), shape, atol=1e-9)


def test_no_change_of_shape_parts_the_lips_or_opens_a_blink(random):
    shape, place = MODELS.face_model.basis.reference.shape[CONTROLS], CONTROLS.tolist().index
    shape[place(145)] = shape[place(159)]
    change = expression.respect(shape, random.normal(0, 3, shape.shape))
    for lower, upper in ((14, 13), (145, 159)):
        np.testing.assert_allclose(change[place(lower)], change[place(upper)], atol=1e-6)


def test_depth_is_interpolated_as_scipy_does_it():
    surface, points = (
        MODELS.face_model.basis.reference.shape[:468],
        np.random.default_rng(0).uniform(0, 200, (500, 2)),
    )
    linear, nearest = (griddata(surface[:, :2], surface[:, 2], points, how) for how in ("linear", "nearest"))
    assert _depth_at(points, surface) == pytest.approx(np.where(np.isnan(linear), nearest, linear), abs=1e-4)
