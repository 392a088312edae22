import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from guise.core.media.colour import icc, spaces
from guise.core.media.photo.photo import photo_from, read_photo, write_photo
from tests import stills
from tests.stills import as_viewed, distance, eight_bits, light_of, saved, srgb_of

# From linear sRGB, as published with each space.
TO_ADOBE = np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]])
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(scope="module")
def pixels(portrait):
    return np.ascontiguousarray(
        portrait[100:228, 140:236] // 4 * 3 + 48
    )  # no shadows, which 8 linear bits lose


def looks_like(source, pixels, *, within=1.5):
    """Read, and exported with an edit, for a viewer that knows only profiles."""
    photo = read_photo(source)
    assert distance(photo.pixels, pixels) < within
    edited = photo.pixels.copy()
    edited[:20] = (200, 120, 90)
    for name in ("out.png", "out.bmp"):
        write_photo(photo.with_pixels(edited), source.with_name(name))
        assert distance(as_viewed(source.with_name(name)), edited) < 0.5


def test_adobe_rgb_named_only_in_exif(tmp_path, pixels):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    values = eight_bits((light_of(pixels) @ TO_ADOBE.T) ** (256 / 563))
    assert distance(values, pixels) > 2.5
    looks_like(saved(tmp_path / "a.jpg", values, exif=exif, quality=100, subsampling=0), pixels)


@pytest.mark.parametrize(
    ("chunks", "matrix", "gamma"),
    [
        ({b"gAMA": struct.pack(">I", 71429)}, np.eye(3), 1.4),
        ({b"gAMA": struct.pack(">I", 55556)}, np.eye(3), 1.8),
        (
            {b"cHRM": struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)},
            TO_ADOBE,
            None,
        ),
        ({b"cICP": bytes([9, 8, 0, 1]), b"gAMA": struct.pack(">I", 20000)}, TO_2020, 1),
        ({b"cICP": bytes([1, 13, 0, 1]), b"gAMA": struct.pack(">I", 20000)}, np.eye(3), None),
        ({b"sRGB": b"\0", b"gAMA": struct.pack(">I", 100000)}, np.eye(3), None),
        ({b"cHRM": bytes(32), b"gAMA": bytes(4)}, np.eye(3), None),
    ],
)
def test_pngs_colour_chunks_in_their_order_of_rank(tmp_path, pixels, chunks, matrix, gamma):
    light = light_of(pixels) @ matrix.T
    values = eight_bits(light ** (1 / gamma)) if gamma else srgb_of(light)
    looks_like(stills.with_chunks(saved(tmp_path / "a.png", values), chunks), pixels)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_pillow_image_has_the_colours_of_its_file(tmp_path, pixels, suffix):
    (exif := Image.Exif())[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 2}
    source = saved(tmp_path / f"a{suffix}", pixels, exif=exif)
    if suffix == ".png":
        stills.with_chunks(source, {b"gAMA": struct.pack(">I", 71429)})
    with Image.open(source) as image:
        assert distance(read_photo(source).pixels, np.asarray(image)) > 2
        assert np.array_equal(photo_from(image)[1].pixels, read_photo(source).pixels)


def test_the_gamma_that_most_programs_write_changes_nothing(tmp_path, portrait):
    source = stills.with_chunks(saved(tmp_path / "a.png", portrait[:64]), {b"gAMA": struct.pack(">I", 45455)})
    assert np.array_equal(read_photo(source).pixels, portrait[:64])


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
@pytest.mark.parametrize(("transfer", "gamma"), [(8, 1), (5, 2.8)])
def test_a_transfer_curve_named_by_its_code(tmp_path, pixels, suffix, transfer, gamma):
    values = eight_bits((light_of(pixels) @ TO_2020.T) ** (1 / gamma))
    source = saved(tmp_path / f"a{suffix}", values, quality=100, subsampling="4:4:4", speed=10)
    looks_like(stills.with_codes(source, 9, transfer), pixels, within=2)


