"""Pixels to a new file's bytes, with no tags but those that are asked for."""

import io
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from guise.core.domain.arrays import Pixels
from guise.core.media import bmp, tags
from guise.core.media.formats import Format
from guise.core.media.xmp import Description, Panorama, as_box, as_gif_block, xmp_of

# A large HEIC is stored in tiles, as phones do: one HEVC frame of its size takes much memory, and few devices
# can show it.
HEIC_FRAME_PIXELS, HEIC_TILE_SIDE = 16_000_000, 1024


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
    has_iptc, has_dpi = name in ("JPEG", "TIFF"), name in ("JPEG", "PNG", "TIFF", "BMP")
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
        return bmp.encode_with_alpha(image, options.get("dpi", (0, 0)))
    if format.name == "HEIF":
        return heic(np.asarray(image), options)
    image.save(file := io.BytesIO(), format.name, **options)
    content, xmp = file.getvalue(), options.get("xmp")
    if xmp and format.name == "GIF":  # only the later version has such blocks
        return b"GIF89a" + content[6:-1] + as_gif_block(xmp) + content[-1:]
    return content + as_box(xmp) if xmp and format.name == "JPEG2000" else content


def heic(values: Pixels, options: dict[str, Any]) -> bytes:
    """Straight from the array, RGB or RGBA. The way through Pillow takes three more copies, and a plugin."""
    import pillow_heif

    (height, width, channels), file = values.shape, io.BytesIO()
    if channels == 3 and height * width > HEIC_FRAME_PIXELS:
        options = options | {"tile_size": HEIC_TILE_SIDE}
    pillow_heif.encode("RGBA"[:channels], (width, height), values.reshape(-1).data, file, **options)
    return file.getvalue()
