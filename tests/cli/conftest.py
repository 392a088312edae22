import pytest
from PIL import Image

from cli.main import main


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
