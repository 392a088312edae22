import importlib

import pytest
from PIL import Image

from guise.cli.main import main

_FOUND = {}  # faces by pixels


@pytest.fixture
def guise(tmp_path, monkeypatch, capsys, portrait, portrait2):
    """Runs a command line in a folder that holds a.png, b.jpg and empty.png; gives (status, out, err)."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(portrait[:256, 96:352]).save("a.png")
    Image.fromarray(portrait2).reduce(2).save("b.jpg", quality=95)
    Image.linear_gradient("L").resize((64, 64)).save("empty.png")

    def call(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def quick(monkeypatch):
    """For tests about files: each picture is searched once in a session, and no result is checked."""
    from guise.core.detection import detect
    from guise.core.protect import check

    importlib.import_module("guise.core.recognition.extract")  # or it would keep the stand-in for good

    def find(pixels, real=detect.find_faces, **options):
        if (key := pixels.tobytes()) not in _FOUND:
            _FOUND[key] = real(pixels, **options)
        return list(_FOUND[key])

    def protect(pixels, analyses, recipes, _, real=check.protect, **options):
        return real(pixels, analyses, recipes, None, **options)

    monkeypatch.setattr(detect, "find_faces", find)
    monkeypatch.setattr(check, "protect", protect)
