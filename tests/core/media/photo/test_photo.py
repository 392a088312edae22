import io
import os
import struct
import zlib
from dataclasses import replace

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from guise.core.domain.errors import InputError, UsageError
from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import Photo, as_saved, read_photo, write_photo
from tests.stills import distance, saved

pillow_heif.register_heif_opener()
TAG = ExifTags.Base
SUFFIXES = [format.suffixes[0] for format in FORMATS.values()]
TAGGED = [".jpg", ".png", ".webp", ".heic", ".avif", ".tif"]
# How the pixels are stored for each EXIF orientation.
STORED = {
    1: lambda upright: upright,
    2: lambda upright: upright[:, ::-1],
    3: lambda upright: upright[::-1, ::-1],
    4: lambda upright: upright[::-1],
    5: lambda upright: upright.swapaxes(0, 1),
    6: lambda upright: np.rot90(upright, 1),
    7: lambda upright: upright[::-1, ::-1].swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


@pytest.fixture(scope="module")
def pixels(portrait):
    return np.ascontiguousarray(portrait[60:188, 180:276])


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def tag_entry(profile, signature):
    return profile.index(signature, 132)


@pytest.fixture(scope="module")
def display_p3():
    profile = bytearray(srgb_profile())
    colorants = {
        b"rXYZ": (0.51512, 0.24120, -0.00105),
        b"gXYZ": (0.29198, 0.69225, 0.04189),
        b"bXYZ": (0.15710, 0.06657, 0.78407),
    }
    for signature, xyz in colorants.items():
        (offset,) = struct.unpack_from(">I", profile, tag_entry(profile, signature) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


def in_profile(pixels, profile):
    return ImageCms.profileToProfile(
        Image.fromarray(pixels), ImageCms.createProfile("sRGB"), io.BytesIO(profile)
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_is_written_by_suffix_and_read_by_content(tmp_path, pixels, suffix):
    write_photo(Photo(pixels), tmp_path / f"Zoë 写真{suffix.upper()}")
    photo = read_photo((tmp_path / f"Zoë 写真{suffix.upper()}").rename(tmp_path / "wrong.txt"))
    assert photo.format.suffixes[0] == suffix
    assert distance(photo.pixels, pixels) <= (3 if photo.format.lossy else 0)
    assert np.array_equal(as_saved(pixels, photo.format), photo.pixels)


@pytest.mark.parametrize("suffix", TAGGED)
def test_all_eight_orientations_come_out_upright(tmp_path, pixels, suffix):
    for orientation, store in STORED.items():
        exif = Image.Exif()
        exif[TAG.Orientation] = orientation
        quick = {"speed": 10} if suffix == ".avif" else {}
        path = saved(
            tmp_path / f"a{suffix}", np.ascontiguousarray(store(pixels)), exif=exif.tobytes(), **quick
        )
        assert distance(read_photo(path).pixels, pixels) < 6, orientation


def test_odd_tags_and_a_broken_profile_do_not_matter(tmp_path, pixels):
    turned, text_for_a_number = (TAG.Orientation, 3, 1, b"\0\6"), (TAG.XResolution, 2, 3, b"ab")
    entries = b"".join(struct.pack(">HHI4s", *entry) for entry in (turned, text_for_a_number))
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\2" + entries + bytes(4)
    path = saved(tmp_path / "a.jpg", STORED[6](pixels), exif=exif, icc_profile=b"RGB " * 50, quality=95)
    assert distance(read_photo(path).pixels, pixels) < 3


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("progressive.jpg", "RGB", {"progressive": True, "quality": 95}),
        ("cmyk.jpg", "CMYK", {"quality": 95}),
        ("cmyk.tif", "CMYK", {}),
        ("lzw.tif", "RGB", {"compression": "tiff_lzw"}),
        ("palette.png", "P", {}),
        ("palette.bmp", "P", {}),
    ],
)
def test_other_encodings_give_the_same_pixels(tmp_path, pixels, name, mode, options):
    image = Image.fromarray(pixels).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert distance(read_photo(saved(tmp_path / name, image, **options)).pixels, pixels) < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("grey", [False, True])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, pixels, suffix, grey):
    expected = np.repeat(pixels[..., :1], 3, axis=2) if grey else pixels
    deep = expected.astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / f"a{suffix}"), deep[..., 0] if grey else deep[..., ::-1])
    assert np.array_equal(read_photo(tmp_path / f"a{suffix}").pixels, expected)


def grey_tiff(path, size, bits, polarity, samples):
    tags = {256: size[0], 257: size[1], 258: bits, 262: polarity, 273: 8, 279: len(samples)}
    entries = b"".join(struct.pack("<HHIH2x", tag, 3, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(samples)) + samples + directory)
    return path


