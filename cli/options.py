"""Arguments for the library's options. Their values pass as they were typed: `guise.options` reads them."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from guise.options import Options, rules, understood

RECIPE = {
    "--identity SCHEME": "{} (default: replace)",
    "--identity-strength X": "0 to 2.5 (default: 1)",
    "--gender CLASS[:X]": "apparent gender: keep (default), female, male, neutral, random",
    "--race CLASS[:X]": "apparent race: keep (default), black, east-asian, south-asian, white, "
    "a mix such as black+white, neutral, random",
    "--age CLASS[:X]": "apparent age: keep (default), young, middle, old, neutral, random",
    "--intensity X": "0 to 2.5, for the attributes given (default: 1.5)",
    "--spectacles WHAT": "on a new face: {} (default: remove)",
    "--children WHAT": "for faces that look like a child's: {} (default: cover)",
    "--cover STYLE": "for faces that are not altered: {} (default: blur)",
    "--cover-area AREA": "{}; head takes in hair, ears and hat (default: face)",
    "--preset NAME|FILE": "a built-in or saved recipe; options override it",
    "--seed N": "make random choices repeatable",
    "--model FILE": "a face model from 'guise train mmda'",
}
FINDING = {
    "--detector NAME": "{}; auto, the default, adds YuNet when it is installed",
    "--jobs N": "worker processes (default: by cores and memory)",
}


def add_options(parser: "argparse._ActionsContainer", options: Mapping[str, str]) -> None:
    """Each is written as in a usage line. In its help, `{}` stands for the values that it may have."""
    for usage, words in options.items():
        names = [each.replace("[no-]", "") for each in usage.split() if each.startswith("-")]
        how: dict[str, Any] = {"action": argparse.BooleanOptionalAction if "[no-]" in usage else "store_true"}
        if not (value := usage.split()[-1]).startswith("-"):
            how = {
                "metavar": value.removesuffix("..."),
                "action": "append" if value.endswith("...") else "store",
            }
            how["type"] = Path if value == "FILE" else str
        rule = rules(Options)[names[0][2:].replace("-", "_")]
        parser.add_argument(
            *names, default=None, help=words.format(rule.words.removeprefix("one of ")), **how
        )


def options_in(args: argparse.Namespace) -> dict[str, Any]:
    """The library's keywords, as they were typed."""
    return {name: value for name, value in vars(args).items() if name in rules(Options)}


def given_in(args: argparse.Namespace) -> dict[str, Any]:
    return understood(options_in(args))
