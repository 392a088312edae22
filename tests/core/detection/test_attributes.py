import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from guise.core.detection import childlike
from guise.core.detection.attributes import AGE_BANDS, CLASSES, AttributeReader, Reading
from guise.core.detection.detect import find_faces
from guise.core.media.photo.photo import read_photo
from guise.core.model_files import shipped
from guise.core.model_store import read_model
from tests.loaded import MODELS


@pytest.fixture(scope="module")
def reader():
    return AttributeReader()


@pytest.fixture(scope="module")
def faces(portrait, portrait2):
    return [(pixels, find_faces(pixels)[0].landmarks) for pixels in (portrait, portrait2)]


def test_two_known_portraits_are_read_as_they_look(reader, faces):
    younger, older = (reader.read(*face) for face in faces)
    assert (younger.likeliest("gender"), younger.likeliest("race")) == ("female", "white")
    assert older.likeliest("age") == "old"
    assert older.classes["age"]["old"] > younger.classes["age"]["old"] + 0.3
    assert max(younger.child, older.child) < 0.2


def test_each_set_of_probabilities_is_whole(reader, faces):
    reading = reader.read(*faces[0])
    assert {attribute: tuple(chances) for attribute, chances in reading.classes.items()} == CLASSES
    for chances in (*reading.classes.values(), reading.age_bands):
        assert sum(chances.values()) == pytest.approx(1)


@pytest.mark.parametrize("scale", [0.5, 4])
def test_the_size_of_the_picture_hardly_matters(reader, faces, scale):
    pixels, mesh = faces[0]
    resized = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found, expected = reader.read(resized, (mesh + 0.5) * scale - 0.5), reader.read(pixels, mesh)
    for attribute in ("gender", "race"):
        assert found.classes[attribute] == pytest.approx(expected.classes[attribute], abs=0.15)


def test_an_underexposed_face_is_read_as_a_well_lit_one(reader, faces):
    for pixels, mesh in faces:
        found, expected = (reader.read(cv2.convertScaleAbs(pixels, alpha=gain), mesh) for gain in (0.15, 0.5))
        assert found.age_bands == pytest.approx(expected.age_bands, abs=0.05)
        assert found.classes["race"] == pytest.approx(expected.classes["race"], abs=0.1)


def test_threads_do_not_mix_up_their_faces(reader, faces):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda face: reader.read(*face), faces * 6))
    assert found == [reader.read(*face) for face in faces] * 6


def test_a_child_is_anyone_under_twenty():
    reading = Reading({}, dict.fromkeys(AGE_BANDS, 0.0) | {"3-9": 0.25, "10-19": 0.25, "20-29": 0.5})
    assert reading.child == 0.5


def test_a_second_opinion_multiplies_the_odds_of_a_child():
    bands = dict.fromkeys(AGE_BANDS, 0.0) | {"3-9": 0.25, "20-29": 0.75}
    assert Reading({}, bands, lambda: math.log(6)).child == pytest.approx(2 / 3)


def test_the_second_opinion_belongs_to_the_shipped_recogniser():
    facts = read_model(shipped(childlike.CHILDLIKE_FILE), childlike.KIND).facts
    assert facts["recogniser"] == MODELS.built_in.id


def test_proportions_are_the_same_however_a_head_lies(faces):
    mesh, other = (each for _, each in faces)
    moved = 3 * Rotation.from_euler("xyz", (0.3, -0.5, 2)).apply(mesh) + 40
    own = childlike.proportions_of(mesh)
    assert childlike.proportions_of(moved) == pytest.approx(own, abs=1e-6)
    assert np.linalg.norm(childlike.proportions_of(other) - own) > 0.02


def test_the_second_opinion_knows_two_adults_and_says_nothing_of_a_bent_mesh(faces):
    opinion = childlike.Childlike(MODELS.built_in.embed)
    for pixels, mesh in faces:
        assert opinion(pixels, mesh) < -1
        assert opinion(pixels, mesh + np.random.default_rng(0).normal(0, 2, mesh.shape)) == 0


def test_the_second_opinion_makes_a_boy_surer(reader, shared_data):
    pixels = read_photo(shared_data / "wider/20_Family_Group_Family_Group_20_318.jpg").pixels
    (mesh,) = (face.landmarks for face in find_faces(pixels) if math.dist(face.box[:2], (747, 289)) < 20)
    assert reader.read(pixels, mesh).child < 0.95 < MODELS.reader.read(pixels, mesh).child
