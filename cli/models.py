"""guise models: list or get the optional models."""

import argparse

from guise.cli import console
from guise.core import model_files as locate
from guise.core.domain.errors import ModelError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Set {locate.FOLDER_VARIABLE} to keep them in, or read them from, a folder of your own."
    actions = parser.add_subparsers(dest="action", metavar="list | get NAME")
    actions.add_parser("list", help="say which are installed (the default)")
    get = actions.add_parser("get", help="download one from the Hugging Face hub")
    get.add_argument("name", type=str.lower, choices=list(locate.PUBLISHED))


def run(args: argparse.Namespace) -> int:
    if args.action == "get":
        try:
            path = locate.optional(args.name)
        except ModelError:
            path = None  # a damaged copy is replaced
        print(console.printable(f"{args.name}: {path or locate.download(args.name)}"))
        return console.OK
    status = console.OK
    for name, model in locate.PUBLISHED.items():
        try:
            state = str(locate.optional(name) or f"not installed (guise models get {name})")
        except ModelError as error:
            state, status = str(error), console.FAILED
        print(console.printable(f"{name:<7}{model.purpose}, {model.licence}: {state}"))
    print(console.printable(f"folder: {locate.folder()}"))
    return status
