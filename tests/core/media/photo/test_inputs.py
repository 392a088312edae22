import contextlib
import io
import re
import shutil
import struct
import subprocess

import av
import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, IptcImagePlugin, JpegImagePlugin

from guise.core.domain.errors import InputError
from guise.core.media.metadata.xmp import Description, as_box, xmp_of
from guise.core.media.photo.opening import read_header
from guise.core.media.photo.photo import as_saved, read_photo, write_photo
from tests import clips, containers, stills
from tests.stills import distance, saved

TAG = ExifTags.Base


@pytest.fixture(scope="module")
def pixels(portrait):
    return np.ascontiguousarray(portrait[60:188, 180:276])


@pytest.mark.parametrize("name", ["JPEG2000", "TGA", "PPM", "QOI", "PCX", "SGI", "DDS", "DIB", "ICO"])
def test_whatever_pillow_reads_is_a_photo(tmp_path, pixels, name):
    source = saved(tmp_path / "a", pixels, format=name, sizes=[(96, 128), (24, 32)])
    assert np.array_equal(read_photo(source).pixels, pixels)
    header = read_header(source)
    assert header.format.name == (name if header.writable else "PNG")


@pytest.mark.parametrize(
    ("codec", "stored"),
    [("dpx", "gbrp10le"), ("pam", "rgba"), ("jpegls", "rgb24"), ("xwd", "rgb24"), ("alias_pix", "bgr24")],
)
def test_whatever_ffmpeg_reads_is_a_photo(tmp_path, pixels, codec, stored):
    source = stills.by_ffmpeg(tmp_path / f"a.{codec}", pixels, "rgb24", codec, stored)
    assert distance(read_photo(source).pixels, pixels) < 1
    assert read_header(source).pixel_count == 96 * 128


@pytest.mark.parametrize(("codec", "stored"), [("dpx", "gbrp10le"), ("pam", "rgba"), ("exr", "gbrpf32le")])
def test_one_of_those_that_is_cut_short_is_refused(tmp_path, pixels, codec, stored):
    source = stills.by_ffmpeg(tmp_path / f"a.{codec}", pixels, "rgb24", codec, stored)
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged"):
        read_photo(source)


@pytest.mark.parametrize(
    ("kind", "white", "how"),
    [
        ("f4", 1, {}),
        ("f2", 1, {}),
        ("i2", 2**15 - 1, {}),
        ("u4", 2**32 - 1, {}),
        ("i4", 2**31 - 1, {"planarconfig": "separate", "byteorder": ">", "compression": "zlib"}),
        ("u2", 2**16 - 1, {"planarconfig": "separate"}),
        ("u2", 2**16 - 1, {"planarconfig": "separate", "compression": "zlib"}),
    ],
)
def test_a_deep_colour_tiff_is_read_rightly(tmp_path, pixels, kind, white, how):
    values = (pixels.transpose(2, 0, 1) if how else pixels) / 255 * white
    private = [(0xC123, 2, 0, "a program's own")]
    tifffile.imwrite(
        source := tmp_path / "a.tif", values.astype(kind), photometric="rgb", extratags=private, **how
    )
    assert distance(read_photo(source).pixels, pixels) < 1
    source.write_bytes(source.read_bytes()[:-500])
    with pytest.raises(InputError):
        read_photo(source)


