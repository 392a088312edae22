from dataclasses import replace

import cv2
import numpy as np
import pytest
import skimage.data

from guise.core.detection import fitness, search
from guise.core.detection.detect import (
    face_at,
    face_from_mesh,
    face_in_box,
    find_faces,
    sight_faces,
)
from guise.core.detection.sighting import Sighting
from guise.core.domain.errors import ModelError, UsageError
from guise.core.media.photo.photo import read_photo

NOSE = np.array([224.0, 127.0])  # in the astronaut's portrait
HEAD = np.s_[20:230, 130:320]
MASK = [234, 116, 197, 345, 454, 361, 397, 378, 152, 149, 172, 132]


def built_in(pixels):
    return find_faces(pixels, detector="built-in")


def at(faces, point):
    found = [f for f in faces if 0 < point[0] - f.box[0] < f.box[2] and 0 < point[1] - f.box[1] < f.box[3]]
    assert len(found) == 1, faces
    return found[0]


def paste_head(canvas, portrait, left, top, scale, turns=0):
    """Returns the centre of the pasted head, which is on its nose."""
    head = cv2.resize(portrait[HEAD], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    head = np.rot90(head, turns)
    canvas[top : top + head.shape[0], left : left + head.shape[1]] = head
    return left + head.shape[1] / 2, top + head.shape[0] / 2


@pytest.fixture(scope="module")
def face(portrait):
    return at(built_in(portrait), NOSE)


@pytest.mark.parametrize("apart", [55, 60])
def test_a_face_half_behind_another_is_found(portrait, portrait2, apart):
    canvas = cv2.resize(portrait2, None, fx=0.45, fy=0.45, interpolation=cv2.INTER_AREA)
    behind, front = np.array([119, 100]), np.array([119 - apart, 112])
    shifted = cv2.warpAffine(portrait, np.column_stack([np.eye(2), front - NOSE]), canvas.shape[1::-1])
    head = cv2.ellipse(
        np.zeros(canvas.shape[:2], np.uint8), ((front - (0, 10)).tolist(), (100, 140), 0), 1, -1
    )
    canvas[head > 0] = shifted[head > 0]
    faces = built_in(canvas)
    assert at(faces, (*behind, 15, 0)) is not at(faces, front - (15, 0))


@pytest.mark.parametrize("turns", [0, 2])
@pytest.mark.parametrize("side", [np.s_[:, :228], np.s_[:, 220:]])
def test_a_face_that_the_picture_s_edge_cuts_in_half_is_found(portrait, side, turns):
    assert built_in(np.rot90(portrait[20:230][side], turns).copy())


def test_a_portrait_gives_one_clear_face(portrait, portrait2):
    for pixels in (portrait, portrait2):
        (found,) = built_in(pixels)
        assert (found.problem, found.doubtful, found.landmarks.shape) == (None, False, (478, 3))


@pytest.mark.parametrize("degrees", [30, 45, 90, 135, 180, 225, 270, 315])
def test_a_face_at_any_tilt_gets_its_mesh_the_right_way_up(portrait, face, degrees):
    turn = cv2.getRotationMatrix2D((256, 256), degrees, 1)
    found = at(built_in(cv2.warpAffine(portrait, turn, (512, 512))), turn @ (*NOSE, 1))
    assert found.problem is None
    assert np.abs(found.keypoints - (face.keypoints @ turn[:, :2].T + turn[:, 2])).max() < 5


def test_small_faces_in_a_large_picture_even_on_the_seams_of_tiles(portrait):
    canvas = np.full((1500, 2000, 3), 120, np.uint8)
    places = [(0, 0), (345, 345), (860, 700), (1000, 720), (1925, 1418), (1500, 900)]
    noses = [paste_head(canvas, portrait, left, top, 0.36) for left, top in places]
    faces = built_in(canvas)
    assert len(faces) == len(places)
    assert all(25 < at(faces, nose).box[2] < 50 for nose in noses)
    assert [each.box[0] for each in faces] == sorted(each.box[0] for each in faces)


def test_turned_faces_among_upright_ones(portrait):
    canvas = np.full((700, 1000, 3), 120, np.uint8)
    noses = [paste_head(canvas, portrait, 40 + 190 * n, 100 * n, 0.6, n % 4) for n in range(5)]
    faces = built_in(canvas)
    assert [at(faces, nose).problem for nose in noses] == [None] * 5


@pytest.mark.parametrize("turns", [1, 2])
def test_a_small_face_in_a_picture_that_lies_turned(portrait, turns):
    canvas = np.full((700, 1000, 3), 120, np.uint8)
    nose = paste_head(canvas, portrait, 600, 200, 0.36, turns)
    assert at(built_in(canvas), nose).box[2] < 60


@pytest.mark.parametrize("side", [120, 1800])
def test_a_face_that_fills_the_frame(portrait, side):
    (found,) = built_in(cv2.resize(portrait[72:176, 174:278], (side, side), interpolation=cv2.INTER_CUBIC))
    assert found.problem is None and found.box[3] > 0.85 * side


@pytest.mark.parametrize("colour", [(150, 195, 225), (25, 25, 28), (235, 235, 235)])
def test_a_masked_face_is_found_and_marked_for_covering(portrait, face, colour):
    masked = cv2.fillPoly(portrait.copy(), [face.landmarks[MASK, :2].astype(np.int32)], colour)
    assert at(built_in(masked), NOSE).problem in (fitness.HIDDEN, fitness.UNCLEAR)


def test_a_grey_photo_is_not_taken_for_a_mask(portrait):
    grey = np.repeat(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)[..., None], 3, axis=2)
    assert at(built_in(grey), NOSE).problem is None


