from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image

from guise.core.export.digest import Digest
from guise.core.media.metadata.xmp import Panorama
from guise.core.media.photo.photo import read_photo
from tests import stills

NOISE = np.random.default_rng(0).integers(0, 255, (32, 32, 3), np.uint8)


def digest_of(path, pixels=NOISE, **options):
    Image.fromarray(pixels).save(path, **options)
    return Digest.of(read_photo(path), path)


def exif(**tags):
    (made := Image.Exif()).update({ExifTags.Base[name]: value for name, value in tags.items()})
    return made.tobytes()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_new_tags_leave_it_the_same_picture(tmp_path, suffix):
    old = digest_of(path := tmp_path / f"a.{suffix}")
    new = digest_of(path, exif=exif(Artist="Ann"), xmp=stills.xmp('xmp:Rating="5"'), dpi=(300, 300))
    assert old.file != new.file and old.matches(new) and old.holds_for(path)


@pytest.mark.parametrize(
    "change",
    [
        {"pixels": NOISE + np.eye(1, NOISE.size, dtype=np.uint8).reshape(NOISE.shape)},
        {"pixels": NOISE.reshape(16, 64, 3)},
        {"exif": exif(Orientation=2)},
        {"dpi": (300, 100)},
    ],
)
def test_whatever_shows_otherwise_is_another_picture(tmp_path, change):
    old = digest_of(path := tmp_path / "a.png")
    assert not old.matches(digest_of(path, **change)) and not old.holds_for(path)


def test_so_is_what_shows_otherwise_only_on_black_or_on_a_sphere(tmp_path):
    white, path = np.full_like(NOISE, 255), tmp_path / "a.png"
    old, new = (digest_of(path, np.dstack([white, NOISE[..., channel]])) for channel in (0, 1))
    sphere = replace(read_photo(path), panorama=Panorama("equirectangular"))
    assert not old.matches(new) and not new.matches(Digest.of(sphere))


def test_the_same_file_is_enough_and_two_unknowns_are_not(tmp_path):
    known = digest_of(path := tmp_path / "a.png")
    for stored in (Digest(known.file), Digest(known.file, "by another decoder")):
        assert stored.matches(known) and stored.holds_for(path)
    assert not Digest("a").matches(Digest("b")) and not Digest("", "a").matches(Digest("", "b"))