def test_hdr_is_brought_into_the_standard_range(tmp_path, pixels):
    pixels = pixels // 4 * 3
    power = (light_of(pixels) @ TO_2020.T * 203 / 10_000) ** (2610 / 16384)
    signal = eight_bits(((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375)
    source = stills.with_chunks(saved(tmp_path / "a.png", signal), {b"cICP": bytes([9, 16, 0, 1])})
    assert distance(signal, pixels) > 15
    looks_like(source, pixels, within=4)
    assert "HDR" in " ".join(read_photo(source).notes)


def one_way_profile():
    """A scanner's kind: a table from linear Rec. 2020 to XYZ, and none back."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T @ np.reshape(spaces.REC_2020.colorants, (3, 3))
    ramps, identity = struct.pack(">6H", *[0, 0xFFFF] * 3), (np.eye(3) * 65536).astype(">i4").tobytes()
    table = b"mft2" + bytes([0, 0, 0, 0, 3, 3, 2, 0]) + identity + struct.pack(">HH", 2, 2)
    table += ramps + np.rint(np.maximum(corners, 0) * 32768).astype(">u2").tobytes() + ramps
    tags = {name: stills.profile_tags(SRGB)[name] for name in (b"desc", b"cprt", b"wtpt")}
    return stills.with_tags(SRGB[:12] + b"scnr" + SRGB[16:], tags | {b"A2B0": table})


def test_a_profile_that_converts_only_one_way(tmp_path, pixels):
    values = eight_bits(light_of(pixels) @ TO_2020.T)
    looks_like(source := saved(tmp_path / "a.png", values, icc_profile=one_way_profile()), pixels)
    assert read_photo(source).space == spaces.SRGB


def test_colours_beyond_srgb_survive_a_conversion(tmp_path):
    source = saved(tmp_path / "a.png", Image.new("RGB", (8, 8), (0, 255, 0)), icc_profile=one_way_profile())
    write_photo(read_photo(source), tmp_path / "out.png")
    assert read_photo(tmp_path / "out.png").space == spaces.REC_2020
    assert np.abs(np.subtract(Image.open(tmp_path / "out.png").getpixel((0, 0)), (0, 255, 0))).max() <= 2


@pytest.mark.parametrize("gamma", [1.3, 1.8])
@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_a_grey_profile_is_followed(tmp_path, pixels, gamma, suffix):
    grey = pixels[..., [1, 1, 1]]
    values = eight_bits(light_of(grey[..., 0]) ** (1 / gamma))
    photo = read_photo(saved(tmp_path / "a.png", values, icc_profile=icc.profile("Grey", None, (gamma,))))
    write_photo(photo, tmp_path / f"out{suffix}", quality=100)
    assert photo.grey and distance(as_viewed(tmp_path / f"out{suffix}"), grey) < 1


def test_a_displays_own_profile_keeps_every_value(tmp_path, pixels):
    gamut = icc.colorants_of((0.31, 0.33, 0.66, 0.33, 0.28, 0.64, 0.14, 0.07))
    source = saved(tmp_path / "a.png", pixels, icc_profile=icc.profile("Desk 7", gamut, (1.961,)))
    write_photo(read_photo(source), tmp_path / "out.png")
    assert np.array_equal(Image.open(tmp_path / "out.png"), pixels)
    assert distance(as_viewed(tmp_path / "out.png"), as_viewed(source)) < 0.1


@pytest.mark.parametrize("missing", [b"rTRC", b"gXYZ"])
def test_a_profile_that_converts_no_way_is_passed_over(tmp_path, pixels, missing):
    tags = {name: content for name, content in stills.profile_tags(SRGB).items() if name != missing}
    looks_like(saved(tmp_path / "a.png", pixels, icc_profile=stills.with_tags(SRGB, tags)), pixels)


def bmp_with_profile(path, values, profile):
    rows, (height, width) = values[::-1, :, ::-1].tobytes(), values.shape[:2]
    layout = 124, width, height, 1, 24, 0, len(rows), b"DEBM", 4, 124 + len(rows), len(profile), 0
    head = struct.pack("<2sI4xI", b"BM", 138 + len(rows) + len(profile), 138)
    path.write_bytes(head + struct.pack("<IiiHHII32x4s48xIIII", *layout) + rows + profile)


def jp2_with_profile(path, values, profile):
    content = bytearray(saved(path, values, format="JPEG2000").read_bytes())
    head, box = content.index(b"jp2h") - 4, content.index(b"colr") - 4
    content[box : box + 15] = struct.pack(">I4sB2x", 11 + len(profile), b"colr", 2) + profile
    struct.pack_into(">I", content, head, int.from_bytes(content[head : head + 4]) + len(profile) - 4)
    path.write_bytes(content)


@pytest.mark.parametrize("write", [bmp_with_profile, jp2_with_profile])
def test_a_profile_that_pillow_does_not_pass_on(tmp_path, pixels, write):
    write(tmp_path / "a", srgb_of(light_of(pixels) @ TO_2020.T), spaces.REC_2020.profile())
    looks_like(tmp_path / "a", pixels)
