"""Options that the commands about templates share."""

import argparse
from pathlib import Path

from guise.cli.options import add_options
from guise.core.suppression.variants import DEFAULT_VARIANT, VARIANTS


def add_recogniser_arguments(parser: argparse.ArgumentParser, matcher: str = "built-in") -> None:
    options = {
        "--matcher NAME": f"{{}}; auto is SFace if it is installed (default: {matcher})",
        "--device NAME": "where the networks run: {} (default: auto)",
    }
    add_options(parser, options)
    parser.set_defaults(matcher=matcher, device="auto")


def add_pfrnet_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pfrnet",
        default=DEFAULT_VARIANT,
        metavar="MODEL",
        help=f"{', '.join(VARIANTS)}, or a file from 'guise train pfrnet' (default: {DEFAULT_VARIANT})",
    )


def add_output_arguments(parser: argparse.ArgumentParser, suffix: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=f"OUT{suffix}")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
