"""Pixels to a new file's bytes, with no tags but those that are asked for."""

import io
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from guise.core.domain.arrays import Pixels
from guise.core.media.metadata import tags
from guise.core.media.metadata.pixel_shape import with_shape
from guise.core.media.metadata.xmp import Description, Panorama, as_box, as_gif_block, xmp_of
from guise.core.media.photo.formats import Format

# A large HEIC is stored in tiles, as phones do: one HEVC frame of its size takes much memory, and few devices
# can show it.
HEIC_FRAME_PIXELS, HEIC_TILE_SIDE = 16_000_000, 1024
_BMP_FILE = struct.Struct("<2sI4xI")  # BITMAPFILEHEADER: mark, file size, start of the pixels
_BMP_INFO = struct.Struct("<IiiHHIIii8x4I4s48x")  # BITMAPV4HEADER
_BIT_FIELDS = 3  # the "compression" that says where each channel lies
_MASKS = (0x00FF0000, 0x0000FF00, 0x000000FF, 0xFF000000)  # red, green, blue, alpha


def with_tags(
    options: dict[str, Any],
    format: Format,
    credits: Mapping[int, str],
    dpi: tuple[float, float] | None,
    panorama: Panorama | None,
    described: Description,
) -> dict[str, Any]:
    """The encoder's options with these tags, each where the format keeps it."""
    name, options = format.name, dict(options)
    has_iptc, has_dpi = name in ("JPEG", "TIFF"), name not in ("WEBP", "HEIF", "AVIF")
    exif, iptc = tags.exif_of(credits, None if has_dpi else dpi), tags.iptc_of(credits)
    xmp = xmp_of(described, *((tags.xmp_notice(credits, has_iptc=has_iptc), panorama) if format.tags else ()))
    if dpi and has_dpi:
        options["dpi"] = dpi
    if name == "TIFF":
        exif.update({tag: block for tag, block in ((tags.XMP, xmp), (tags.IPTC, iptc)) if block})
        if credits:
            del options["compression"]  # libtiff, which compresses, cannot write the date's directory
    elif xmp and name == "PNG":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp.decode())
    elif xmp:
        options["xmp"] = xmp
    if iptc and name == "JPEG":  # as resource 0x0404 in Photoshop's segment
        block = b"Photoshop 3.0\0" + struct.pack(">4sHHI", b"8BIM", 0x0404, 0, len(iptc)) + iptc
        block += bytes(len(block) % 2)
        options["extra"] = struct.pack(">2sH", b"\xff\xed", 2 + len(block)) + block
    return options | ({"exif": exif} if exif else {})


def encoded(image: Image.Image, format: Format, options: dict[str, Any]) -> bytes:
    if format.name == "BMP" and image.has_transparency_data:
        return _bmp_with_alpha(image, options.get("dpi", (0, 0)))
    if format.name == "HEIF":
        return heic(np.asarray(image), options)
    image.save(file := io.BytesIO(), format.name, **options)
    content, xmp = file.getvalue(), options.get("xmp")
    if (dpi := options.get("dpi")) and dpi[0] != dpi[1]:
        content = with_shape(content, format.name, dpi, alpha=image.has_transparency_data)
    if xmp and format.name == "GIF":  # only the later version has such blocks
        return b"GIF89a" + content[6:-1] + as_gif_block(xmp) + content[-1:]
    return content + as_box(xmp) if xmp and format.name == "JPEG2000" else content


def _bmp_with_alpha(image: Image.Image, dpi: tuple[float, float]) -> bytes:
    """Pillow writes the oldest header, under which readers ignore alpha."""
    rows = image.convert("RGBA").tobytes("raw", "BGRA", 0, -1)  # from the bottom up
    start, per_metre = _BMP_FILE.size + _BMP_INFO.size, (round(each / 0.0254) for each in dpi)
    layout = *image.size, 1, 32, _BIT_FIELDS, len(rows), *per_metre, *_MASKS, b"sRGB"[::-1]
    return _BMP_FILE.pack(b"BM", start + len(rows), start) + _BMP_INFO.pack(_BMP_INFO.size, *layout) + rows


def heic(values: Pixels, options: dict[str, Any]) -> bytes:
    """Straight from the array, RGB or RGBA. The way through Pillow takes three more copies, and a plugin."""
    import pillow_heif

    (height, width, channels), file = values.shape, io.BytesIO()
    if channels == 3 and height * width > HEIC_FRAME_PIXELS:
        options = options | {"tile_size": HEIC_TILE_SIDE}
    pillow_heif.encode("RGBA"[:channels], (width, height), values.reshape(-1).data, file, **options)
    return file.getvalue()
