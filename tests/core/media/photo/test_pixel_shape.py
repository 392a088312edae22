import struct

import av
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import dropped_from, photo_from, read_photo, write_photo
from tests.stills import saved

TAG = ExifTags.Base
PIXELS = np.random.default_rng(0).integers(0, 256, (64, 32, 3), np.uint8)


def exif(across, down, unit=2):
    (tags := Image.Exif()).update({TAG.XResolution: across, TAG.YResolution: down, TAG.ResolutionUnit: unit})
    return tags


def patched(path, change):
    path.write_bytes(change(saved(path, PIXELS).read_bytes()))


def psd(path, number, content):
    resource = struct.pack(">4sH2xI", b"8BIM", number, len(content)) + content
    head = struct.pack(">4sH6xHIIHHII", b"8BPS", 1, 3, 64, 32, 8, 3, 0, len(resource))
    path.write_bytes(head + resource + bytes(6) + PIXELS.transpose(2, 0, 1).tobytes())


def tga(content):
    extension = (495).to_bytes(2, "little").ljust(474, b"\0") + b"\3\0\1\0" + bytes(17)
    return content[:-26] + extension + (len(content) - 26).to_bytes(4, "little") + content[-22:]


def jp2(content, kind):
    box, at = struct.pack(">I4sI4s4H2b", 26, b"res ", 18, kind, 3, 1, 10, 1, 4, 3), content.index(b"jp2c") - 4
    return content[:35] + bytes([content[35] + 26]) + content[36:at] + box + content[at:]


def by_ffmpeg(path, codec, format):
    context = av.CodecContext.create(codec, "w")
    context.width, context.height, context.pix_fmt = 32, 64, format
    context.sample_aspect_ratio = 3
    path.write_bytes(bytes(context.encode(av.VideoFrame.from_ndarray(PIXELS).reformat(format=format))[0]))


# In each, a pixel is three times as wide as it is high.
WIDE = {
    **{
        f"dpi.{kind}": lambda path: saved(path, PIXELS, dpi=(100, 300))
        for kind in ("jpg", "png", "tif", "bmp")
    },
    **{
        f"exif.{kind}": lambda path: saved(path, PIXELS, exif=exif(100, 300))
        for kind in ("jpg", "png", "webp", "avif")
    },
    "disagreeing.jpg": lambda path: saved(path, PIXELS, dpi=(72, 72), exif=exif(100, 300)),
    "no-unit.jpg": lambda path: saved(path, PIXELS, exif=exif(1, 3, unit=1)),
    "coarse.png": lambda path: saved(path, PIXELS, dpi=(0.254, 0.762)),
    "no-unit.tif": lambda path: tifffile.imwrite(path, PIXELS, resolution=(1, 3), resolutionunit=1),
    "float.tif": lambda path: tifffile.imwrite(
        path, np.float32(PIXELS / 255), photometric="rgb", resolution=(100, 300)
    ),
    "a.pcx": lambda path: patched(path, lambda old: old[:12] + struct.pack("<HH", 100, 300) + old[16:]),
    "a.gif": lambda path: patched(path, lambda old: old[:12] + bytes([3 * 64 - 15]) + old[13:]),
    "a.tga": lambda path: patched(path, tga),
    "captured.jp2": lambda path: patched(path, lambda old: jp2(old, b"resc")),
    "shown.jp2": lambda path: patched(path, lambda old: jp2(old, b"resd")),
    "dpi.psd": lambda path: psd(path, 1005, struct.pack(">I4xI4x", 100 << 16, 300 << 16)),
    "shape.psd": lambda path: psd(path, 1064, struct.pack(">Id", 2, 3)),
    "a.dpx": lambda path: by_ffmpeg(path, "dpx", "rgb24"),
    "a.exr": lambda path: by_ffmpeg(path, "exr", "gbrpf32le"),
}


def width_of(photo):
    return photo.dpi and round(photo.dpi[1] / photo.dpi[0], 1)


@pytest.mark.parametrize("name", WIDE)
def test_oblong_pixels_are_known_however_a_file_says_so(tmp_path, name):
    WIDE[name](tmp_path / name)
    assert width_of(read_photo(tmp_path / name)) == 3


def test_and_in_an_image_that_another_program_holds(tmp_path):
    with Image.open(saved(tmp_path / "a.png", PIXELS, dpi=(100, 300))) as image:
        assert width_of(photo_from(image)[1]) == 3


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("dpi", [(100, 300), (300, 150)])
def test_an_export_keeps_their_shape_or_says_that_it_cannot(tmp_path, format, dpi):
    photo = read_photo(saved(tmp_path / "a.png", PIXELS, dpi=dpi))
    write_photo(photo, output := tmp_path / f"b{format.suffixes[0]}")
    lost = format.name in ("PPM", "QOI")
    assert width_of(again := read_photo(output)) == (None if lost else width_of(photo))
    assert format.lossy or np.array_equal(again.pixels, PIXELS)
    assert ("oblong" in " ".join(dropped_from(photo, format))) == lost
