"""The channel after a TIFF's or Photoshop file's colours: its transparency, or just a saved selection or a
scanner's map of dust. Pillow and FFmpeg often go by the number of channels alone."""

import io
import struct

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, TiffImagePlugin

from guise.core.media.colour import spaces
from guise.core.media.metadata import containers
from guise.core.media.photo import raw

_TAG = ExifTags.Base
_NAMELESS, _PREMULTIPLIED = 0, 1  # among TIFF's kinds of extra sample
INKS = 5  # as TIFF's photometric interpretation
_CHANNEL_IDS = 1053  # Photoshop's resource; transparency's id is 0


def _with_alpha(colours: Image.Image, alpha: Image.Image, profile: bytes | None) -> Image.Image:
    if colours.mode == "CMYK":  # Pillow has no inks with transparency
        colours = spaces.in_known_space(colours, profile)[0]
    image = colours.convert("LA" if colours.mode == "L" else "RGBA")
    image.putalpha(alpha)
    return image


def of_tiff(image: Image.Image, content: bytes) -> Image.Image:
    """The pixels of a file, from what FFmpeg made of it."""
    (tags := Image.Exif()).load(content)
    if image.mode not in ("LA", "RGBA") or _TAG.ExtraSamples not in tags:
        return image
    kind = np.ravel(tags[_TAG.ExtraSamples])[0]
    colours, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
    if tags.get(_TAG.PhotometricInterpretation) == INKS:  # FFmpeg has mixed them without their profile
        told = {_TAG.PhotometricInterpretation: INKS, _TAG.ExtraSamples: _NAMELESS}
        colours = TiffImagePlugin.TiffImageFile(io.BytesIO(raw.retagged(tags, content, told)))
    if kind == _PREMULTIPLIED:
        plain = (cv2.divide(np.asarray(each), np.asarray(alpha), scale=255) for each in colours.split())
        colours = Image.merge(colours.mode, [Image.fromarray(each) for each in plain])
    return colours if kind == _NAMELESS else _with_alpha(colours, alpha, tags.get(_TAG.InterColorProfile))


def _is_transparency(psd: bytes, extras: int) -> bool:
    """Photoshop says so by a minus sign on its count of layers, and by the channel's id."""
    ids = containers.psd_resources(file := io.BytesIO(psd)).get(_CHANNEL_IDS)
    *section_sizes, layers = struct.unpack(">IIh", file.read(10).ljust(10))
    if all(section_sizes) and layers:
        return bool(layers < 0)
    return not any(ids[:4]) if ids else extras == 1


def of_psd(image: ImageFile.ImageFile, content: bytes) -> Image.Image:
    """The pixels of a file that Pillow has opened."""
    (width, height), channels, first = image.size, int.from_bytes(content[12:14]), image.tile[0]
    # Packed pixels follow the row lengths of every channel, of which Pillow skips only those that it shows.
    more = 2 * height * (channels - len(image.tile)) * (first.codec_name == "packbits")
    image.tile = [tile._replace(offset=tile.offset + more) for tile in image.tile]
    colours = image.convert("RGB" if image.mode == "RGBA" else image.mode)
    count = len(colours.getbands())
    if channels == count or not _is_transparency(content, channels - count):
        return colours
    size = width, height * (count + 1)  # the channels lie one under another
    planes = Image.frombytes("L", size, content[first.offset + more :], first.codec_name, "L")
    return _with_alpha(colours, planes.crop((0, height * count, *size)), image.info.get("icc_profile"))
