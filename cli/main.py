"""Choose a sub-command, run it, and turn what went wrong into one line and an exit status."""

import argparse
import glob
import importlib
import itertools
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from guise import Cancelled, GuiseError, UsageError, __version__
from guise.cli import console
from guise.core.media.files.paths import typed_path
from guise.core.process import check_runtime, debugging, discard, ours, tune_for_pictures

# Only the chosen command's module is imported, which keeps start-up short.
COMMANDS = {
    "alter": "alter every face in photos, videos or folders",
    "detect": "list the faces in photos, or the people in videos",
    "cache": "show or clear the analyses of videos that are kept",
    "key": "make a secret key",
    "restore": "undo alter --reversible",
    "people": "list, correct or delete the people known to pseudonyms",
    "score": "say what a recogniser gets from a photo",
    "templates": "export face templates, plain and gender-suppressed",
    "camera": "alter a webcam's picture live",
    "models": "list or get the optional models",
    "train": "fit a model to your own data",
    "doctor": "show what is installed, and check that it works",
    "launcher": "add Guise to the desktop's applications, or remove it",
}
_SHELL_EXPANDS = os.name != "nt"  # cmd.exe and PowerShell leave wildcards to the program


def _matches(word: str) -> list[str]:
    """In order, and none that reads as an option. Brackets are part of a name wherever that finds one."""
    if word.startswith("-") or not set(word) & set("*?["):
        return []
    pattern = os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word  # noqa: PTH111
    found = glob.glob(pattern.replace("[", "[[]")) or glob.glob(pattern)  # noqa: PTH207
    return [f".{os.sep}{name}" if name.startswith("-") else name for name in sorted(found)]


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: object, **options: object) -> None:
        # An abbreviation that a script relied on would break when an option is added.
        super().__init__(*args, **{**options, "allow_abbrev": False})  # type: ignore[arg-type]
        self.register("type", Path, typed_path)

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        return self.parse_args(words if _SHELL_EXPANDS else [*self._expanded(words)])

    def _expanded(self, words: Sequence[str]) -> Iterator[str]:
        """An option's value stays as it is: whether a caption was in quotes cannot be told here."""
        valued = {name for action in self._actions if action.nargs != 0 for name in action.option_strings}
        for before, word in itertools.pairwise(["", *words]):
            yield from [word] if before in valued else _matches(word) or [word]

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")


def _run_command(name: str, arguments: Sequence[str]) -> int:
    command = importlib.import_module(f"guise.cli.{name}")
    parser = _Parser(prog=f"guise {name}", description=f"guise {name}: {COMMANDS[name]}")
    command.add_arguments(parser)
    logging.getLogger("guise.core.devices").addHandler(console.COMPLAINTS)
    return int(command.run(parser.read(arguments)))


def _open_window(arguments: Sequence[str]) -> int:
    parser = _Parser(
        prog="guise",
        usage="guise [FILE ...]\n       guise COMMAND ...",
        description="Controllable face privacy. Without a command, Guise opens its window.",
        epilog="commands:\n" + "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="photos, videos, folders or a project"
    )
    parser.add_argument("--version", action="version", version=f"guise {__version__}")
    files = parser.read(arguments).files
    if files and not os.path.lexists(files[0]):
        raise UsageError(f"{files[0]}: no such file or command (see 'guise --help')")
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in screens):
        raise GuiseError("there is no display for the window; 'guise alter' works without one")
    return int(importlib.import_module("guise.gui.app").main(files))


def main(arguments: Sequence[str]) -> int:
    """Do what the arguments ask, and return the exit status."""
    try:
        check_runtime()
        if arguments and arguments[0] in COMMANDS:
            return _run_command(arguments[0], arguments[1:])
        return _open_window(arguments)
    except (KeyboardInterrupt, Cancelled) as stop:
        console.complain(str(stop) or "stopped")
        return console.INTERRUPTED
    except GuiseError as error:
        console.complain(str(error))
        return console.WRONG_CALL if isinstance(error, UsageError) else console.FAILED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        discard(sys.stdout.fileno())  # or Python fails again as it flushes on the way out
        return console.FAILED
    except Exception as error:
        if debugging():
            raise
        console.complain(f"unexpected {type(error).__name__}: {error} (GUISE_DEBUG=1 shows where)")
        return console.FAILED


def start() -> NoReturn:
    """The `guise` program."""
    ours.set()
    console.prepare()
    if sys.argv[1:2] in (["alter"], ["camera"], ["detect"]):
        tune_for_pictures()
    sys.exit(main(sys.argv[1:]))