def test_each_problem_is_named(portrait, face):
    centre = face.landmarks.mean(axis=0)
    cos, sin = np.cos(np.radians(55)), np.sin(np.radians(55))
    turned = (face.landmarks - centre) @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) + centre
    assert face_from_mesh(portrait, turned, 1).problem == fitness.TURNED_AWAY
    assert face_from_mesh(portrait, turned, 1, slack=1).problem != fitness.TURNED_AWAY
    assert face_from_mesh(portrait[:, :230], face.landmarks, 1).problem == fitness.CUT_OFF
    small = cv2.resize(portrait, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    assert at(built_in(small), NOSE * 0.2).problem == fitness.TOO_SMALL


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (300, 400)])
def test_nothing_is_found_where_there_is_nothing(shape):
    assert built_in(np.random.default_rng(0).integers(90, 140, (*shape, 3), np.uint8)) == []


def test_a_drawn_box_gives_the_face_in_it_either_way_up(portrait, face):
    assert np.abs(face_in_box(portrait, (160, 50, 140, 150)).keypoints - face.keypoints).max() < 3
    flipped = face_in_box(portrait[::-1, ::-1].copy(), (212, 312, 140, 150))
    assert np.abs(511 - flipped.keypoints - face.keypoints).max() < 3


@pytest.mark.parametrize("box", [(20, 300, 90, 110), (500, 500, 40, 40), (5, 5, 0, 0)])
def test_a_drawn_box_without_a_clear_face_is_covered_whole(portrait, box):
    found = face_in_box(portrait, box)
    assert found.problem and found.box == box


def test_a_box_drawn_around_two_faces_leaves_neither_showing(portrait):
    canvas = np.hstack([portrait[HEAD], portrait[HEAD]])
    assert face_in_box(canvas, (20, 20, 340, 170)).problem


