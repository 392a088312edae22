"""An opened image's pixels, in 8 bits. Pillow misreads a few kinds of file, and says nothing."""

import io
import re
import struct
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, TiffImagePlugin

from guise.core.media.colour.codes import BT2020, YCGCO
from guise.core.media.metadata import leftovers
from guise.core.media.photo import extra_channel

_READ_AHEAD = b"\xff\0" * 8  # as much as libjpeg reads past the last pixel, in bits that mean nothing
_HUFFMAN, _SCAN, _END_MARKER = b"\xff\xc4", b"\xff\xda", b"\xff\xd9"
_TAG = ExifTags.Base
_YCBCR, _PLANES, _UNSIGNED = 6, 2, 1  # in TIFF's photometric interpretation, configuration and sample format
# Matrices of ITU-T H.273 that libavif or libheif lack. YCgCo is one in the limited range only.
_LACKED = re.compile(b"(?s)(colrnclx....)\0(\x08\0|[\x0a\x0b\x0d-\x0f].)")
_FULL_RANGE = 0x80
_CODESTREAM, _SECOND_CHANNEL = b"\xff\x4f\xff\x51", 41  # JPEG 2000's mark, and the bytes from it to that


def with_known_matrix(file: BinaryIO) -> BinaryIO:
    """A HEIC or AVIF file with a stand-in for a matrix that the libraries lack. `pixels_of` undoes it."""
    file.seek(0)
    return io.BytesIO(
        _LACKED.sub(lambda at: at[1] + bytes([0, _stand_in(at[2][0]), _FULL_RANGE]), file.read())
    )


def _stand_in(matrix: int) -> int:
    """One that turns nearly all of this matrix's samples into RGB without clipping."""
    return YCGCO if matrix == YCGCO else BT2020


def pixels_of(image: ImageFile.ImageFile, file: BinaryIO, chunks: dict[bytes, bytes]) -> Image.Image:
    """`chunks` are the file's parts, by name."""
    lacked = _LACKED.match(b"colrnclx" + chunks.get(b"nclx", b""))
    # FFmpeg keeps their depth, but gives only one plain picture: without alpha, or libheif's turn and crop.
    beyond = {b"iref"} if image.format == "AVIF" else {b"iref", b"irot", b"imir", b"clap"}
    if _is_misread(image, file) or (lacked and image.mode == "RGB" and not chunks.keys() & beyond):
        from guise.core.media.photo import ffmpeg

        with ffmpeg.opened(file, image.width * image.height * 2, heif=bool(lacked)) as container:
            picture, _, image.info["others"] = ffmpeg.picture_in(container)
        return picture
    if lacked:
        return _in_own_matrix(image, *struct.unpack(">3HB", chunks[b"nclx"][:7]))
    if image.format == "PSD":
        file.seek(0)
        return extra_channel.of_psd(image, file.read())
    if image.format == "ICNS":  # only the picture within it has its palette and transparency
        image = image.icns.getimage()  # type: ignore[attr-defined]
    return eight_bits(_loaded(image, file))


def _is_misread(image: ImageFile.ImageFile, file: BinaryIO) -> bool:
    """By Pillow, and not by FFmpeg."""
    several = len(image.getbands()) > 1
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        planes = tags.get(_TAG.PlanarConfiguration) == _PLANES
        if planes and image.mode in ("LA", "La"):
            raise ValueError("its transparency cannot be read")
        if image.mode == "L" and tags.get(_TAG.SampleFormat, (_UNSIGNED,))[0] != _UNSIGNED:
            raise ValueError("its samples are signed bytes")
        deep = planes and np.max(tags.get(_TAG.BitsPerSample, 1)) > 8
        shared = tags.get(_TAG.YCbCrSubSampling) != (1, 1)
        shared &= tags.get(_TAG.PhotometricInterpretation) == _YCBCR
        return several and not image.use_load_libtiff and bool(deep or shared)
    if image.format == "JPEG2000" and image.mode in ("LA", "RGB", "RGBA"):  # deep white would turn black
        file.seek(0)
        bits, across, down = file.read().partition(_CODESTREAM)[2][_SECOND_CHANNEL:][:3]
        return image.mode == "LA" or (bits % 128 + 1 > 8 and across >= down)  # FFmpeg lacks deep 4:4:0
    if isinstance(image, JpegImagePlugin.JpegImageFile):  # only lossy ones have tables
        return several and not image.quantization
    return image.format == "FITS" and image.tile[0].codec_name == "raw"


def _in_own_matrix(image: Image.Image, primaries: int, transfer: int, matrix: int, flags: int) -> Image.Image:
    """Back from the stand-in to the stored samples, and from those to RGB. Tiles and alpha are no trouble."""
    import av

    from guise.core.media.colour import rare_matrices, yuv

    forward, zero = yuv.coefficients(BT2020, True)
    forward = np.linalg.inv(rare_matrices.FROM_YCGCO) if matrix == YCGCO else forward
    samples = cv2.transform(np.asarray(image.convert("RGB"), np.float32), np.column_stack([forward, zero]))
    frame = av.VideoFrame(*image.size, "yuv444p16le")
    for plane, values in zip(yuv.planes_of(frame, "<u2"), cv2.split(samples), strict=True):
        plane[:] = (values * 256).clip(0, 0xFFFF)
    frame.color_primaries, frame.color_trc, frame.colorspace = primaries, transfer, matrix
    frame.color_range = 1 + bool(flags & _FULL_RANGE)
    shown = Image.fromarray(cv2.convertScaleAbs(rare_matrices.converted(frame).to_ndarray(), alpha=1 / 257))
    if image.has_transparency_data:
        shown.putalpha(image.getchannel("A"))
    return shown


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
