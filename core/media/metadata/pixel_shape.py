"""Oblong pixels in the formats where Pillow neither reads nor writes their shape."""

import struct
from fractions import Fraction
from typing import BinaryIO

from PIL import Image

_TGA_END = struct.Struct("<I4x18s")  # where the extension lies, and the mark of version 2
_TGA_MARK = b"TRUEVISION-XFILE.\0"
_TGA_EXTENSION = struct.Struct("<H472xHH16xB")  # its size, a pixel's width and height, and the kind of alpha
_JP2_RESOLUTION = struct.Struct(">4H2b")  # down and across as fractions, and their powers of ten
_JP2_HEAD = 2**16  # bytes; the header, with its profile, comes first
_PSD_RESOLUTION, _PSD_SHAPE = 1005, 1064  # among Photoshop's resources


def width_of_pixels(image: Image.Image, file: BinaryIO) -> float:
    """In their heights. Where the file does not say, 1 or an error."""
    file.seek(0)
    if image.format == "GIF":
        return (code + 15) / 64 if (code := file.read(13)[12]) else 1
    if image.format == "TGA":
        start, mark = _TGA_END.unpack((content := file.read())[-_TGA_END.size :])
        if start and mark == _TGA_MARK:
            _, wide, tall, _ = _TGA_EXTENSION.unpack_from(content, start)
            return float(wide / tall)
    if image.format == "JPEG2000":  # Pillow reads only the resolution of the capture
        down, per_down, across, per_across, *powers = _JP2_RESOLUTION.unpack_from(
            file.read(_JP2_HEAD).partition(b"\0\0\0\x12resd")[2]
        )
        return float(down / per_down / across * per_across * 10.0 ** (powers[0] - powers[1]))
    if image.format == "PSD":
        resources = {number: content for number, _, content in getattr(image, "resources", ())}
        across, down = struct.unpack(">I4xI4x", resources.get(_PSD_RESOLUTION, b"\1" * 16))
        (shape,) = struct.unpack(">4xd", resources[_PSD_SHAPE]) if _PSD_SHAPE in resources else (1,)
        return float(shape * down / across)
    return 1


def with_shape(content: bytes, format: str, dpi: tuple[float, float], *, alpha: bool) -> bytes:
    """A file that Pillow has written, with the shape of its pixels. Other formats' stay as they are."""
    wide, tall = Fraction(min(dpi) / max(dpi)).limit_denominator(0xFFFF).as_integer_ratio()
    wide, tall = (wide, tall) if dpi[0] > dpi[1] else (tall, wide)
    if format == "GIF":
        code = min(max(round(64 * wide / tall) - 15, 1), 255)
        return b"GIF89a" + content[6:12] + bytes([code]) + content[13:]
    if format == "TGA":
        extension = _TGA_EXTENSION.pack(_TGA_EXTENSION.size, wide, tall, 3 * alpha)
        return content[: -_TGA_END.size] + extension + _TGA_END.pack(len(content) - _TGA_END.size, _TGA_MARK)
    if format == "JPEG2000":
        values = _JP2_RESOLUTION.pack(*(n for each in dpi[::-1] for n in (max(round(each), 1), 254)), 4, 4)
        box, start = b"\0\0\0\x1ares \0\0\0\x12resd" + values, content.index(b"jp2h") - 4
        end = start + int.from_bytes(content[start : start + 4])
        size = (end - start + len(box)).to_bytes(4)
        return content[:start] + size + content[start + 4 : end] + box + content[end:]
    return content
