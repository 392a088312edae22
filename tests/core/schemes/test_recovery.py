from pathlib import Path

import numpy as np
import pytest

from guise.core.domain.errors import InputError
from guise.core.media.photo.photo import Photo, read_photo, write_photo
from guise.core.schemes.keys import load_key, new_key
from guise.core.schemes.recovery import recovery_path, restore, write_recovery

VERSION_1 = Path(__file__).with_name("version-1")


@pytest.fixture
def export(portrait, key_file, tmp_path):
    def make(name, photo=None):
        photo = photo or Photo(portrait[:501, :507])
        altered = photo.pixels.copy()
        altered[53:193, 165:283] = altered[462:, 472:] = (72, 74, 80)
        write_photo(photo.with_pixels(altered), tmp_path / name)
        write_recovery(photo, photo.with_pixels(altered), tmp_path / name, load_key(key_file))
        return tmp_path / name

    return make


def test_a_lossless_export_is_restored_exactly(export, portrait, key_file):
    output = export("out.png")
    assert np.array_equal(restore(output, load_key(key_file)).pixels, portrait[:501, :507])
    assert recovery_path(output).stat().st_size < portrait.size / 8


def test_a_jpeg_gets_its_exact_faces_back(export, portrait, key_file):
    pixels = restore(export("out.jpg"), load_key(key_file)).pixels
    assert np.array_equal(pixels[60:190, 170:280], portrait[60:190, 170:280])
    assert np.abs(pixels.astype(int) - portrait[:501, :507]).mean() < 2.5


def test_colour_comes_back_when_the_cover_hid_all_of_it(export, key_file):
    pixels = np.full((501, 507, 3), 90, np.uint8)
    pixels[100:140, 200:240] = (200, 120, 90)
    output = export("out.png", Photo(pixels, grey=True))
    assert read_photo(output).grey and not restore(output, load_key(key_file)).grey


def test_an_export_that_changed_nothing_is_restored_too(portrait, key_file, tmp_path):
    write_photo(Photo(portrait), tmp_path / "same.png")
    write_recovery(Photo(portrait), Photo(portrait), tmp_path / "same.png", load_key(key_file))
    assert np.array_equal(restore(tmp_path / "same.png", load_key(key_file)).pixels, portrait)


def test_a_wrong_key_and_any_changed_byte_are_refused(export, key_file, tmp_path):
    output, key = export("out.jpg"), load_key(key_file)
    with pytest.raises(InputError, match="another key"):
        restore(output, new_key(tmp_path / "other"))
    with pytest.raises(InputError, match="another file's"):
        restore(output, key, recovery_path(export("out.png")))
    for path in (output, recovery_path(output)):
        whole = path.read_bytes()
        flipped = [
            whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (*range(32), 900, len(whole) - 1)
        ]
        for changed in (*flipped, whole[:20], whole[:-1], whole + b"\0", b""):
            path.write_bytes(changed)
            with pytest.raises(InputError):
                restore(output, key)
        path.write_bytes(whole)


def test_a_version_1_recovery_file_still_opens():
    pixels = restore(VERSION_1 / "export.png", load_key(VERSION_1 / "example-key.json")).pixels
    assert np.array_equal(pixels, np.arange(20 * 40 * 3).astype(np.uint8).reshape(20, 40, 3))
