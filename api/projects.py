"""A project's file, which another window or program may change while it is open."""

import os
from pathlib import Path

from guise.core.export.project import Project
from guise.core.export.project_file import SUFFIX, load_project
from guise.core.media.files.kinds import Kind, kind_of
from guise.core.media.files.paths import real, stamp_of


def is_project(path: Path) -> bool:
    """By its name or its content."""
    return not os.path.isdir(path) and (path.suffix.lower() == SUFFIX or kind_of(path) is Kind.PROJECT)  # noqa: PTH112


def version_of(path: Path) -> object:
    """What changes when the file is written again."""
    return stamp_of(real(path))


def read_project(path: Path) -> tuple[Project, object]:
    """With a `version_of` the file that is no newer than what was read."""
    version = version_of(path)
    return load_project(path), version
