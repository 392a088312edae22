"""An opened image's pixels, in 8 bits. Pillow misreads a few kinds of file, and says nothing."""

import io
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, TiffImagePlugin

from guise.core.media import leftovers

_READ_AHEAD = b"\xff\0" * 8  # as much as libjpeg reads past the last pixel, in bits that mean nothing
_HUFFMAN, _SCAN, _END_MARKER = b"\xff\xc4", b"\xff\xda", b"\xff\xd9"
_TAG = ExifTags.Base
_YCBCR, _PLANES, _UNSIGNED = 6, 2, 1  # in TIFF's photometric interpretation, configuration and sample format
_YCGCO, _UNCONVERTED = 8, (10, 11, 13, 14)  # matrices of ITU-T H.273; libavif and libheif lack the others


def pixels_of(image: ImageFile.ImageFile, file: BinaryIO, chunks: dict[bytes, bytes]) -> Image.Image:
    """`chunks` are the file's parts, by name."""
    matrix, full = (codes := chunks.get(b"nclx", b"")).ljust(7, b"\0")[5:7]
    if matrix == _YCGCO and not full:
        return _limited_ycgco(image, file, codes)
    if _is_for_ffmpeg(image, chunks, matrix):
        from guise.core.media import photo_ffmpeg

        with photo_ffmpeg.opened(
            file, image.width * image.height * 2, heif=image.format != "TIFF"
        ) as container:
            return photo_ffmpeg.picture_in(container)[0]
    if image.format == "PSD" and image.tile[0].codec_name == "packbits":
        # The pixels follow the row lengths of every channel, of which Pillow skips only those that it shows.
        file.seek(12)
        more = 2 * image.height * (int.from_bytes(file.read(2), "big") - len(image.tile))
        image.tile = [tile._replace(offset=tile.offset + more) for tile in image.tile]
    return eight_bits(_loaded(image, file))


def _is_for_ffmpeg(image: ImageFile.ImageFile, chunks: dict[bytes, bytes], matrix: int) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        deep = tags.get(_TAG.PlanarConfiguration) == _PLANES and np.max(tags.get(_TAG.BitsPerSample, 1)) > 8
        shared = tags.get(_TAG.PhotometricInterpretation) == _YCBCR and tags.get(_TAG.YCbCrSubSampling) != (
            1,
            1,
        )
        return len(image.getbands()) > 1 and not image.use_load_libtiff and bool(deep or shared)
    # FFmpeg gives only one plain picture: without transparency, and without libheif's turn and crop.
    beyond = {b"iref"} if image.format == "AVIF" else {b"iref", b"irot", b"imir", b"clap"}
    return image.mode == "RGB" and not chunks.keys() & beyond and matrix in _UNCONVERTED


def _limited_ycgco(image: ImageFile.ImageFile, file: BinaryIO, codes: bytes) -> Image.Image:
    """The libraries know only its full range. So it is read as that, tiles, alpha and all, and stretched."""
    file.seek(0)
    content = file.read().replace(b"colrnclx" + codes, b"colrnclx" + codes[:6] + b"\x80")
    whole = type(image)(io.BytesIO(content))
    stretch = np.clip(np.rint((np.arange(256) - 16) * 255 / 219), 0, 255).astype(int).tolist()
    return whole.point(
        [level for band in whole.getbands() for level in (range(256) if band == "A" else stretch)]
    )


def _loaded(image: ImageFile.ImageFile, file: BinaryIO) -> Image.Image:
    """The image, decoded. A JPEG needs all its pixels but no end marker, which some phones leave out."""
    if not isinstance(image, JpegImagePlugin.JpegImageFile):
        image.load()
        return image
    file.seek(0)
    content = file.read()

    def ending_in(tail: bytes) -> Image.Image:
        whole = JpegImagePlugin.JpegImageFile(io.BytesIO(content + tail))
        whole.load()
        return whole

    end, progressive = leftovers.jpeg_end(content), image.info.get("progressive")
    last_scan = content.rfind(_SCAN, 0, end)
    single = not progressive and content[last_scan + 4] == image.layers
    if end and single and _HUFFMAN in content[:last_scan][-500:]:  # an arithmetic code needs the marker
        content = content[: end - 2].rstrip(b"\xff")  # at the marker, libjpeg would fill the rest with grey
    if end or not progressive:
        return ending_in(_READ_AHEAD)
    # libjpeg shows no progressive file before the marker. Its scans are whole if no filler gets into them.
    first, second = (ending_in(filler * 256 + _END_MARKER) for filler in (b"\0", b"\x6d"))
    if first.tobytes() != second.tobytes():
        raise EOFError("image file is truncated")
    return first


def eight_bits(image: Image.Image) -> Image.Image:
    """Deep grey. Pillow would clip it to white, and leaves a TIFF's depth and polarity to its caller."""
    if image.mode == "La":  # premultiplied, which Pillow converts to nothing else
        return image.convert("LA")
    if image.mode != "F" and image.mode.partition(";")[0] != "I":
        return image
    stored: Any = getattr(image, "tag_v2", {})
    values = np.asarray(image)
    if getattr(image, "use_load_libtiff", False) and stored.prefix == b"MM" and values.itemsize == 4:
        # libtiff has swapped the bytes, and Pillow does it again.
        values = (values.astype(np.int16) if stored[_TAG.BitsPerSample][0] == 16 else values).byteswap()
    if image.mode == "I" and stored and stored.get(_TAG.SampleFormat, (_UNSIGNED,))[0] == _UNSIGNED:
        values = values.view(np.uint32)
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        levels = (values >> (stored.get(ExifTags.Base.BitsPerSample, (16,))[0] - 8)).astype(np.uint8)
    else:  # of no fixed range: from 0 to 1, or as much more as the picture takes
        light = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
        low, high = min(light.min(), 0), max(light.max(), 1)
        levels = np.rint((light - low) * (255 / (high - low))).astype(np.uint8)
    white_is_zero = stored.get(ExifTags.Base.PhotometricInterpretation) == 0
    grey = Image.fromarray(255 - levels if white_is_zero else levels)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey
