from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest

from guise.core.detection.attributes import AGE_BANDS, CLASSES, AttributeReader, Reading
from guise.core.detection.detect import find_faces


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
