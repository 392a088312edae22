"""From the files and folders that a user names to the photos and videos in them."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.errors import InputError
from guise.core.export.report import some_of
from guise.core.media.files.kinds import Kind, kind_of
from guise.core.media.files.paths import absolute, same_file, typed_path
from guise.core.media.photo.formats import MOTION_JPEG_SUFFIXES, PHOTO_SUFFIXES, RAW_SUFFIXES
from guise.core.media.photo.opening import Header, read_header
from guise.core.media.video.export import VIDEO_SUFFIXES

_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` has on Windows only
# Files with these names are taken in even if they cannot be read, so that they fail by name.
_PICTURE_SUFFIXES = (*PHOTO_SUFFIXES, *RAW_SUFFIXES, *VIDEO_SUFFIXES, ".jxl", ".psd")


@dataclass(frozen=True)
class Input:
    """A file, and its place in an output folder."""

    path: Path
    relative: Path


@dataclass(frozen=True)
class PassedOver:
    """A file or folder within an input folder that is no input, and why."""

    path: Path
    reason: str

    def to_dict(self) -> dict[str, str]:
        return {"path": str(self.path), "reason": self.reason}


def photo_header(path: Path) -> Header | None:
    """A still photo's header; None for a video, an animated picture or a file that cannot be read."""
    try:
        header = read_header(path)
    except InputError:
        return None
    return None if header.animated or path.suffix.lower() in MOTION_JPEG_SUFFIXES else header


def is_video(path: Path) -> bool:
    """Whether a file takes the way of videos. Photos are told without the cost of loading FFmpeg."""
    if photo_header(path) or not os.path.isfile(path):  # noqa: PTH113 (Path's raises for some names)
        return False
    from guise.core.media.video import reader

    return reader.is_video(path)


def is_picture(path: Path) -> bool:
    """Whether a file is a photo or a video, by its name or its content."""
    return path.suffix.lower() in _PICTURE_SUFFIXES or bool(photo_header(path)) or is_video(path)


def _is_hidden(path: Path) -> bool:
    with contextlib.suppress(OSError):
        status = path.lstat()
        if getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN:  # Windows
            return True
        if getattr(status, "st_flags", 0) & stat.UF_HIDDEN:  # macOS
            return True
    return path.name.startswith(".") or path.name in _SYSTEM_FOLDERS


def _is_link(folder: Path) -> bool:
    """Windows' junctions too."""
    return folder.is_symlink() or getattr(folder.lstat(), "st_reparse_tag", 0) == _JUNCTION


def _walk(folder: Path, skip: Path | None) -> Iterator[Path | PassedOver]:
    try:
        children = sorted(folder.iterdir())
    except OSError:
        yield folder  # reading it will name the cause
        return
    for child in children:
        if _is_hidden(child):
            yield PassedOver(child, "not downloaded from iCloud" if child.suffix == ".icloud" else "hidden")
        elif not os.path.isdir(child):  # noqa: PTH112
            kind = kind_of(child) or Kind.OTHER
            if kind is not Kind.OTHER and child.suffix.lower() not in PHOTO_SUFFIXES:
                yield PassedOver(child, kind.value)
            elif is_picture(child):
                yield child
            else:
                yield PassedOver(child, "not a photo or video" if os.access(child, os.R_OK) else "unreadable")
        elif skip and same_file(child, skip):
            yield PassedOver(child, "the output folder")
        elif _is_link(child):
            yield PassedOver(child, "a link to a folder")
        else:
            yield from _walk(child, skip)


def search(paths: Sequence[Path], skip: Path | None = None) -> tuple[list[Input], list[PassedOver]]:
    """Each photo and video once, in the order given and by name within a folder, and all else that was met.

    Hidden files, other files than pictures and the folder `skip` are passed over, unless named outright.
    Two or more folders each keep their own name in the output.
    """
    folders = [path for path in paths if os.path.isdir(path)]  # noqa: PTH112
    found: dict[Path, Input] = {}
    passed: dict[Path, PassedOver] = {}
    for path in paths:
        if path not in folders:
            found.setdefault(absolute(path), Input(path, Path(path.name)))
            continue
        top = Path(path.resolve().name if len(folders) > 1 else "")
        for each in _walk(path, skip):
            if isinstance(each, PassedOver):
                passed.setdefault(absolute(each.path), each)
            else:
                found.setdefault(absolute(each), Input(each, top / each.relative_to(path)))
    named = set(map(absolute, paths))
    return list(found.values()), [each for place, each in passed.items() if place not in named]


def pictures_in(paths: Sequence[Path], skip: Path | None = None) -> tuple[list[Input], list[PassedOver]]:
    """As `search`, but finding none is an error."""
    inputs, passed = search(paths, skip)
    if not inputs:
        others = f" (passed over: {some_of([each.path.name for each in passed])})"
        raise InputError(f"{', '.join(map(str, paths))}: holds no photos or videos{others if passed else ''}")
    return inputs, passed


def names_a_folder(typed: str) -> bool:
    """Whether an output, as it was typed, is a folder: one that exists, or a name that ends in a slash."""
    return typed.endswith(("/", os.sep, "/.", f"{os.sep}.")) or os.path.isdir(typed_path(typed))  # noqa: PTH112