def test_a_detector_that_is_not_there_is_refused(portrait, tmp_path, monkeypatch):
    monkeypatch.setenv("GUISE_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match="models get yunet"):
        find_faces(portrait, detector="yunet")
    with pytest.raises(UsageError):
        find_faces(portrait, detector="best")


@pytest.mark.parametrize("turns", range(4))
def test_yunet_places_faces_in_any_tile_level_and_turn(portrait, face, shared_data, turns):
    from guise.core.detection import yunet

    canvas = np.full((560, 1800, 3), 120, np.uint8)
    canvas[30:542, 1280:1792] = np.rot90(portrait, -turns)
    turn = cv2.getRotationMatrix2D((255.5, 255.5), -90 * turns, 1)
    best = yunet.survey(canvas, shared_data / "test-models/face_detection_yunet_2023mar.onnx", turns)[0]
    assert best.quarter_turns == turns
    assert np.abs(best.keypoints - (face.keypoints @ turn[:, :2].T + turn[:, 2] + (1280, 30))).max() < 9


def test_with_yunet_tiny_faces_are_found_and_turned_ones_stay_the_right_way_up(
    portrait, shared_data, monkeypatch
):
    monkeypatch.setenv("GUISE_MODELS", str(shared_data / "test-models"))
    canvas = np.full((500, 700, 3), 120, np.uint8)
    small, upside_down = (
        paste_head(canvas, portrait, 60, 60, 0.2),
        paste_head(canvas, portrait, 300, 9, 1, 2),
    )
    paste_head(canvas, portrait, 100, 250, 1)
    faces = find_faces(canvas)
    assert at(faces, small).problem == fitness.TOO_SMALL
    eye, _, _, mouth, _ = at(faces, upside_down).keypoints
    assert eye[1] > mouth[1]


@pytest.mark.parametrize("box", [(335, 55, 100, 115), (330, 40, 120, 150), (300, 10, 170, 200)])
def test_a_box_may_be_drawn_loosely(portrait, portrait2, box):
    canvas = np.hstack([portrait[:256, 96:352], cv2.resize(portrait2[:512], (256, 256))])
    assert face_in_box(canvas, box).problem is None


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_face_that_was_sighted_the_wrong_way_up_is_never_altered_that_way(portrait, face, turns):
    (seen,) = sight_faces(portrait, detector="built-in")
    found = face_at(portrait, replace(seen, angle=turns * np.pi / 2, profile=None))
    assert found.problem or np.abs(found.keypoints - face.keypoints).max() < 3


def test_a_doubtful_face_is_listed_and_covered(portrait):
    (seen,) = sight_faces(portrait, detector="built-in")
    found = face_at(portrait, replace(seen, score=0.6))
    assert (found.doubtful, found.problem) == (True, fitness.UNCLEAR)


@pytest.mark.parametrize("width", [24, 36])
def test_every_face_of_a_packed_page_is_found_once(portrait, portrait2, width):
    heads = portrait[50:200, 165:285], portrait2[90:370, 150:374]
    wide, tall = round(1.3 * width), round(1.62 * width)
    cells = [cv2.resize(head, (wide, tall), interpolation=cv2.INTER_AREA) for head in heads]
    faces = built_in(np.tile(np.vstack([np.hstack(cells), np.hstack(cells)[:, ::-1]]), (3, 3, 1)))
    assert len(faces) == 36
    assert all(at(faces, ((x + 0.5) * wide, (y + 0.5) * tall)) for x, y in np.ndindex(6, 6))


def test_an_animal_is_no_face_whoever_sighted_it():
    cat = skimage.data.chelsea()
    assert built_in(cat) == []
    assert face_at(cat, Sighting(245, 165, 260, 0.1, 0.95)) is None


def test_a_dog_beside_a_person_is_left_alone(shared_data):
    (face,) = built_in(read_photo(shared_data.parent / "faults/dog-beside-person.jpg").pixels)
    assert face.problem is None


def test_a_clear_face_of_24_pixels_may_be_altered(portrait):
    small = cv2.resize(portrait, None, fx=0.27, fy=0.27, interpolation=cv2.INTER_AREA)
    found = at(built_in(np.pad(small, ((0, 200), (0, 200), (0, 0)))), NOSE * 0.27)
    assert found.problem is None and found.box[2] < 27


def test_a_face_that_is_only_faintly_upside_down_gets_no_new_face(portrait, monkeypatch):
    """A dark mask passes for hair, and the eyes look the same either way up."""
    turned, look = np.rot90(portrait, 2).copy(), search.look
    assert at(built_in(turned), 511 - NOSE).problem is None

    def faintly(*arguments, **options):
        return [
            [replace(each, score=0.75 * each.score) for each in view] for view in look(*arguments, **options)
        ]

    monkeypatch.setattr(search, "look", faintly)
    assert at(built_in(turned), 511 - NOSE).problem == fitness.UNCLEAR


def test_a_face_whose_way_up_is_disputed_gets_no_new_face(portrait, monkeypatch):
    turned = np.rot90(portrait, 2).copy()
    (seen,) = sight_faces(turned, detector="built-in")
    assert seen.score >= search.CLEAR

    def only_upright(pixels, regions, **options):
        return [[replace(seen, angle=0.0, score=0.8)] if abs(each.angle) < 0.1 else [] for each in regions]

    monkeypatch.setattr(search, "look", only_upright)
    assert search.FACE <= search.Detector().weigh(turned, seen, evidence=5).score < search.CLEAR


def test_a_masked_face_that_was_sighted_upside_down_is_covered(portrait, face):
    masked = cv2.fillPoly(portrait.copy(), [face.landmarks[MASK, :2].astype(np.int32)], (235, 235, 235))
    (seen,) = sight_faces(portrait, detector="built-in")
    assert face_at(masked, replace(seen, angle=np.pi, profile=None)).problem


@pytest.mark.parametrize(("closer", "problem"), [(0.7, None), (0.3, fitness.UNCLEAR)])
def test_a_closer_look_decides_for_a_face_that_a_coarse_one_only_glimpses(
    portrait, monkeypatch, closer, problem
):
    (seen,) = sight_faces(portrait, detector="built-in")

    def glimpse(pixels, regions, *, grid, exposure):
        return [[replace(seen, score=closer if grid == 1 else 0.3)]]

    monkeypatch.setattr(search, "look", glimpse)
    assert at(built_in(portrait), NOSE).problem == problem


def test_the_cheek_of_a_profile_that_touches_another_face_is_covered(shared_data):
    faces = built_in(read_photo(shared_data / "wider/19_Couple_Couple_19_873.jpg").pixels)
    assert at(faces, (660, 400)).problem


def test_a_face_that_the_proposer_passes_over_is_found_beside_another(portrait, monkeypatch):
    head = cv2.resize(portrait[60:190, 175:275], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    pair, propose = np.pad(np.hstack([head, head]), ((60, 60), (60, 60), (0, 0))), search.proposer.propose
    monkeypatch.setattr(search.proposer, "propose", lambda *given: propose(*given)[:1])
    monkeypatch.setattr(search, "_BESIDE", 100)  # only a face that touches the first pays this
    assert len(built_in(pair)) == 2