@pytest.mark.parametrize("kind", ["u2", "u4"])
def test_deep_inks_in_planes_are_read_rightly(tmp_path, pixels, kind):
    inks = np.dstack([255 - pixels, pixels[..., :1] // 4])
    Image.frombytes("CMYK", (96, 128), inks).save(tmp_path / "plain.tif")
    values = inks.transpose(2, 0, 1).astype(kind) * (np.iinfo(kind).max // 255)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="separated", planarconfig="separate")
    assert distance(read_photo(tmp_path / "a.tif").pixels, read_photo(tmp_path / "plain.tif").pixels) < 0.1


@pytest.mark.parametrize(
    ("shape", "kind", "how"),
    [
        ((64, 64, 3), "f4", {"tile": (32, 32)}),
        ((3, 64, 64), "u2", {"tile": (32, 32), "planarconfig": "separate"}),
        ((2, 64, 64), "u1", {"extrasamples": [1], "planarconfig": "separate", "compression": "zlib"}),
        ((2, 64, 64), "u1", {"extrasamples": [2], "planarconfig": "separate", "compression": "zlib"}),
    ],
)
def test_a_tiff_that_would_come_out_blank_is_refused(tmp_path, shape, kind, how):
    photometric = "rgb" if 3 in shape else "minisblack"
    tifffile.imwrite(tmp_path / "a.tif", np.full(shape, 200, kind), photometric=photometric, **how)
    with pytest.raises(InputError, match="8 or 16 bits"):
        read_photo(tmp_path / "a.tif")


def test_a_png_whose_tag_has_a_wrong_checksum_is_read_as_viewers_read_it(tmp_path, pixels):
    content = saved(source := tmp_path / "a.png", pixels).read_bytes()
    source.write_bytes(content[:33] + b"\0\0\0\3tEXta\0b\0\0\0\0" + content[33:])
    assert np.array_equal(read_photo(source).pixels, pixels) and read_photo(source).writable
    source.write_bytes(source.read_bytes()[:-500])
    with pytest.raises(InputError, match="damaged"):
        read_photo(source)


def test_a_predictor_that_ffmpeg_would_misread_is_refused(tmp_path, pixels):
    values = pixels.astype("u4") << 24
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", compression="zlib", predictor=True)
    with pytest.raises(InputError, match="8 or 16 bits"):
        read_photo(tmp_path / "a.tif")


def samples_in(matrix, pixels):
    """Luma and the two colour differences, by the sums of ITU-T H.273."""
    red, green, blue = np.moveaxis(pixels / 255, 2, 0)
    if matrix == 8:
        return (red + 2 * green + blue) / 4, (2 * green - red - blue) / 4, (red - blue) / 2
    return green, (0.986566 * blue - green) / 2, (red - 0.991902 * green) / 2


@pytest.mark.parametrize("matrix", [8, 11])
@pytest.mark.parametrize("tile_size", [0, 64])
def test_a_transparent_heic_in_a_matrix_that_the_libraries_lack(tmp_path, pixels, tile_size, matrix):
    luma, first, second = samples_in(matrix, pixels)
    # Without a matrix, green, blue and red are stored as they are, in that order.
    stored = np.dstack([128 + 224 * second, 16 + 219 * luma, 128 + 224 * first, 255 + 0 * luma])
    stored[:8, :, 3] = 0
    how = {"quality": -1, "chroma": 444, "matrix_coefficients": 0, "tile_size": tile_size}
    source = with_matrix(saved(tmp_path / "a.heic", np.uint8(stored.round()), **how), matrix)
    shown = read_photo(source).pixels
    assert distance(shown[8:], pixels[8:]) < 1.5 and (shown[:8] == 255).all()


def with_matrix(path, matrix):
    """In the limited range."""
    content = bytearray(path.read_bytes())
    for found in re.finditer(b"colrnclx", bytes(content)):
        content[found.end() + 5 : found.end() + 7] = matrix, 0
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("matrix", [8, 10, 11, 12, 13, 14, 15])
@pytest.mark.parametrize(("suffix", "tiled"), [(".avif", False), (".heic", False), (".heic", True)])
def test_no_rare_matrix_is_refused(tmp_path, pixels, suffix, tiled, matrix):
    stored = pixels if tiled else np.dstack([pixels, pixels[..., 0]])
    source = with_matrix(saved(tmp_path / f"a{suffix}", stored, tile_size=64 * tiled, speed=10), matrix)
    assert read_photo(source).pixels.shape == pixels.shape


@pytest.mark.parametrize(
    ("codec", "stored"), [("jpeg2000", "rgb48le"), ("jpeg2000", "rgba64le"), ("ljpeg", "yuvj444p")]
)
def test_colours_that_pillow_would_misread(tmp_path, pixels, codec, stored):
    values = np.pad(pixels, ((16, 0), (0, 0), (0, 0)), constant_values=255)
    source = stills.by_ffmpeg(tmp_path / "a", values * np.uint16(257), "rgb48le", codec, stored)
    assert distance(read_photo(source).pixels, values) < 1.5


def test_formats_of_old_programs(tmp_path, pixels):
    def chunk(name, content):
        return name + struct.pack(">I", len(content)) + content

    def iptc(compression, content):
        fields = {(3, 60): b"\1\0", (3, 20): b"\0\x60", (3, 30): b"\0\x80", (3, 120): compression}
        records = (fields | {(8, 10): content}).items()
        return b"".join(struct.pack(">3BH", 0x1C, *tag, len(text)) + text for tag, text in records)

    grey, path = pixels[..., 1], tmp_path / "a"
    head = chunk(b"BMHD", struct.pack(">HH4xB5xBBHH", 96, 128, 8, 1, 1, 96, 128))
    palette = chunk(b"CMAP", bytes(np.arange(256, dtype=np.uint8).repeat(3)))
    amiga = chunk(b"FORM", b"PBM " + head + palette + chunk(b"BODY", grey.tobytes()))
    old_tga = saved(path, grey, format="TGA").read_bytes()[:-26]
    wrapped = saved(path, grey, format="JPEG", quality=100).read_bytes()
    for content in (amiga, old_tga, iptc(b"\1", grey.tobytes()), iptc(b"\5", wrapped)):
        path.write_bytes(content)
        assert distance(read_photo(path).pixels[..., 0], grey) < 1
    path.write_bytes(iptc(b"\5", saved(path, grey, format="EPS").read_bytes()))
    with pytest.raises(InputError, match="not a picture"):
        read_photo(path)
    path.write_text('/* XPM */\nstatic char *a[] = {\n"2 1 2 1",\n"a c red",\n"b c white",\n"ab"};\n')
    assert read_photo(path).pixels.tolist() == [[[255, 0, 0], [255, 255, 255]]]
    icon = saved(path, Image.new("RGB", (16, 16), "red").quantize(), format="ICNS")
    assert read_photo(icon).pixels[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("how", [{}, {"byteorder": ">", "compression": "zlib"}])
@pytest.mark.parametrize(("kind", "white"), [("f4", 1), ("i2", 32767), ("i4", 2**31 - 1), ("u4", 2**32 - 1)])
def test_a_deep_grey_tiff_is_read_rightly_or_refused(tmp_path, kind, white, how):
    ramp = np.linspace(0, 1, 256)[None]
    tifffile.imwrite(source := tmp_path / "a.tif", (ramp * white).astype(kind), **how)
    if how and kind == "u4":
        with pytest.raises(InputError, match="8 or 16 bits"):
            read_photo(source)
    else:
        assert distance(read_photo(source).pixels[..., 0], ramp * 255) < 0.1


@pytest.mark.parametrize(("codec", "stored"), [("sgi", "rgb48be"), ("bmp", "rgb444le"), ("xbm", "monow")])
def test_what_only_ffmpeg_reads_rightly_of_pillows_formats(tmp_path, codec, stored):
    halves = np.zeros((16, 16, 3), np.uint8)
    halves[:4] = 255
    source = stills.by_ffmpeg(tmp_path / "a", halves, "rgb24", codec, stored)
    assert distance(read_photo(source).pixels, halves) < 8


def test_a_tiff_with_shared_colour_samples_or_premultiplied_grey(tmp_path, pixels):
    encoder = av.CodecContext.create("tiff", "w")
    encoder.height, encoder.width, encoder.pix_fmt = *pixels.shape[:2], "yuv420p"
    encoder.options = {"compression_algo": "raw"}
    (packet,) = encoder.encode(
        av.VideoFrame.from_ndarray(np.array(pixels), "rgb24").reformat(format="yuv420p")
    )
    (source := tmp_path / "a.tif").write_bytes(bytes(packet))
    assert distance(read_photo(source).pixels, pixels) < 3
    tifffile.imwrite(
        source, np.uint8([[[50, 255], [0, 0]]]), photometric="minisblack", extrasamples=["assocalpha"]
    )
    assert read_photo(source).pixels[0, :, 0].tolist() == [50, 255]


def test_a_packed_photoshop_file_with_saved_selections(tmp_path, pixels):
    planes = np.dstack([pixels, pixels[..., :2]]).transpose(2, 0, 1)
    header = struct.pack(">4sH6xHIIHH12xH", b"8BPS", 1, 5, 128, 96, 8, 3, 1) + b"\0\x61" * 5 * 128
    (tmp_path / "a.psd").write_bytes(
        header + b"".join(b"\x5f" + row.tobytes() for row in planes.reshape(-1, 96))
    )
    assert np.array_equal(read_photo(tmp_path / "a.psd").pixels, pixels)


def cut_out(pixels):
    """A channel that leaves only the top of a picture, with a soft edge."""
    return np.uint8([255] * 60 + [128] * 4 + [0] * 64)[:, None].repeat(pixels.shape[1], axis=1)


@pytest.mark.parametrize("meaning", ["unspecified", "unassalpha", "assocalpha"])
@pytest.mark.parametrize(
    ("mode", "kind", "white", "how"),
    [
        ("RGB", "u1", 255, {}),
        ("RGB", "f4", 1, {}),
        ("RGB", "u2", 0xFFFF, {"planarconfig": "separate"}),
        ("L", "u2", 0xFFFF, {}),
        ("CMYK", "u1", 255, {}),
        ("CMYK", "u1", 255, {"compression": "zlib", "predictor": True, "rowsperstrip": 16}),
    ],
)
def test_a_tiffs_extra_channel_is_transparency_only_if_it_says_so(
    tmp_path, pixels, mode, kind, white, how, meaning
):
    image, extra = Image.fromarray(pixels).convert(mode), cut_out(pixels)
    photometric = {"RGB": "rgb", "L": "minisblack", "CMYK": "separated"}[mode]
    profile = {"icc_profile": stills.pale_inks()} if mode == "CMYK" else {}
    plain = read_photo(saved(tmp_path / "plain.tif", image, **profile)).pixels
    colours = np.atleast_3d(image) * (extra[..., None] / 255 if meaning == "assocalpha" else 1)
    values = (np.dstack([colours, extra]) * (white / 255)).astype(kind)
    values = values.transpose(2, 0, 1) if "planarconfig" in how else values
    told = {"photometric": photometric, "extrasamples": [meaning], "iccprofile": profile.get("icc_profile")}
    tifffile.imwrite(tmp_path / "a.tif", values, **told, **how)
    share = 1 if meaning == "unspecified" else extra[..., None] / 255
    assert np.abs(read_photo(tmp_path / "a.tif").pixels - (plain * share + 255 * (1 - share))).max() < 3


@pytest.mark.parametrize(
    ("layers", "first_id", "transparent"), [(-1, None, True), (1, None, False), (0, 0, True), (0, 3, False)]
)
@pytest.mark.parametrize(
    ("mode", "extras", "packed"),
    [("RGB", 1, False), ("RGB", 1, True), ("RGB", 2, True), ("L", 1, False), ("CMYK", 1, True)],
)
def test_so_is_a_photoshop_files(tmp_path, pixels, mode, extras, packed, layers, first_id, transparent):
    image, extra = Image.fromarray(pixels).convert(mode), cut_out(pixels)
    colours = 255 - np.asarray(image) if mode == "CMYK" else image
    rows = np.dstack([colours, *[extra] * extras]).transpose(2, 0, 1).reshape(-1, 96)
    kind = 8, {"L": 1, "RGB": 3, "CMYK": 4}[mode]
    ids = b"" if first_id is None else b"8BIM" + struct.pack(">H2xII", 1053, 4, first_id)
    content = struct.pack(">4sH6xHIIHH4xI", b"8BPS", 1, len(rows) // 128, 128, 96, *kind, len(ids)) + ids
    content += struct.pack(">IIh", 6, 2, layers) if layers else bytes(4)
    if packed:
        content += b"\0\1" + b"\0\x61" * len(rows) + b"".join(b"\x5f" + row.tobytes() for row in rows)
    else:
        content += b"\0\0" + rows.tobytes()
    (tmp_path / "a.psd").write_bytes(content)
    share = extra[..., None] / 255 if transparent else 1
    expected = np.asarray(image.convert("RGB")) * share + 255 * (1 - share)
    assert np.abs(read_photo(tmp_path / "a.psd").pixels - expected).max() < 2


@pytest.mark.parametrize(
    ("photometric", "channels", "kind", "how"),
    [
        ("separated", 4, "f2", {}),
        ("separated", 4, "i2", {}),
        ("rgb", 3, "i1", {}),
        ("minisblack", 1, "i1", {}),
        ("miniswhite", 1, "f2", {}),
        ("miniswhite", 2, "u1", {"extrasamples": [2]}),
    ],
)
def test_a_tiff_whose_samples_no_library_reads_rightly_is_refused(tmp_path, photometric, channels, kind, how):
    tifffile.imwrite(
        tmp_path / "a.tif", np.ones((8, 8, channels), kind).squeeze(), photometric=photometric, **how
    )
    with pytest.raises(InputError, match="8 or 16 bits"):
        read_photo(tmp_path / "a.tif")


@pytest.mark.parametrize("place", ["exif", "xmp", "damaged"])
@pytest.mark.parametrize("kind", ["jp2", "psd", "deep psd"])
def test_photoshop_and_jpeg_2000_files_are_turned_as_their_tags_say(tmp_path, pixels, kind, place):
    (exif := Image.Exif())[TAG.Orientation] = 6
    packet = stills.xmp('xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"')
    tags = {"exif": exif.tobytes()[6:], "xmp": packet, "damaged": b"MM?"}[place]
    if kind == "jp2":
        box = (
            as_box(tags)
            if place == "xmp"
            else struct.pack(">I20s", 24 + len(tags), b"uuidJpgTiffExif->JP2") + tags
        )
        content = saved(tmp_path / "a.jp2", pixels).read_bytes() + box
    else:
        named = b"8BIM" + struct.pack(">H4sI2s", 1000, b"\2ab", 1, b"x")
        own = b"8BIM" + struct.pack(">H2xI", 1060 if place == "xmp" else 1058, len(tags)) + tags
        resources, depth = named + own + bytes(len(own) % 2), 1 + (kind == "deep psd")
        content = struct.pack(">4sH6xHIIHH4xI", b"8BPS", 1, 3, 128, 96, 8 * depth, 3, len(resources))
        content += resources + bytes(6) + pixels.transpose(2, 0, 1).repeat(depth).tobytes()
    (tmp_path / "a").write_bytes(content)
    assert distance(read_photo(tmp_path / "a").pixels, np.rot90(pixels, -(place != "damaged"))) < 1


def test_a_tiff_that_only_ffmpeg_reads_keeps_its_notice_and_source_type(tmp_path, pixels):
    packet = xmp_of(Description(source_type="trainedAlgorithmicMedia"))
    told = [(TAG.Copyright, "s", 0, "Agency"), (700, "B", len(packet), packet)]
    tifffile.imwrite(tmp_path / "a.tif", np.float32(pixels / 255), photometric="rgb", extratags=told)
    photo = read_photo(tmp_path / "a.tif")
    assert (photo.credits, photo.source_type) == ({TAG.Copyright: "Agency"}, "trainedAlgorithmicMedia")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program, whose zscale makes these")
@pytest.mark.parametrize(("matrix", "curve"), [("ycgco", 13), ("ictcp", 16), ("ictcp", 18)])
def test_a_rare_matrix_gives_the_colours_that_went_in(tmp_path, pixels, matrix, curve):
    source = saved(tmp_path / "a.png", pixels // 2)
    line = (
        f"-v error -i a.png -vf format=gbrp,zscale=pin=bt2020:tin={curve}:min=gbr:rin=full:p=bt2020:"
        f"t={curve}:m={matrix}:r=limited,format=yuv444p10 -colorspace {matrix} -color_trc {curve} "
        "-color_primaries bt2020 -crf 0 -cpu-used 8 a.avif"
    )
    if subprocess.run(["ffmpeg", *line.split()], cwd=tmp_path).returncode:
        pytest.skip("this ffmpeg lacks zscale or libaom")
    stills.with_chunks(source, {b"cICP": bytes([9, curve, 0, 1])})
    assert distance(read_photo(tmp_path / "a.avif").pixels, read_photo(source).pixels) < 1.5


@pytest.mark.parametrize("codec", ["exr", "hdr", "pfm"])
def test_linear_light_is_shown_as_a_viewer_shows_it(tmp_path, pixels, codec):
    light = stills.light_of(pixels).astype(np.float32)
    source = stills.by_ffmpeg(tmp_path / "a", light, "gbrpf32le", codec, "gbrpf32le")
    assert distance(read_photo(source).pixels, pixels) < 1


@pytest.mark.parametrize(("kind", "white"), [(np.float32, 1), (np.float32, 900), (np.int32, 70_000)])
def test_thirty_two_bits(tmp_path, kind, white):
    ramp = np.linspace(0, 1, 256)[None]
    photo = read_photo(saved(tmp_path / "a.tif", (ramp * white).astype(kind)))
    assert distance(photo.pixels[..., 0], ramp * 255) < 0.1


def test_a_sixteen_bit_pgm_and_a_transparent_level(tmp_path):
    deep = np.array([[0x4040, 0x8080]], np.uint16)
    cv2.imwrite(str(tmp_path / "a.pgm"), deep)
    assert read_photo(tmp_path / "a.pgm").pixels[0, :, 0].tolist() == [0x40, 0x80]
    assert read_photo(saved(tmp_path / "a.png", deep, transparency=0x4040)).alpha.tolist() == [[0, 255]]


def test_a_photoshop_file_gives_the_picture_that_its_layers_make(tmp_path, pixels):
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, 128, 96, 8, 3) + bytes(14)
    (tmp_path / "a.psd").write_bytes(header + pixels.transpose(2, 0, 1).tobytes())
    assert np.array_equal(read_photo(tmp_path / "a.psd").pixels, pixels)


def test_postscript_and_playlists_are_refused(tmp_path, pixels):
    saved(tmp_path / "a.png", pixels)
    with pytest.raises(InputError, match="PostScript"):
        read_photo(saved(tmp_path / "b.jpg", pixels, format="EPS"))
    (tmp_path / "c.jpg").write_text("ffconcat version 1.0\nfile a.png\n")
    with pytest.raises(InputError, match="not a picture"):
        read_photo(tmp_path / "c.jpg")


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]
)
def test_a_jpeg_needs_its_pixels_but_no_end_marker(tmp_path, pixels, options):
    source = saved(tmp_path / "a.jpg", pixels, quality=90, **options)
    whole, content = read_photo(source).pixels, source.read_bytes()
    source.write_bytes(content[:-2])
    assert np.array_equal(read_photo(source).pixels, whole)
    for missing in (40, 300, len(content) // 2):
        source.write_bytes(content[:-missing])
        with pytest.raises(InputError, match="damaged"):
            read_photo(source)


@pytest.mark.parametrize("how", [{}, {"optimize": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_that_lacks_pixels_is_refused_though_it_has_its_end_marker(tmp_path, pixels, how):
    content = saved(source := tmp_path / "a.jpg", pixels, **how).read_bytes()
    assert np.array_equal(read_photo(source).pixels, Image.open(source))
    source.write_bytes(content[: len(content) // 2] + content[-2:])
    with pytest.raises(InputError, match="truncated"):
        read_photo(source)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".heic", ".avif"])
def test_an_unfinished_download_does_not_pass_in_silence(tmp_path, portrait, suffix):
    content = saved(source := tmp_path / f"a{suffix}", portrait[:240, 70:390]).read_bytes()
    assert not read_photo(source).notes
    source.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    try:
        told = read_photo(source).notes
    except InputError as error:
        told = error
    assert "damaged" in str(told)


def test_a_clip_that_is_appended_to_a_heic_is_told_of(tmp_path, pixels):
    content = saved(source := tmp_path / "a.heic", pixels).read_bytes()
    source.write_bytes(content + b"\0\0\0\x18sefdMotionPhoto_Data")
    assert "motion clip" in str(read_photo(source).notes)


@pytest.mark.parametrize("suffix", [".ppm", ".pgm", ".bmp", ".gif"])
def test_what_follows_a_plain_picture_is_told_of(tmp_path, pixels, suffix):
    source = saved(tmp_path / f"a{suffix}", pixels[..., 0] if suffix == ".pgm" else pixels)
    assert not read_photo(source).notes
    source.write_bytes(source.read_bytes() + b"something else " * 4)
    assert "after the picture" in str(read_photo(source).notes)


def test_a_fits_file_is_read_in_colour_and_its_other_pictures_are_told_of(tmp_path, pixels):
    photo = read_photo(containers.save(tmp_path / "a.fits", [pixels] * 3, "fits", pix_fmt="gbrp"))
    assert distance(photo.pixels, pixels) < 1 and "2 other pictures" in str(photo.notes)


def test_an_icons_other_sizes_are_told_of(tmp_path, pixels):
    source = saved(tmp_path / "a.ico", pixels, sizes=[(96, 128), (24, 32)])
    assert "another picture" in str(read_photo(source).notes)


@pytest.mark.parametrize("content", [b"\xff\x0a\xfa\x7f\x01\x90\x08\x06\x01\0\x48\0", b'<svg width="9"/>'])
def test_a_format_that_ffmpeg_knows_and_cannot_decode_is_refused(tmp_path, content):
    (tmp_path / "a").write_bytes(content + bytes(64))
    with pytest.raises(InputError, match="not a picture"):
        read_header(tmp_path / "a")


def test_a_heic_that_only_exif_turns(tmp_path, pixels):
    exif = Image.Exif()
    exif[TAG.Orientation] = 1
    source = saved(tmp_path / "a.heic", np.rot90(pixels), exif=exif, quality=90)
    upright, turned = (struct.pack(">HHIH", TAG.Orientation, 3, 1, each) for each in (1, 6))
    source.write_bytes(source.read_bytes().replace(upright, turned))
    assert distance(read_photo(source).pixels, pixels) < 3


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
def test_what_was_cropped_from_view_stays_out(tmp_path, pixels, suffix):
    source = saved(tmp_path / f"a{suffix}", pixels, quality=95, speed=10)
    stills.with_property(source, b"clap", struct.pack(">8i", 40, 1, 60, 1, -8, 1, 10, 1))
    photo = read_photo(stills.with_property(source, b"irot", b"\1"))
    assert distance(photo.pixels, np.rot90(pixels[44:104, 20:60])) < 3
    assert "cropped" in " ".join(photo.notes)


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
def test_oblong_pixels_are_made_square(tmp_path, pixels, suffix):
    source = saved(tmp_path / f"a{suffix}", pixels, speed=10)
    stills.with_property(source, b"pasp", struct.pack(">II", 2, 1))
    assert read_photo(stills.with_property(source, b"irot", b"\1")).pixels.shape == (192, 128, 3)


@pytest.mark.parametrize(("suffix", "main"), [(".heic", 0), (".heic", 1), (".tif", 0), (".mpo", 0)])
def test_of_several_views_or_pages_the_main_one_is_taken(tmp_path, pixels, suffix, main):
    views = [Image.fromarray(pixels), Image.fromarray(255 - pixels)]
    options = {"append_images": views[1:], "primary_index": main} | (
        {} if suffix == ".tif" else {"quality": 95}
    )
    photo = read_photo(saved(tmp_path / f"a{suffix}", views[0], save_all=True, **options))
    assert distance(photo.pixels, np.asarray(views[main])) < 3
    assert "another picture" in photo.notes[0]


def test_a_tiff_that_begins_with_its_preview(tmp_path, pixels):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(pixels[::4, ::4], subfiletype=1)
        file.write(pixels)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, pixels)


@pytest.mark.parametrize("how", [{}, {"byteorder": ">"}, {"bigtiff": True}])
def test_a_tiff_whose_picture_lies_within_its_preview(tmp_path, pixels, how):
    with tifffile.TiffWriter(tmp_path / "a.tif", **how) as file:
        file.write(pixels[::4, ::4], subfiletype=1, subifds=2, extratags=[(TAG.Orientation, 3, 1, 8)])
        file.write(pixels[::2, ::2], subfiletype=1)
        file.write(pixels, compression="zlib")
    with pytest.raises(InputError) if "bigtiff" in how else contextlib.nullcontext():  # no library finds it
        photo = read_photo(tmp_path / "a.tif")
        assert np.array_equal(photo.pixels, np.rot90(pixels)) and "preview" in " ".join(photo.notes)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic", ".avif", ".tif", ".bmp", ".gif"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_plain_file_has_nothing_to_report(tmp_path, pixels, suffix, mode):
    image = Image.fromarray(pixels[1:]).convert("RGB" if suffix == ".jpg" else mode)
    photo = read_photo(saved(tmp_path / f"a{suffix}", image, speed=10))
    assert photo.notes == () and (photo.dpi is None or suffix == ".bmp")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp", ".heic"])
def test_the_resolution_stays_and_turns_with_the_picture(tmp_path, pixels, suffix):
    exif = Image.Exif()
    exif[TAG.Orientation] = 6
    for name in ("a.jpg", "a.png", "a.tif"):
        source = saved(tmp_path / name, pixels, dpi=(300, 150), exif=exif)
        write_photo(read_photo(source), tmp_path / f"out{suffix}")
        with Image.open(tmp_path / f"out{suffix}") as written:
            dpi = written.info.get("dpi") or [written.getexif()[tag] for tag in (282, 283)]
        assert [round(each) for each in dpi] == [150, 300], name


@pytest.mark.parametrize(("quality", "subsampling"), [(40, 2), (75, 2), (85, 1), (92, 0), (98, 2)])
def test_a_jpeg_keeps_its_quality_and_the_check_sees_that(tmp_path, pixels, quality, subsampling):
    source = saved(tmp_path / "a.jpg", pixels, quality=quality, subsampling=subsampling)
    write_photo(photo := read_photo(source), output := tmp_path / "out.jpg")
    assert Image.open(output).quantization == Image.open(source).quantization
    assert JpegImagePlugin.get_sampling(Image.open(output)) == subsampling
    assert np.array_equal(as_saved(photo.pixels, photo.format, like=photo), read_photo(output).pixels)
    write_photo(photo, output, quality=10)
    assert output.stat().st_size < 0.8 * source.stat().st_size


@pytest.mark.parametrize("suffix", [".webp", ".avif", ".heic"])
def test_other_lossy_formats_keep_about_their_size(tmp_path, portrait, suffix):
    source = saved(tmp_path / f"a{suffix}", portrait[:200], quality=60, speed=9)
    write_photo(read_photo(source), output := tmp_path / f"out{suffix}")
    assert 0.7 < output.stat().st_size / source.stat().st_size < 1.4


def test_a_lossless_webp_stays_lossless(tmp_path, pixels):
    write_photo(read_photo(saved(tmp_path / "a.webp", pixels, lossless=True)), tmp_path / "out.webp")
    assert np.array_equal(Image.open(tmp_path / "out.webp"), pixels)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic", ".avif", ".tif"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptcs_and_xmps_notices_are_kept_on_request(tmp_path, pixels, suffix, encoding):
    rights = (
        '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">Zoë &amp; &lt;Co&gt;</rdf:li></rdf:Alt></dc:rights>'
    )
    iptc = stills.iptc_segment({116: "© Café".encode(encoding)})
    photo = read_photo(saved(tmp_path / "a.jpg", pixels, xmp=stills.xmp(elements=rights), extra=iptc))
    write_photo(photo, output := tmp_path / f"out{suffix}")
    assert read_photo(output).credits == {} and b"Caf" not in output.read_bytes()
    write_photo(photo, output, keep_credits=True)
    with Image.open(output) as written:
        packet, records = written.info["xmp"].decode(), IptcImagePlugin.getiptcinfo(written)
        assert "Zoë &amp; &lt;Co&gt;" in packet
        assert "© Café" in (records[2, 116].decode() if suffix in (".jpg", ".tif") else packet)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic", ".avif", ".tif"])
def test_a_panoramas_projection_stays_without_its_bearing(tmp_path, pixels, suffix):
    attributes = 'GPano:ProjectionType="equirectangular" GPano:PoseHeadingDegrees="123.4"'
    sizes = {"FullPanoWidthPixels": 400, "CroppedAreaImageWidthPixels": 96}
    elements = "".join(f"<GPano:{name}>{value}</GPano:{name}>" for name, value in sizes.items())
    source = saved(tmp_path / "a.jpg", pixels, xmp=stills.xmp(attributes, elements))
    write_photo(read_photo(source), output := tmp_path / f"out{suffix}")
    assert b'GPano:ProjectionType="equirectangular"' in output.read_bytes()
    panorama = read_photo(output).panorama
    assert (panorama.geometry, panorama.all_round) == (sizes, False) and b"123.4" not in output.read_bytes()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF", "GIF", "QOI"])
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, pixels, name):
    random, exif = np.random.default_rng(0), Image.Exif()
    exif[TAG.Orientation], exif[TAG.Copyright] = 6, "Agency"
    Image.fromarray(pixels[:32, :32]).save(
        file := io.BytesIO(), name, exif=exif, xmp=stills.SPHERE, dpi=(9, 9)
    )
    refused = 0
    for _ in range(40):
        content = np.frombuffer(file.getvalue(), np.uint8).copy()
        content[random.integers(0, min(600, len(content)), 3)] = random.integers(0, 256, 3)
        (tmp_path / "a").write_bytes(content[: random.choice([len(content), 200])])
        try:
            write_photo(read_photo(tmp_path / "a"), tmp_path / "out.png", keep_credits=True)
        except InputError as error:
            refused += str(error).startswith(str(tmp_path))
    assert refused


def test_a_video_in_the_place_of_a_photo_is_not_called_damaged(tmp_path, pixels):
    with pytest.raises(InputError, match="a photo is needed"):
        read_photo(clips.save(tmp_path / "a.mp4", [pixels] * 2))
