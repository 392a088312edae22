"""Options that several commands share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import InputError
from core.faces import DETECTORS

if TYPE_CHECKING:
    from core.batch.inputs import Input

MAX_JOBS = 61  # the most processes that Python can wait for on Windows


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
    parser.add_argument(
        "--jobs",
        type=whole_number(1, MAX_JOBS),
        metavar="N",
        help="worker processes (default: by cores and memory)",
    )


def inputs_from(paths: Sequence[Path], skip: Path | None = None) -> "list[Input]":
    """The photos and videos that the paths hold. Finding none is an error."""
    from core.batch.inputs import find_inputs

    if inputs := find_inputs(paths, skip):
        return inputs
    raise InputError(f"{', '.join(map(str, paths))}: holds no photos or videos")
