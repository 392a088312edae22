import hashlib
import itertools
import threading

import httpx2
import pytest

from guise.cli.main import main
from guise.core import model_files as locate
from guise.core.domain.errors import Cancelled, ModelError, UsageError
from guise.core.model_set import Models

CONTENT = b"weights"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GUISE_MODELS", str(tmp_path))
    files = {"model.onnx": hashlib.sha256(CONTENT).hexdigest()}
    monkeypatch.setitem(
        locate.PUBLISHED,
        "sface",
        locate.Published("SFace", "recogniser", "MIT", "some/where", len(CONTENT), files),
    )
    return tmp_path


def serve(monkeypatch, content):
    """A hub that gives bytes, what a function yields, a status, or for None no connection."""

    def answer(request):
        assert request.url.path == "/some/where/resolve/main/model.onnx"
        assert "authorization" not in request.headers
        if content is None:
            raise httpx2.ConnectError("unreachable")
        if isinstance(content, int):
            return httpx2.Response(content)
        return httpx2.Response(200, content=content() if callable(content) else content)

    client = httpx2.Client(transport=httpx2.MockTransport(answer))
    monkeypatch.setattr("huggingface_hub.get_session", lambda: client)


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


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"other", "discarded"), (None, "could not download .*ConnectError"), (403, "answered 403")],
)
def test_a_failed_download_leaves_nothing(folder, monkeypatch, content, words):
    serve(monkeypatch, content)
    with pytest.raises(ModelError, match=words):
        locate.fetch(["sface"])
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


def test_a_fetched_recogniser_becomes_the_default_but_not_for_work_in_hand(monkeypatch):
    serve(monkeypatch, CONTENT)
    before, told = Models(), []
    assert locate.missing() == ["yunet", "sface"]
    locate.fetch(["sface"], lambda *progress: told.append(progress))
    assert (locate.missing(), told[-1]) == (["yunet"], (len(CONTENT), len(CONTENT)))
    assert (before.but(device="cpu").choice.matcher, Models().choice.matcher) == ("built-in", "sface")


def test_a_silent_hub_is_given_up_in_one_line_and_can_be_cancelled(folder, monkeypatch, capsys):
    over, cancel = threading.Event(), threading.Event()
    serve(monkeypatch, lambda: over.wait() and CONTENT)
    monkeypatch.setattr(locate, "_FIRST_WAIT", 0)
    assert main(["models", "get", "sface"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "no answer" in line and "works without it" in line
    cancel.set()
    with pytest.raises(Cancelled):
        locate.fetch(["sface"], cancel=cancel)
    over.set()
    assert list(folder.iterdir()) == []


def test_an_endless_answer_is_cut_off(monkeypatch):
    serve(monkeypatch, lambda: itertools.repeat(b"x"))
    with pytest.raises(ModelError, match="discarded"):
        locate.fetch(["sface"])
