import hashlib
from pathlib import Path

import pytest

from guise.cli.main import main
from guise.core import model_files as locate
from guise.core.domain.errors import ModelError, UsageError

CONTENT = b"weights"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GUISE_MODELS", str(tmp_path))
    files = {"model.onnx": hashlib.sha256(CONTENT).hexdigest()}
    monkeypatch.setitem(locate.PUBLISHED, "sface", locate.Published("recogniser", "MIT", "some/where", files))
    return tmp_path


def serve(monkeypatch, content):
    def download(repository, filename, *, local_dir, token):
        if content is None:
            raise ConnectionError
        (path := Path(local_dir) / filename).write_bytes(content)
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)


def test_a_model_is_found_only_while_it_is_the_published_file(folder):
    assert locate.optional("sface") is None
    (folder / "model.onnx").write_bytes(CONTENT)
    assert locate.optional("sface") == folder / "model.onnx"
    (folder / "model.onnx").write_bytes(CONTENT[:3])
    with pytest.raises(ModelError, match="damaged"):
        locate.optional("sface")


def test_unknown_and_missing_models_are_named():
    with pytest.raises(UsageError, match="yunet, sface"):
        locate.optional("arcface")
    with pytest.raises(ModelError, match=r"absent\.safetensors"):
        locate.shipped("absent.safetensors")


@pytest.mark.parametrize(("content", "words"), [(b"other", "discarded"), (None, "could not download")])
def test_a_failed_download_leaves_nothing(folder, monkeypatch, content, words):
    serve(monkeypatch, content)
    with pytest.raises(ModelError, match=words):
        locate.download("sface")
    assert list(folder.iterdir()) == []


def test_the_command_reports_a_damaged_copy_and_replaces_it(folder, monkeypatch, capsys):
    serve(monkeypatch, CONTENT)
    (folder / "model.onnx").write_bytes(b"broken")
    assert main(["models"]) == 1
    assert "damaged" in capsys.readouterr().out
    assert main(["models", "get", "SFace"]) == 0
    assert [path.read_bytes() for path in folder.iterdir()] == [CONTENT]
    assert main(["models", "list"]) == 0
    assert "guise models get yunet" in capsys.readouterr().out
