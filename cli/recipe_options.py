"""The options that make up a recipe, for every command that alters faces."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from guise.core.domain.errors import InputError, UsageError
from guise.core.domain.recipe import (
    ATTRIBUTES,
    COVERS,
    DEFAULT_INTENSITY,
    IDENTITIES,
    MAX_INTENSITY,
    SPECTACLES,
    Recipe,
    Target,
)
from guise.core.export.presets import load_preset

_CLASSES = {
    "gender": "female, male",
    "race": "black, east-asian, south-asian, white, a mix such as black+white",
    "age": "young, middle, old",
}


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    """Add what `recipe_from` reads, and `--model`."""
    group = parser.add_argument_group("the new face")
    group.add_argument(
        "--identity",
        type=str.lower,
        choices=IDENTITIES,
        metavar="SCHEME",
        help=f"{', '.join(IDENTITIES)} (default: replace)",
    )
    group.add_argument(
        "--identity-strength", type=float, metavar="X", help=f"0 to {MAX_INTENSITY} (default: 1)"
    )
    for name in ATTRIBUTES:
        group.add_argument(
            f"--{name}",
            metavar="CLASS[:X]",
            help=f"apparent {name}: keep (default), {_CLASSES[name]}, neutral, random",
        )
    group.add_argument(
        "--intensity",
        type=float,
        metavar="X",
        help=f"0 to {MAX_INTENSITY}, for the attributes given (default: {DEFAULT_INTENSITY})",
    )
    group.add_argument(
        "--spectacles", type=str.lower, choices=SPECTACLES, help="on a new face (default: remove)"
    )
    group.add_argument(
        "--cover", type=str.lower, choices=COVERS, help="for faces that cannot be altered (default: blur)"
    )
    group.add_argument(
        "--preset", metavar="NAME|FILE", help="a built-in or saved recipe; options override it"
    )
    group.add_argument("--seed", type=int, metavar="N", help="make random choices repeatable")
    group.add_argument("--model", type=Path, metavar="FILE", help="a face model from 'guise train mmda'")


def recipe_from(args: argparse.Namespace) -> Recipe:
    """The preset, or else the default, with the options that were given laid over it."""
    try:
        recipe = Recipe() if args.preset is None else load_preset(args.preset)
    except InputError as error:
        raise UsageError(str(error)) from error
    # Made even when no attribute uses it, so that a value out of range is always refused.
    intensity = Target(intensity=DEFAULT_INTENSITY if args.intensity is None else args.intensity).intensity
    changes: dict[str, Any] = {}
    for name in ATTRIBUTES:
        if (text := getattr(args, name)) is not None:
            changes[name] = Target.parse(text, intensity)
        elif name in recipe.targets and args.intensity is not None:
            changes[name] = replace(recipe.targets[name], intensity=intensity)
    for name in ("identity", "identity_strength", "cover", "spectacles", "seed"):
        if (value := getattr(args, name)) is not None:
            changes[name] = value
    return replace(recipe, **changes)
