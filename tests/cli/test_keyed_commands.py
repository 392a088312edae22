"""`guise key`, `guise people` and `guise restore`, each after a real `guise alter`."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from guise.cli.main import main


def guise(*arguments):
    return main([str(each) for each in arguments])


@pytest.fixture
def key(tmp_path):
    assert guise("key", "new", tmp_path / "story.key") == 0
    return tmp_path / "story.key"


@pytest.fixture
def photos(tmp_path, portrait, portrait2):
    (tmp_path / "in").mkdir()
    for name, pixels in (("a.png", portrait), ("b.png", portrait[:400, 40:]), ("c.png", portrait2)):
        Image.fromarray(pixels).save(tmp_path / "in" / name)
    return tmp_path / "in"


def test_a_key_is_never_overwritten(key, capsys):
    before = key.read_bytes()
    assert guise("key", "new", key) == 1
    assert key.read_bytes() == before and "already exists" in capsys.readouterr().err


def test_restore_undoes_a_reversible_folder(photos, key, tmp_path, capsys):
    out, back = tmp_path / "out", tmp_path / "back"
    assert (
        guise("alter", photos, "-o", out, "--reversible", "--key-file", key, "--no-verify", "--jobs", 1) == 0
    )
    (out / "b.png.recovery").unlink()
    assert guise("restore", out, "-o", back, "--key-file", key) == 1
    assert "b.png.recovery, is missing" in capsys.readouterr().err and not (back / "b.png").exists()
    for name in ("a.png", "c.png"):
        original, altered, restored = (
            np.asarray(Image.open(folder / name)) for folder in (photos, out, back)
        )
        assert np.array_equal(restored, original) and not np.array_equal(altered, original)
    assert guise("restore", out / "a.png", "-o", back / "a.png", "--key-file", key) == 1
    assert guise("restore", out / "a.png", "-o", out / "a.png", "--key-file", key, "--overwrite") == 2


def test_people_can_be_listed_corrected_and_deleted(photos, key, tmp_path, capsys):
    def people():
        capsys.readouterr()
        assert guise("people", "list", "--key-file", key, "--json") == 0
        found = json.loads(capsys.readouterr().out)["people"]
        return {"".join(sorted(face["input"][-5] for face in each["faces"])): each for each in found}

    options = ("--identity", "pseudonym", "--key-file", key, "--no-verify", "--jobs", 1)
    assert guise("alter", photos, "-o", tmp_path / "out", *options) == 0
    first = people()
    assert set(first) == {"ab", "c"}
    assert guise("people", "merge", first["ab"]["id"], first["c"]["id"], "--key-file", key) == 0
    assert set(people()) == {"abc"}
    assert guise("people", "move", first["c"]["faces"][0]["number"], "--key-file", key) == 0
    assert guise("people", "forget", first["ab"]["id"], "--key-file", key) == 0
    assert set(people()) == {"c"}
    assert guise("people", "move", 99, "--key-file", key) == 2
    assert guise("people", "delete", "--key-file", key) == 0
    assert people() == {} and key.exists()


def test_a_key_inside_the_output_folder_is_refused(photos, tmp_path, capsys):
    out = tmp_path / "out"
    (out / "private").mkdir(parents=True)
    assert guise("key", "new", key := out / "private" / "story.key") == 0
    assert guise("alter", photos, "-o", out, "--identity", "pseudonym", "--key-file", key) == 2
    assert "inside the output folder" in capsys.readouterr().err and not (out / "a.png").exists()


def test_a_new_download_does_not_take_over_a_registry(photos, key, tmp_path, monkeypatch, capsys):
    def alter(key, output):
        options = ("--identity", "pseudonym", "--key-file", key, "--no-verify")
        return guise("alter", photos / "a.png", "-o", tmp_path / "out" / output, *options)

    assert alter(key, "before.png") == 0
    monkeypatch.setattr("guise.core.model_files.is_there", lambda name: name == "sface")  # it will not load
    assert alter(key, "after.png") == 0
    assert guise("key", "new", tmp_path / "new.key") == 0
    assert alter(tmp_path / "new.key", "new.png") == 1 and "SFace" in capsys.readouterr().err


def test_real_faces_never_take_an_exports_name(photos, key, tmp_path, capsys):
    out, public = tmp_path / "out", tmp_path / "public"
    guise("alter", photos / "a.png", "-o", f"{out}/", "--reversible", "--key-file", key, "--no-verify")
    before = (shutil.copytree(out, public) / "a.png").read_bytes()
    assert guise("restore", out, "-o", public, "--key-file", key, "--overwrite") == 2
    assert "is an export" in capsys.readouterr().err and (public / "a.png").read_bytes() == before
    for _ in range(2):
        assert guise("restore", out, "-o", tmp_path / "back", "--key-file", key, "--overwrite") == 0
