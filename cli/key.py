"""`guise key new`: make a secret key."""

import argparse
from pathlib import Path

from guise.cli import console
from guise.keys import KeyFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", type=str.lower, choices=["new"])
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="where to keep the key; it must not exist yet"
    )


def run(args: argparse.Namespace) -> int:
    key = KeyFile.make(args.file)
    console.say(
        f"Made {args.file}. Keep it secret, and keep a copy: without it, exports cannot be restored. "
        f"Pseudonyms need both it and {args.file}.people, which their first use makes.",
        key.warning,
    )
    return console.OK
