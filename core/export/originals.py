"""Telling an earlier export that is in no list from somebody's original of the same name."""

import contextlib
import re
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from guise.core.domain.arrays import Array
from guise.core.domain.errors import InputError
from guise.core.export.inputs import is_video, photo_header
from guise.core.media.photo import read_photo
from guise.core.media.photo_reader import CODEC_ERRORS, open_image

_CAMERA_TAG = re.compile("creation_?(time|date)|location|make|model", re.IGNORECASE)  # in a video
_FOREIGN_TAGS = (ExifTags.Base.Make, ExifTags.Base.Model, ExifTags.Base.GPSInfo, ExifTags.Base.Software)
_CELLS = 64  # along each side of a sketch
_SAME, _DETAIL = 2, 6  # grey levels: what compression does to a cell's mean, and a step that is no noise
_LEAST_SAME = 0.15  # of the cells with detail; in a close portrait, all but hair and clothes is altered


def from_a_camera(path: Path) -> bool:
    """Whether a file has tags that no export of Guise has."""
    with contextlib.suppress(InputError, *CODEC_ERRORS):
        if photo_header(path) is None:
            from guise.core.media.video_source import open_container

            with open_container(path) as container:
                return any(_CAMERA_TAG.search(tag) for tag in container.metadata)
        with path.open("rb") as file:
            tags = image.getexif() if (image := open_image(file)) else ()
        return any(tag in tags for tag in _FOREIGN_TAGS)
    return False


def sketch_of(path: Path) -> tuple[tuple[int, ...], Array] | None:
    """The size and the coarse brightness of a photo or a video's first frame. None for anything else."""
    try:
        if is_video(path):
            from guise.core.media.video import VideoReader

            with VideoReader(path, quick=True) as reader:
                pixels = next(reader.frames()).pixels
        else:
            pixels = read_photo(path).pixels
    except (InputError, StopIteration):
        return None
    small = Image.fromarray(pixels).convert("L").resize((_CELLS, _CELLS), Image.Resampling.BOX)
    return pixels.shape, np.asarray(small, float)


def same_but_for_faces(one: tuple[tuple[int, ...], Array], other: tuple[tuple[int, ...], Array]) -> bool:
    """Whether two sketches agree where they have detail. Portraits on one backdrop agree only elsewhere."""
    detail = np.maximum(*(np.hypot(*np.gradient(cells)) for _, cells in (one, other))) > _DETAIL
    same = np.abs(one[1] - other[1]) <= _SAME
    # Any two pictures cross each other's brightness here and there, but not over a whole neighbourhood.
    same = np.lib.stride_tricks.sliding_window_view(np.pad(same, 1, "edge"), (3, 3)).all(axis=(2, 3))
    return one[0] == other[0] and bool(same[detail].mean() >= _LEAST_SAME if detail.any() else same.all())
