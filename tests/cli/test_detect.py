import json

import numpy as np
from PIL import Image

from guise.core.detection.attributes import AttributeReader


def test_boxes_are_in_pixels_of_the_upright_picture(guise):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(np.asarray(Image.open("a.png")))).save("turned.png", exif=exif)
    status, out, _ = guise("detect a.png turned.png empty.png --json")
    listing = json.loads(out)
    upright, turned, empty = listing["files"]
    assert (status, listing["version"], upright["input"], empty["faces"]) == (0, 1, "a.png", [])
    (face,) = upright["faces"]
    assert np.allclose(face["box"], [83, 67, 92, 110], atol=12)
    assert 0.5 < face["confidence"] <= 1
    assert turned["faces"] == [face]


def test_a_bad_file_is_named_and_the_rest_are_listed(guise):
    status, out, err = guise("detect absent.jpg a.png")
    assert (status, err) == (1, "guise: absent.jpg: cannot be read (No such file or directory)\n")
    assert out.startswith("a.png: 1 face\n  1: ")


def test_a_face_that_the_parser_finds_hidden_is_listed_as_one_to_be_covered(guise, monkeypatch):
    monkeypatch.setattr("guise.core.analysis.analysis._LEAST_VISIBLE", 2)
    assert "1 face covered (hidden)" in guise("alter a.png -o out.png")[1]
    assert "would be covered: hidden" in guise("detect a.png")[1]


def test_a_listed_face_is_read_once_and_not_measured(guise, monkeypatch):
    reads, real = [], AttributeReader.read
    monkeypatch.setattr(AttributeReader, "read", lambda *given: reads.append(given) or real(*given))
    assert guise("detect a.png")[0] == 0 and len(reads) == 1
