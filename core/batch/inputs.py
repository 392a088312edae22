"""From the files and folders that a user names to the photos and videos in them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError
from core.media.files import same_file
from core.media.formats import PHOTO_SUFFIXES, RAW_SUFFIXES
from core.media.photo import Header, read_header

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
# Pictures that Guise cannot read. They are taken in so that they fail by name, and are not silently left out.
_UNREAD_SUFFIXES = (*RAW_SUFFIXES, ".3gp", ".avi", ".jp2", ".jxl", ".mpg", ".mts", ".psd", ".wmv")


@dataclass(frozen=True)
class Input:
    """A file, and its place in an output folder."""

    path: Path
    relative: Path


def photo_header(path: Path) -> Header | None:
    """A still photo's header; None for a video, an animated GIF or a file that cannot be read."""
    try:
        header = read_header(path)
    except InputError:
        return None
    return None if header.format.name == "GIF" and header.pages > 1 else header


def is_video(path: Path) -> bool:
    """Whether a file takes the way of videos. Photos are told without the cost of loading FFmpeg."""
    if photo_header(path) or not os.path.isfile(path):  # noqa: PTH113 (Path's raises for some names)
        return False
    from core.media import video

    return video.is_video(path)


def _is_picture(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in PHOTO_SUFFIXES or suffix in _UNREAD_SUFFIXES or photo_header(path):
        return True
    from core.media.video import VIDEO_SUFFIXES

    return suffix in VIDEO_SUFFIXES


def _walk(folder: Path, skip: Path | None) -> Iterator[Path]:
    try:
        children = sorted(folder.iterdir())
    except OSError:
        yield folder  # reading it will name the cause
        return
    for child in children:
        if child.name.startswith(".") or child.name in _SYSTEM_FOLDERS:
            continue
        if not os.path.isdir(child):  # noqa: PTH112
            if _is_picture(child):
                yield child
        elif not (child.is_symlink() or (skip and same_file(child, skip))):
            yield from _walk(child, skip)


def find_inputs(paths: Sequence[Path], skip: Path | None = None) -> list[Input]:
    """Each file once, in the order given and by name within a folder.

    Hidden files, other files than pictures and the folder `skip` are passed over, unless named outright.
    Two or more folders each keep their own name in the output.
    """
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112
    found: dict[str, Input] = {}
    for path in paths:
        if path in folders:
            top = Path(path.resolve().name if len(folders) > 1 else "")
            inputs = [Input(file, top / file.relative_to(path)) for file in _walk(path, skip)]
        else:
            inputs = [Input(path, Path(path.name))]
        for each in inputs:
            found.setdefault(os.path.abspath(each.path), each)  # noqa: PTH100 (a link keeps its own name)
    return list(found.values())
