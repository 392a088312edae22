import numpy as np
import pytest

from guise.core.geometry.alignment import Alignment
from guise.core.geometry.sampling import fetch
from guise.core.geometry.spline import grid
from guise.core.render.painting import _foreshortened
from tests.loaded import MODELS


def turned_by(yaw):
    reference = MODELS.face_model.basis.reference
    cos, sin = np.cos(yaw), np.sin(yaw)
    deep = (reference.shape - reference.shape.mean(axis=0)) * (1, 1, 1.4)
    return Alignment.of(reference, deep @ [[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]] + 200)


def test_nothing_beyond_a_turned_heads_far_cheek_is_taken_for_that_cheek():
    reference, alignment = MODELS.face_model.basis.reference, turned_by(0.8)
    points = grid(-15, 60, 225, 160, (40, 60)).reshape(40, 60, 2).astype(np.float32)
    on_canvas, mesh = alignment.to_canvas(points), alignment.head.remove(alignment.landmarks[:, :2])
    x, y = np.clip(on_canvas, 0, (191, 255)).astype(int).transpose(2, 0, 1)
    away = np.linalg.norm(points[:, :, None] - mesh, axis=3).min(axis=2)
    ghost, valid = (
        (reference.outside[y, x] < 6) & (away > 16),
        alignment.unfolded(points, on_canvas, alignment),
    )
    assert ghost.any() and valid[ghost].mean() < 0.02
    assert np.median(valid[away < 3]) == 1


@pytest.mark.parametrize("yaw", [-0.5, 0.5])
def test_the_far_side_of_a_turned_nose_leaves_no_thin_line(yaw):
    basis, alignment = MODELS.face_model.basis, turned_by(yaw)
    nose = alignment.to_canvas(grid(40, 120, 112, 20, (20, 224)).reshape(20, 224, 2).astype(np.float32))

    def sharpest_line(texture):
        return np.abs(np.diff(fetch(texture, nose)[..., 0], 2)).max(axis=1).mean()

    assert sharpest_line(_foreshortened(basis.typical, alignment, basis.zones)) < 0.5 * sharpest_line(
        basis.typical
    )


def test_a_face_that_looks_ahead_loses_no_detail():
    basis = MODELS.face_model.basis
    assert np.allclose(_foreshortened(basis.typical, turned_by(0), basis.zones), basis.typical, atol=1e-3)
