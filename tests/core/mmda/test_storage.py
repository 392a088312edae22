import gzip
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from guise.core.detection.detect import find_faces
from guise.core.domain.errors import ModelError
from guise.core.domain.recipe import Recipe, Target
from guise.core.mmda import storage
from guise.core.protect.pipeline import analyse, render
from tests.loaded import MODELS


@pytest.fixture
def version_1(tmp_path):
    """Fitted to eight faces that the shipped model made up."""
    path = tmp_path / "model.safetensors"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("face-model-1.safetensors.gz").read_bytes()))
    return path


def test_version_1_opens_and_survives_saving(version_1):
    stored, model = (
        safetensors.numpy.load(version_1.read_bytes()),
        MODELS.but(face_model=version_1).face_model,
    )
    assert model.classes == {"gender": ("female", "male"), "race": ("a", "b"), "age": ("young", "old")}
    assert (model.space.constants["gender"] == stored["gender"]).all()
    assert model.people.variety.shape == stored["variety"].shape
    storage.save_model(model, version_1)
    again = MODELS.but(face_model=version_1).face_model
    assert again.id == model.id != MODELS.face_model.id
    np.testing.assert_allclose(again.space.components, model.space.components, atol=2e-3)
    assert (again.draw_identity(1) == model.draw_identity(1)).all()


def test_version_1_alters_a_face_towards_its_own_classes(version_1, portrait):
    models = MODELS.but(face_model=version_1)
    analysis = analyse(portrait, find_faces(portrait)[0], models)
    assert set(analysis.reading["race"]) == {"a", "b"}
    shares = []
    for name in ("a", "b"):
        result = render(portrait, [analysis], [Recipe(race=Target((name,), 2), identity="keep", seed=1)])
        shares.append(analyse(result, find_faces(result)[0], models).reading["race"]["a"])
    assert shares[0] > shares[1] + 0.2


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("zeroed", [0.02, 0.1, 0.5])
def test_a_file_whose_end_is_zeroed_is_refused(version_1, version, zeroed):
    if version == 2:
        storage.save_model(MODELS.but(face_model=version_1).face_model, version_1)
    data = version_1.read_bytes()
    count = round(zeroed * len(data.rstrip(b"\0")))
    version_1.write_bytes(data.rstrip(b"\0")[:-count].ljust(len(data), b"\0"))
    with pytest.raises(ModelError, match="damaged"):
        _ = MODELS.but(face_model=version_1).face_model


@pytest.mark.parametrize(
    ("arrays", "metadata", "words"),
    [
        ({}, {"version": "3"}, "newer Guise"),
        ({}, {"format": "other"}, "not a Guise face model"),
        ({"spread": np.full(7, np.nan, np.float32)}, {}, "not numbers"),
        ({"components": np.zeros((7, 5), np.float16)}, {}, "do not fit"),
    ],
)
def test_a_wrong_file_names_its_fault(version_1, arrays, metadata, words):
    with safetensors.safe_open(version_1, "numpy") as file:
        metadata = file.metadata() | metadata
    version_1.write_bytes(
        safetensors.numpy.save(safetensors.numpy.load(version_1.read_bytes()) | arrays, metadata)
    )
    with pytest.raises(ModelError, match=words):
        _ = MODELS.but(face_model=version_1).face_model


def test_a_cut_file_is_refused(version_1):
    version_1.write_bytes(version_1.read_bytes()[:-100])
    with pytest.raises(ModelError, match="cannot read the face model"):
        _ = MODELS.but(face_model=version_1).face_model
