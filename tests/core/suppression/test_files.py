"""The model file and the exported templates."""

from pathlib import Path

import numpy as np
import pytest

from guise.core import model_store as store
from guise.core.domain.errors import InputError, ModelError
from guise.core.recognition.recogniser import Recogniser
from guise.core.suppression import archive
from guise.core.suppression.archive import read_plain, write_archive
from guise.core.suppression.gender import load_pair
from guise.core.suppression.suppressor import Suppressor
from guise.core.suppression.variants import VARIANTS
from tests.loaded import MODELS

FIXTURES = Path(__file__).with_name("fixtures")
MODEL, TEMPLATES = FIXTURES / "pfrnet-1.safetensors", FIXTURES / "templates-1.npz"


def test_version_one_files_give_what_they_gave():
    suppressor, plain = Suppressor(MODEL), read_plain(TEMPLATES)
    suppressor.check(plain.recogniser)
    with np.load(TEMPLATES) as then:
        assert suppressor.split(plain.templates)[0] == pytest.approx(then["z_ind"], abs=1e-4)
        assert suppressor.id == then["pfrnet"]
    assert list(suppressor.plain_reader(plain.templates) > 0) == [True, True, False, False]


@pytest.mark.parametrize("variant", VARIANTS)
def test_shipped_suppressors_belong_to_the_shipped_recogniser(variant, views):
    recogniser, suppressor = load_pair(variant, MODELS)
    assert [part.shape for part in suppressor.split(recogniser.extract(views))] == [(2, 496), (2, 16)]


def test_another_recognisers_suppressor_is_refused():
    with pytest.raises(ModelError, match="made for the recogniser unnamed-16"):
        load_pair(MODEL, MODELS)
    with pytest.raises(ModelError, match="16 values, not 20"):
        Suppressor(MODEL).split(np.ones((1, 20), np.float32))
    with pytest.raises(ModelError, match="not a recogniser file"):
        Recogniser(MODEL)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b"hardened", b"hardenex"),
    ],
    ids=["empty", "cut short", "a weight", "a fact"],
)
def test_damage_is_noticed(tmp_path, damage):
    (path := tmp_path / "model.safetensors").write_bytes(damage(MODEL.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        Suppressor(path)


def test_newer_files_are_refused(monkeypatch):
    monkeypatch.setattr(store, "VERSION", 0)
    monkeypatch.setattr(archive, "VERSION", 0)
    with pytest.raises(ModelError, match="newer Guise"):
        Suppressor(MODEL)
    with pytest.raises(InputError, match="newer Guise"):
        read_plain(TEMPLATES)


def test_an_export_holds_only_z_ind_and_ids_by_default(tmp_path):
    write_archive(tmp_path / "out.npz", read_plain(TEMPLATES).templates, list("abcd"), Suppressor(MODEL))
    with np.load(tmp_path / "out.npz", allow_pickle=False) as file:
        assert set(file) == {"z_ind", "version", "recogniser", "pfrnet"}


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"z_ind": np.ones((2, 16))}, "no array named template"),
        ({"template": np.ones(16)}, "a row of 16 to 4096"),
        ({"template": np.ones((2, 5000))}, "a row of 16 to 4096"),
        ({"template": np.array([np.ones(16), np.full(16, np.nan)])}, "template 2"),
        ({"template": np.zeros((1, 16))}, "template 1"),
        ({"template": np.array([{}])}, "cannot be read"),
        ({"template": np.ones((2, 16)), "paths": np.array(["a"])}, "one name for each"),
    ],
)
def test_unusable_templates_are_refused_with_the_cause(tmp_path, arrays, words):
    np.savez(tmp_path / "in.npz", **arrays)
    with pytest.raises(InputError, match=words):
        read_plain(tmp_path / "in.npz")


@pytest.mark.parametrize(("field", "value"), [(8, 1), (10, 9)], ids=["password", "Deflate64"])
def test_templates_that_are_packed_in_an_unknown_way_are_refused_in_words(tmp_path, field, value):
    np.savez(path := tmp_path / "a.npz", template=np.ones((2, 16)))
    content = bytearray(path.read_bytes())
    content[content.rindex(b"PK\1\2") + field] = value  # in the archive's directory
    path.write_bytes(content)
    with pytest.raises(InputError, match="cannot be read"):
        read_plain(path)
