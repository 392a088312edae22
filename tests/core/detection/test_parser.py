import cv2
import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.detection.parser import FaceParser, Parsing, Part
from guise.core.protect.pipeline import analyse
from tests.loaded import MODELS

NOSE, CHEEKS, LIP, CHIN, FOREHEAD, PUPILS = 4, [50, 280], 14, 152, 10, [468, 473]


@pytest.fixture(scope="module")
def parser():
    return FaceParser()


@pytest.fixture(scope="module")
def mesh(portrait):
    return find_faces(portrait)[0].landmarks[:, :2]


def share_at(parser, pixels, mesh, points, *parts):
    x, y = np.atleast_2d(points).round().astype(int).T
    return parser.parse(pixels, mesh).in_picture(*parts, size=pixels.shape[1::-1])[y, x]


def test_face_hair_and_background_are_told_apart(parser, portrait, mesh):
    up = mesh[FOREHEAD] - mesh[CHIN]
    assert share_at(parser, portrait, mesh, mesh[[NOSE, LIP, *CHEEKS, *PUPILS]], Part.FACE).min() > 0.9
    assert share_at(parser, portrait, mesh, mesh[FOREHEAD] + 0.3 * up, Part.HAIR) > 0.8
    assert share_at(parser, portrait, mesh, mesh[NOSE] + (75, 10), Part.OTHER) > 0.8
    np.testing.assert_allclose(parser.parse(portrait, mesh).shares.sum(axis=0), 1, atol=1e-5)


def test_a_cap_and_clear_spectacles_are_found(parser, portrait2):
    mesh = find_faces(portrait2)[0].landmarks[:, :2]
    cap = mesh[FOREHEAD] + 0.25 * (mesh[FOREHEAD] - mesh[CHIN])
    assert share_at(parser, portrait2, mesh, cap, Part.HAT) > 0.5
    assert share_at(parser, portrait2, mesh, mesh[PUPILS], Part.LENS).min() > 0.5


def test_a_thing_before_the_mouth_is_in_front(parser, portrait, mesh):
    pixels, centre = portrait.copy(), mesh[LIP].astype(int)
    cv2.line(pixels, centre, centre + np.array([40, 120]), (30, 30, 35), 14)
    cv2.circle(pixels, centre, 18, (40, 60, 160), -1)
    assert share_at(parser, pixels, mesh, mesh[LIP], Part.OCCLUDER) > 0.8
    assert share_at(parser, pixels, mesh, mesh[CHEEKS], Part.FACE).min() > 0.9


CHANGES = {
    "hard shadow": lambda p, mesh: p * np.where(np.arange(p.shape[1]) < mesh[NOSE, 0], 0.3, 1)[:, None],
    "dark": lambda p, mesh: 255 * (p / 255) ** 1.6 * 0.4,
    "grey": lambda p, mesh: p.mean(axis=2, keepdims=True).repeat(3, axis=2),
    "blurred": lambda p, mesh: cv2.GaussianBlur(p, (0, 0), 3),
}


@pytest.mark.parametrize("change", CHANGES)
def test_poor_light_leaves_none_of_the_features_unpainted(portrait, mesh, change):
    pixels, model = CHANGES[change](portrait, mesh).astype(np.uint8), MODELS.face_model
    visible = analyse(pixels, find_faces(portrait)[0], MODELS).fit.sample.masks.visible
    assert visible[model.basis.zones.features > 0.9].min() > 0.99


def test_a_face_on_its_side_is_parsed_upright(parser, portrait, mesh):
    turned = np.column_stack([mesh[:, 1], portrait.shape[1] - 1 - mesh[:, 0]])
    shares = parser.parse(np.ascontiguousarray(np.rot90(portrait)), turned).shares
    assert np.abs(shares - parser.parse(portrait, mesh).shares).mean() < 0.002


def test_a_window_of_the_picture_gets_its_own_piece():
    shares = np.zeros((len(Part), 4, 4), np.float32)
    shares[Part.HAIR, 1, 2] = 1
    parsing = Parsing(shares, np.array([[1.0, 0, 10], [0, 1, 20]]))
    assert np.argwhere(parsing.in_picture(Part.HAIR, size=(9, 6), origin=(5, 19))).tolist() == [[2, 7]]
