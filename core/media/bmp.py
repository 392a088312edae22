"""Writing a BMP with transparency. Pillow writes the oldest header, under which readers ignore alpha."""

import struct

from PIL import Image

_FILE = struct.Struct("<2sI4xI")  # BITMAPFILEHEADER: mark, file size, start of the pixels
_INFO = struct.Struct("<IiiHHIIii8x4I4s48x")  # BITMAPV4HEADER
_BIT_FIELDS = 3  # the "compression" that says where each channel lies
_MASKS = (0x00FF0000, 0x0000FF00, 0x000000FF, 0xFF000000)  # red, green, blue, alpha


def encode_with_alpha(image: Image.Image, dpi: tuple[float, float]) -> bytes:
    rows = image.convert("RGBA").tobytes("raw", "BGRA", 0, -1)  # from the bottom up
    start = _FILE.size + _INFO.size
    per_metre = (round(each / 0.0254) for each in dpi)
    info = _INFO.pack(
        _INFO.size, *image.size, 1, 32, _BIT_FIELDS, len(rows), *per_metre, *_MASKS, b"sRGB"[::-1]
    )
    return _FILE.pack(b"BM", start + len(rows), start) + info + rows
