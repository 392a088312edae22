"""What one photo's export checks, counts and says of itself."""

import io
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from guise.core.domain.errors import UsageError
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region
from guise.core.export.job import Job, Settings
from guise.core.export.report import Entry, summary
from guise.core.export.single import export_photo, matcher_for
from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import read_photo
from tests import stills
from tests.loaded import MODELS

BADGE = Region((8, 8, 40, 30))
DRAWN = Face((10, 10, 20, 20), 1.0, problem="drawn by hand")
TEXT = 'Zoë <b>&amp;</b> "]]>" 写真\r\nسلم 😀'


def export(tmp_path, pixels, name="out.png", settings=None, **asked):
    job = Job(Path("pasted"), tmp_path / name, Recipe(seed=1), pixels=pixels, **asked)
    return export_photo(job, settings or Settings(models=MODELS, overwrite=True))


def xmp_in(path):
    content = path.read_bytes()
    if b"<x:xmpmeta" not in content:
        return {}
    root = ElementTree.fromstring(content[content.index(b"<x:xmpmeta") : content.index(b"<?xpacket end")])
    return {each.tag.partition("}")[2]: "".join(each.itertext()) for each in root[0][0]}


def test_the_verdict_is_that_of_the_file_as_it_was_compressed(tmp_path, portrait):
    """An unchanged face matches itself, until the compression takes it apart."""
    from guise.core.detection.detect import find_faces
    from guise.core.recognition.comparison import realigned

    pixels, settings = portrait[:256, 96:352], Settings(quality=2, models=MODELS)
    (face,) = find_faces(pixels, detector="built-in")
    entry = export(tmp_path, pixels, "out.jpg", settings, faces=[face], recipes=[Recipe(identity="keep")])
    saved = read_photo(entry.output).pixels
    before, after = matcher_for(settings).embed([(pixels, face.keypoints), realigned(saved, face.keypoints)])
    assert before @ after < 0.85
    assert entry.faces[0].similarity == pytest.approx(before @ after, abs=0.03) and entry.faces[0].encoded


def test_a_region_is_covered_in_every_channel_and_is_no_face(tmp_path):
    noise = np.random.default_rng(1).integers(1, 255, (64, 64, 4), np.uint8)
    photo = read_photo(stills.saved(tmp_path / "a.png", noise))
    entry = export(tmp_path, photo, faces=[], regions=[replace(BADGE, cover="solid")])
    saved = np.asarray(Image.open(entry.output))
    assert not np.ptp(saved[8:38, 8:48], axis=(0, 1)).any() and np.array_equal(saved[40:], noise[40:])
    assert summary([entry]) == "Wrote 1 of 1 file. Regions: 1 covered."
    listed = entry.to_dict()
    assert (listed["faces"], listed["regions"][0]["box"]) == ([], [8, 8, 40, 30])
    assert Entry.from_dict(listed).to_dict() == listed


def test_the_source_type_says_what_was_done(tmp_path, portrait):
    def term(pixels=portrait[:256, 96:352], settings=None, **asked):
        found = xmp_in(export(tmp_path, pixels, settings=settings, **asked).output)
        return found.get("DigitalSourceType", "").replace(
            "http://cv.iptc.org/newscodes/digitalsourcetype/", ":"
        )

    assert term() == ":compositeWithTrainedAlgorithmicMedia"
    assert term(read_photo(tmp_path / "out.png"), faces=[DRAWN]) == ":compositeWithTrainedAlgorithmicMedia"
    assert term(faces=[DRAWN]) == term(faces=[], regions=[BADGE]) == ":humanEdits"
    assert (
        term(faces=[DRAWN], recipes=[Recipe(action="spare")]) == term(recipes=[Recipe(identity="keep")]) == ""
    )
    assert term(settings=Settings(disclose=False, overwrite=True), faces=[DRAWN]) == ""


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_a_caption_and_a_credit_stay_text_or_are_said_to_be_lost(tmp_path, portrait, format):
    settings = Settings(caption=TEXT, credit=TEXT[::-1])
    entry = export(tmp_path, portrait[:64, :64], f"a{format.suffixes[0]}", settings, faces=[DRAWN])
    found, lost = xmp_in(entry.output), format.name in ("BMP", "PPM", "QOI", "TGA")
    assert (found.get("description"), found.get("Credit")) == ((None, None) if lost else (TEXT, TEXT[::-1]))
    assert ("cannot hold a caption" in str(entry.dropped)) == lost
    assert stills.distance(read_photo(entry.output).pixels[44:], portrait[44:64, :64]) < 8
    if format.tags:
        with Image.open(io.BytesIO(entry.output.read_bytes())) as image:
            assert b"humanEdits" in image.info["xmp"]


@pytest.mark.parametrize("wrong", [{"caption": "a" * 2001}, {"credit": "\udcff"}, {"label": "\x1b[2J"}])
def test_text_that_cannot_be_kept_is_refused(wrong):
    with pytest.raises(UsageError):
        Settings(**wrong)


@pytest.mark.parametrize("size", [(400, 600), (300, 120), (12, 12)])
def test_a_label_is_whole_within_the_picture(tmp_path, size):
    grey, settings = np.full((*size, 3), 128, np.uint8), Settings(label="Faces altered. " * 9)
    saved = read_photo(export(tmp_path, grey, settings=settings, faces=[], regions=[BADGE]).output).pixels
    ink = saved[..., 0] > 140
    assert saved[-1, 0, 0] < 64 and not (ink[:, -1].any() or ink[-1].any() or ink[0].any())
    assert size[0] < 100 or ink.sum() > 200


def test_a_label_that_no_font_can_draw_is_refused(tmp_path, portrait):
    entry = export(tmp_path, portrait, settings=Settings(label="a\U000efffd"), faces=[DRAWN])
    assert "no font on this computer has" in entry.error and not list(tmp_path.iterdir())
