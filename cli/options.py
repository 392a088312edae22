"""Options that several commands share."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from guise.core.detection import DETECTORS
from guise.core.domain.errors import InputError

if TYPE_CHECKING:
    from guise.core.export.inputs import Input, PassedOver


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argparse type for a number in a range."""

    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}, not '{text}'")
        return int(text)

    return parse


def add_detector_argument(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--detector",
        type=str.lower,
        choices=DETECTORS,
        default="auto",
        help="auto (the default) uses YuNet when it is installed",
    )


def add_jobs_argument(parser: "argparse._ActionsContainer") -> None:
    from guise.core.export.workers import MAX_WORKERS

    parser.add_argument(
        "--jobs",
        type=whole_number(1, MAX_WORKERS),
        metavar="N",
        help="worker processes (default: by cores and memory)",
    )


def names_a_folder(typed: str) -> bool:
    """Whether an output, as it was typed, is a folder: one that exists, or a name that ends in a slash."""
    return typed.endswith(("/", os.sep, "/.", f"{os.sep}.")) or os.path.isdir(typed)  # noqa: PTH112


def inputs_from(paths: Sequence[Path], skip: Path | None = None) -> "tuple[list[Input], list[PassedOver]]":
    """The photos and videos that the paths hold, and all else. Finding none is an error."""
    from guise.core.export.inputs import search
    from guise.core.export.report import some_of

    inputs, passed = search(paths, skip)
    if not inputs:
        others = f" (passed over: {some_of([each.path.name for each in passed])})"
        raise InputError(f"{', '.join(map(str, paths))}: holds no photos or videos{others if passed else ''}")
    return inputs, passed
