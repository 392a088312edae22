"""guise train: fit a model to the user's own data."""

import argparse

from guise.cli import train_mmda, train_pfrnet

_MODELS = {
    "mmda": (train_mmda, "the face model that the sliders move in"),
    "pfrnet": (train_pfrnet, "gender suppression for a recogniser's templates"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    for name, (command, summary) in _MODELS.items():
        command.add_arguments(kinds.add_parser(name, help=summary, description=f"Fit {summary}."))


def run(args: argparse.Namespace) -> int:
    return int(_MODELS[args.kind][0].run(args))
