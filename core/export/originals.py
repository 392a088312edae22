"""Telling an earlier export that is in no list from somebody's original of the same name."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import InputError
from guise.core.export.inputs import is_video, photo_header
from guise.core.media.photo.opening import CODEC_ERRORS, open_image
from guise.core.media.photo.photo import read_photo
from guise.core.media.photo.raw import is_raw

_CAMERA_TAG = re.compile("creation_?(time|date)|location|make|model", re.IGNORECASE)  # in a video
_FOREIGN_TAGS = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.GPSInfo, ExifTags.Base.Software)
# What editors leave and Guise never writes: among Pillow's `info`, and in XMP.
_EDITORS_INFO = {"adobe", "chromaticity", "gamma", "progressive", "srgb"}
_EDITORS_XMP = re.compile(b"CreatorTool|ModifyDate|xmpMM:")
_CELLS = 64  # along each side of a sketch
_SAME, _DETAIL = 2, 6  # grey levels: what compression does to a cell's mean, and a step that is no noise
_LEAST_SAME = 0.15  # of the cells with detail; in a close portrait, all but hair and clothes is altered
_BLOCK = 8  # pixels
_GRAIN, _PATCH = (5, 5), (12, 12)  # pixels: what grain is finer than, and where it is compared
_AGREEMENT = 0.7  # of the grain's signs, from -1 to 1; at 0.6, framed portraits on one backdrop can pass
_PAINTED = 20  # grey levels; a new face moves some block's mean by about 60, and hard compression by up to 15


def from_a_camera(path: Path) -> bool:
    """Whether a file has tags that no export of Guise has."""
    with contextlib.suppress(InputError, *CODEC_ERRORS):
        if photo_header(path) is None:
            from guise.core.media.packets.source import open_container

            with open_container(path) as container:
                return any(_CAMERA_TAG.search(tag) for tag in container.metadata)
        with path.open("rb") as file:
            if is_raw(file, path.suffix):
                return True
            tags = image.getexif() if (image := open_image(file)) else ()
        return any(tag in tags for tag in _FOREIGN_TAGS)
    return False


def _pictures(path: Path) -> Iterator[Pixels]:
    """A photo, or a video's frames as far as they can be read. Nothing for any other file."""
    with contextlib.suppress(InputError):
        if is_video(path):
            from guise.core.media.video.reader import VideoReader

            with VideoReader(path, quick=True) as reader:
                yield from (frame.pixels for frame in reader.frames())
        else:
            yield read_photo(path).pixels


def holds_a_picture(path: Path) -> bool:
    return next(_pictures(path), None) is not None


def resaved(path: Path) -> bool:
    """Whether a photo shows that another program saved it last."""
    with contextlib.suppress(*CODEC_ERRORS), path.open("rb") as file:
        if image := open_image(file):
            texts = getattr(image, "text", {}).keys() - {"XML:com.adobe.xmp"}
            comment = image.format != "JPEG2000" and image.info.get("comment")  # its encoder signs
            marks = _EDITORS_INFO & image.info.keys() or _EDITORS_XMP.search(image.info.get("xmp") or b"")
            return bool(texts or comment or marks)
    return False


def looks_exported(path: Path, source: Path, *, expected: bool, reported: bool) -> bool:
    """Whether a file shows its source, with a part painted over. A mere re-save may be somebody's master.

    Where an export is `expected`, it will do that the source shows in the corners of a tight crop.
    One that is `reported` need only differ from it: a cover may fill the whole picture.
    """
    for number, (one, other) in enumerate(zip(_pictures(path), _pictures(source), strict=False)):
        if one.shape != other.shape:
            return False
        if not (number or reported or _mostly_same(one, other) or (expected and _share_grain(one, other))):
            return False
        blocks = [np.asarray(_grey(each).reduce(_BLOCK)) for each in (one, other)]
        if cv2.absdiff(*blocks).max() > _PAINTED:
            return True
    return False


def _grey(pixels: Pixels) -> Image.Image:
    return Image.fromarray(pixels).convert("L")


def _mostly_same(*pictures: Pixels) -> bool:
    """Whether two agree where they have detail. Portraits on one backdrop agree only elsewhere."""
    one, other = (
        np.asarray(_grey(each).resize((_CELLS, _CELLS), Image.Resampling.BOX), float) for each in pictures
    )
    detail = np.maximum(*(np.hypot(*np.gradient(cells)) for cells in (one, other))) > _DETAIL
    same = np.abs(one - other) <= _SAME
    # Any two pictures cross each other's brightness here and there, but not over a whole neighbourhood.
    same = np.lib.stride_tricks.sliding_window_view(np.pad(same, 1, "edge"), (3, 3)).all(axis=(2, 3))
    return bool(same[detail].mean() >= _LEAST_SAME if detail.any() else same.all())


def _share_grain(*pictures: Pixels) -> bool:
    """Whether two agree in tone and grain, as two exposures never do. In two quarters: a logo lies in one."""
    one, other = (np.asarray(_grey(each), np.float32) for each in pictures)
    signs = np.sign((one - cv2.blur(one, _GRAIN)) * (other - cv2.blur(other, _GRAIN)))
    agreeing = cv2.blur(signs, _PATCH, borderType=cv2.BORDER_CONSTANT) > _AGREEMENT
    same = agreeing & (cv2.blur(np.abs(one - other), _PATCH) <= _SAME / 2)
    quarters = (part for half in np.array_split(same, 2) for part in np.array_split(half, 2, axis=1))
    return sum(bool(each.any()) for each in quarters) > 1