@pytest.mark.parametrize(
    ("bits", "polarity", "samples"), [(12, 1, "400fff400fff"), (16, 0, "ffbf0000ffbf0000")]
)
def test_a_scanners_deep_grey_is_read_by_its_depth_and_polarity(tmp_path, bits, polarity, samples):
    path = grey_tiff(tmp_path / "a.tif", (4, 1), bits, polarity, bytes.fromhex(samples))
    assert read_photo(path).pixels[0, :, 0].tolist() == [64, 255, 64, 255]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_tags_that_cannot_be_read_do_not_matter(tmp_path, pixels, suffix):
    path = saved(tmp_path / f"a{suffix}", pixels, exif=b"Exif\0\0garbage!", quality=95)
    assert distance(read_photo(path).pixels, pixels) < 3


def test_an_editors_long_history_does_not_matter_to_guises_programs(tmp_path, pixels, monkeypatch):
    monkeypatch.setattr("guise.core.process.ours.is_set", lambda: True)
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", PngImagePlugin.MAX_TEXT_CHUNK)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type xmp", "history" * 300_000, zip=True)
    assert np.array_equal(read_photo(saved(tmp_path / "a.png", pixels, pnginfo=text)).pixels, pixels)


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no pipes in folders")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="is a pipe"):
        read_photo(tmp_path / "a.jpg")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_grey_stays_grey_when_colour_is_painted_on_it(tmp_path, pixels, suffix):
    photo = read_photo(saved(tmp_path / "grey.png", pixels[..., 1]))
    write_photo(photo.with_pixels(pixels), tmp_path / f"out{suffix}")
    assert np.ptp(read_photo(tmp_path / f"out{suffix}").pixels, axis=2).max() <= 1
    if suffix in (".jpg", ".png", ".tif", ".bmp"):
        assert Image.open(tmp_path / f"out{suffix}").mode == "L"


@pytest.mark.parametrize("suffix", [".png", ".webp", ".heic", ".avif", ".tif", ".bmp", ".gif"])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_stays(tmp_path, pixels, suffix, mode):
    alpha = np.full(pixels.shape[:2], 255, np.uint8)
    alpha[:32] = 0
    image = Image.fromarray(np.dstack([pixels, alpha])).convert(mode, palette=Image.Palette.ADAPTIVE)
    write_photo(read_photo(saved(tmp_path / "a.png", image)), tmp_path / f"out{suffix}")
    assert distance(read_photo(tmp_path / f"out{suffix}").alpha, alpha) < 1


def test_what_was_transparent_is_white_in_a_jpeg(tmp_path, pixels):
    write_photo(Photo(pixels, alpha=np.zeros(pixels.shape[:2], np.uint8)), tmp_path / "a.jpg")
    assert read_photo(tmp_path / "a.jpg").pixels.min() == 255


@pytest.mark.parametrize("suffix", [*TAGGED, ".bmp"])
def test_wide_gamut_looks_the_same_going_in_and_coming_out(tmp_path, pixels, display_p3, suffix):
    native = in_profile(pixels, display_p3)
    assert distance(np.asarray(native), pixels) > 2
    photo = read_photo(saved(tmp_path / "p3.png", native, icc_profile=display_p3))
    assert distance(photo.pixels, pixels) < 0.5
    write_photo(photo, tmp_path / f"out{suffix}", quality=100)
    assert distance(read_photo(tmp_path / f"out{suffix}").pixels, pixels) < 2


@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_colours_named_by_a_code_are_honoured(tmp_path, pixels, display_p3, suffix):
    path = saved(tmp_path / f"a{suffix}", np.asarray(in_profile(pixels, display_p3)), quality=100)
    content = bytearray(path.read_bytes())
    struct.pack_into(">HH", content, content.index(b"colrnclx") + 8, 12, 13)  # Display P3
    path.write_bytes(content)
    write_photo(read_photo(path), tmp_path / "out.png")
    assert distance(read_photo(tmp_path / "out.png").pixels, pixels) < 1.8
    profile = ImageCms.ImageCmsProfile(io.BytesIO(Image.open(tmp_path / "out.png").info["icc_profile"]))
    assert profile.profile.profile_description == "Display P3"


def test_colours_beyond_srgb_keep_their_values_beside_an_edit(tmp_path, display_p3):
    red = np.full((300, 8, 3), (255, 0, 0), np.uint8)
    photo = read_photo(saved(tmp_path / "p3.png", red, icc_profile=display_p3))
    edited = photo.pixels.copy()
    edited[280:] = (200, 120, 90)
    write_photo(photo.with_pixels(edited), tmp_path / "out.png")
    written = Image.open(tmp_path / "out.png")
    assert read_photo(tmp_path / "out.png").space.name == "Display P3"
    assert np.array_equal(np.asarray(written)[:280], red[:280])
    assert distance(read_photo(tmp_path / "out.png").pixels[280:], edited[280:]) <= 1


def test_a_profile_loses_its_device_tags_and_keeps_its_colours(tmp_path, pixels, display_p3):
    profile = bytearray(display_p3 + b"mmod\0\0\0\0SERIAL42")
    struct.pack_into(">4sII", profile, tag_entry(profile, b"chrm"), b"mmod", len(display_p3), 16)
    struct.pack_into(">I", profile, 0, len(profile))
    source = saved(tmp_path / "screenshot.png", in_profile(pixels, display_p3), icc_profile=bytes(profile))
    write_photo(read_photo(source), tmp_path / "out.png")
    assert b"SERIAL42" not in Image.open(tmp_path / "out.png").info["icc_profile"]
    assert distance(read_photo(tmp_path / "out.png").pixels, pixels) < 0.5


