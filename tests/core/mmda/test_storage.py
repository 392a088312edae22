import gzip
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from core.errors import ModelError
from core.mmda import storage
from core.pipeline import load_face_model


@pytest.fixture
def version_1(tmp_path):
    """Fitted to eight faces that the shipped model made up."""
    path = tmp_path / "model.safetensors"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("face-model-1.safetensors.gz").read_bytes()))
    return path


def test_version_1_opens_and_survives_saving(version_1):
    model = storage.load_model(version_1)
    assert model.classes == {"gender": ("female", "male"), "race": ("a", "b"), "age": ("young", "old")}
    np.testing.assert_allclose(np.abs(model.space.constants["gender"]), 1, atol=1e-3)
    storage.save_model(model, version_1)
    again = storage.load_model(version_1)
    assert again.id == model.id != load_face_model().id
    assert (again.space.components == model.space.components).all()
    assert (again.draw_identity(1) == model.draw_identity(1)).all()


@pytest.mark.parametrize(
    ("arrays", "metadata", "words"),
    [
        ({}, {"version": "2"}, "newer Guise"),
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
        storage.load_model(version_1)


def test_a_cut_file_is_refused(version_1):
    version_1.write_bytes(version_1.read_bytes()[:-100])
    with pytest.raises(ModelError, match="cannot read the face model"):
        storage.load_model(version_1)
