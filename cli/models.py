"""guise models: list or get the optional models."""

import argparse
from pathlib import Path

from guise.cli import console
from guise.core import model_files as locate
from guise.core.domain.errors import ModelError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Set {locate.FOLDER_VARIABLE} to keep them in, or read them from, a folder of your own."
    actions = parser.add_subparsers(dest="action", metavar="list | get [NAME ...]")
    actions.add_parser("list", help="say which are installed (the default)")
    get = actions.add_parser("get", help="download from the Hugging Face hub")
    get.add_argument(
        "names",
        type=str.lower,
        nargs="*",
        metavar="NAME",
        help=f"{', '.join(locate.PUBLISHED)} (default: all)",
    )


def _sound_copy(name: str) -> Path | None:
    try:
        return locate.optional(name)
    except ModelError:
        return None  # a damaged one is replaced


def _get(names: list[str]) -> int:
    from tqdm import tqdm

    if wanted := [name for name in names if not _sound_copy(name)]:
        with tqdm(
            desc=locate.describe_download(wanted), unit="B", unit_scale=True, leave=False, disable=None
        ) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            try:
                locate.fetch(wanted, show)
            except ModelError as error:
                raise ModelError(
                    f"{error}; Guise works without it, and `guise models get` tries again"
                ) from error
    for name in names:
        print(console.printable(f"{name}: {locate.optional(name)}"))
    return console.OK


def run(args: argparse.Namespace) -> int:
    if args.action == "get":
        return _get(list(dict.fromkeys(args.names or locate.PUBLISHED)))
    status = console.OK
    for name, model in locate.PUBLISHED.items():
        try:
            state = str(locate.optional(name) or f"not installed (guise models get {name})")
        except ModelError as error:
            state, status = str(error), console.FAILED
        print(console.printable(f"{name:<7}{model.purpose}, {model.licence}: {state}"))
    print(console.printable(f"folder: {locate.folder()}"))
    return status