@pytest.fixture
def exif():
    tags = Image.Exif()
    tags[TAG.Artist], tags[TAG.Copyright] = "SECRET name", "© Agency".encode()
    tags.get_ifd(ExifTags.IFD.Exif).update(
        {TAG.BodySerialNumber: "SECRET serial", TAG.DateTimeOriginal: "2020:01:02 03:04:05"}
    )
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET place"
    tags[ExifTags.IFD.Exif] = tags[ExifTags.IFD.GPSInfo] = 0
    return tags


@pytest.mark.parametrize("suffix", TAGGED)
@pytest.mark.parametrize("keep_credits", [False, True])
def test_exports_hold_no_tags_but_date_and_copyright_on_request(tmp_path, pixels, exif, suffix, keep_credits):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "SECRET author")
    source = saved(
        tmp_path / f"a{suffix}", pixels, exif=exif, xmp=b"<x>SECRET</x>", comment="SECRET", pnginfo=text
    )
    assert b"SECRET" in source.read_bytes()
    output = tmp_path / f"out{suffix}"
    write_photo(read_photo(source), output, keep_credits=keep_credits)
    assert b"SECRET" not in output.read_bytes()
    assert ("© Agency".encode() in output.read_bytes()) == keep_credits
    with Image.open(output) as written:
        details = written.getexif().get_ifd(ExifTags.IFD.Exif)
        assert details == ({TAG.DateTimeOriginal: "2020:01:02 03:04:05"} if keep_credits else {})
        assert ExifTags.IFD.GPSInfo not in written.getexif()


def test_a_phones_second_picture_and_motion_clip_are_left_behind(tmp_path, pixels):
    source = saved(
        tmp_path / "a.jpg", pixels, format="MPO", save_all=True, append_images=[Image.new("L", (9, 9))]
    )
    source.write_bytes(source.read_bytes() + b"\0\0\0\x18ftypmp42")
    write_photo(read_photo(source), tmp_path / "out.jpg")
    written = (tmp_path / "out.jpg").read_bytes()
    assert (written.count(b"\xff\xd8"), written.count(b"ftyp"), written[-2:]) == (1, 0, b"\xff\xd9")
    assert distance(read_photo(tmp_path / "out.jpg").pixels, pixels) < 5


def test_a_large_heic_is_tiled_and_keeps_its_size_and_colours(tmp_path, pixels, display_p3, monkeypatch):
    monkeypatch.setattr("guise.core.media.photo.writer.HEIC_FRAME_PIXELS", 1000)
    monkeypatch.setattr("guise.core.media.photo.writer.HEIC_TILE_SIDE", 64)
    photo = read_photo(saved(tmp_path / "a.png", in_profile(pixels[1:], display_p3), icc_profile=display_p3))
    write_photo(replace(photo, credits={TAG.Copyright: "Mine"}), tmp_path / "a.heic", keep_credits=True)
    assert read_photo(tmp_path / "a.heic").credits == {TAG.Copyright: "Mine"}
    assert b"grid" in (tmp_path / "a.heic").read_bytes()
    assert distance(read_photo(tmp_path / "a.heic").pixels, pixels[1:]) < 2
    write_photo(Photo(pixels), tmp_path / "plain.heic")
    assert distance(read_photo(tmp_path / "plain.heic").pixels, pixels) < 2


def test_a_heic_thumbnail_is_left_behind(tmp_path, pixels):
    source = saved(tmp_path / "a.heic", pixels, thumbnails=[64])
    assert b"thmb" in source.read_bytes()
    write_photo(read_photo(source), tmp_path / "out.heic")
    assert b"thmb" not in (tmp_path / "out.heic").read_bytes()


def test_a_tiffs_reduced_copy_is_not_a_page(tmp_path, pixels):
    import tifffile

    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(pixels)
        file.write(pixels[::4, ::4], subfiletype=1)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, pixels)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif", ".gif"])
def test_an_animation_does_not_pass_for_its_first_frame(tmp_path, pixels, suffix):
    path = saved(
        tmp_path / f"a{suffix}", pixels, save_all=True, append_images=[Image.fromarray(255 - pixels)]
    )
    with pytest.raises(InputError, match="animation of 2 frames"):
        read_photo(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_cut_short_gives_one_line_that_names_it(tmp_path, pixels, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    write_photo(Photo(pixels), path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=rf"^.*cut\{suffix}: .*damaged.*$"):
        read_photo(path)


@pytest.mark.parametrize("size", [(16_000, 16_000), (40_000, 10)])
def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path, pixels, size):
    content = bytearray(saved(tmp_path / "a.png", pixels).read_bytes())
    struct.pack_into(">II", content, 16, *size)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match="250 megapixels"):
        read_photo(tmp_path / "a.png")


def test_an_unknown_output_suffix_is_a_wrong_call(tmp_path, pixels):
    with pytest.raises(UsageError, match=r"\.jpg, \.png"):
        write_photo(Photo(pixels), tmp_path / "a.doc")
