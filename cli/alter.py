"""guise alter: alter every face in photos, videos, folders or a project."""

import argparse
import contextlib
from collections.abc import Callable

import guise
from guise.cli import console
from guise.cli.options import FINDING, RECIPE, add_options, options_in
from guise.cli.progress import Bar, interruptible
from guise.core import devices
from guise.core.export.report import FAILED, NO_FACE, WRITTEN, counted, notes_of

_OUTDATED = {
    True: "Removed as outdated:",
    False: "Outdated exports of the same inputs are still there (--remove-outdated deletes them):",
}
_OPTIONS = {
    "the new face": RECIPE,
    "people and batches": {
        "--spare PHOTO...": "leave this person unaltered; or a name from a project or --boxes",
        "--boxes FILE": "faces and regions as 'guise detect --json' lists them, after a review",
        "--key-file FILE": "an existing key, for pseudonym and --reversible",
        "--[no-]reversible": "also write an encrypted recovery file",
        "--people TABLE": "a CSV of file, person[, face], for pseudonym and k-same",
        "--k -k N": "for k-same: the fewest people in a group (default: 5)",
        "--l --L -L N": "for l-diverse: the number of identities (default: 10)",
        "--proportions SHARES": "the batch's classes, such as female=0.5,male=0.5,old=100%%",
    },
    "finding and checking": FINDING
    | {
        "--no-verify": "skip the check of the result",
        "--matcher NAME": "for the check: {}",
        "--device NAME": "where the networks run: {}",
        "--report FILE": "private: what became of each file and face, as JSON",
        "--review FILE.html": "private: every face before and after, doubtful ones first",
        "--summary FILE.html": "publishable: method, settings, versions, counts and limits",
    },
    "output": {
        "--format SUFFIX": "save a folder's photos as jpg, png, webp, heic, avif, tif or bmp",
        "--quality N": "1 to 100 (default: for a photo, about the original's)",
        "--label TEXT": "a visible line on the picture",
        "--caption TEXT": "IPTC's description, as XMP",
        "--credit TEXT": "IPTC's credit line, as XMP",
        "--[no-]disclose": "IPTC's digital source type, which says that it was altered (default: written)",
        "--keep-credits": "keep a photo's date and copyright notice",
        "--[no-]rename": "numbers for names, and a private table beside the folder",
        "--copy-faceless": "also write inputs in which no face was found",
        "--overwrite": "replace existing outputs; an input or an original is never replaced",
        "--resume": "skip the inputs that are done, with these settings",
        "--remove-outdated": "delete earlier exports of these inputs from the folder",
    },
    "videos": {
        "--strict": "blur everything but the people being altered",
        "--trim START-END": "export only this part; seconds, or h:mm:ss.ff",
        "--codec NAME": "{} (default: by the suffix, and hevc for ten bits)",
        "--sdr": "8 bits in the standard range, which plays everywhere",
        "--matte FILE": "also write a grey video of what was changed",
        "--mute": "drop the sound; a voice identifies",
        "--disguise-voice": "change every voice, and keep the words and timing",
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "guise alter INPUT... -o OUTPUT [options]"
    parser.epilog = (
        "Exit status: 0 every input was written; 1 one failed; 2 a wrong call; "
        "3 some input had no face and nothing else failed."
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="photos, videos, folders or a project")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        help="a file for one input, whose suffix picks the format; or a folder",
    )
    for title, options in _OPTIONS.items():
        add_options(parser.add_argument_group(title), options)


def _tell(report: guise.Report) -> None:
    if any(entry.output for entry in report.files) or report.total > 1:
        untold = (note for note in report.notes if note not in devices.notices)  # those were said at once
        console.say(str(report), *untold)
    console.say(*notes_of(report.files))
    console.list_passed_over([each.to_dict() for each in report.passed_over])
    for removed, title in _OUTDATED.items():
        console.say_list(
            title, [each for each in report.leftovers.outdated if report.outdated[each.path] == removed]
        )
    console.say(*report.leftovers.warnings)
    written = (each for each in report.files if each.status == WRITTEN)
    console.say_list(
        "Needs a look:", [f"{each.input}: {concern}" for each in written for concern in each.concerns]
    )


def run(args: argparse.Namespace) -> int:
    told: set[int] = set()

    def complain_of(entry: guise.Entry, complain: Callable[[str], None]) -> None:
        if entry.status != WRITTEN and id(entry) not in told:
            told.add(id(entry))
            hint = " (--copy-faceless writes it)" if entry.status == NO_FACE and not entry.output else ""
            complain(f"{entry.input}: {'; '.join(entry.concerns)}{hint}")

    with interruptible() as stop, contextlib.closing(Bar()) as bar:

        def show(state: guise.Progress) -> None:
            bar.show(
                f"{'Finding people' if state.finding else 'Altering'} {state.done}/{state.total}",
                state.fraction,
            )
            if state.entry:
                complain_of(state.entry, bar.complain)

        report = guise.alter_files(
            args.inputs, args.output, on_progress=show, cancel=stop, **options_in(args)
        )
    for entry in report.files:
        complain_of(entry, console.complain)
    _tell(report)
    for error in report.errors:
        console.complain(error)
    if not report.complete:
        dealt_anew = args.seed is None and (
            args.identity == "l-diverse" or {"l", "t"} & set(report.achieved or ())
        )
        advice = "--overwrite starts again" if dealt_anew else "--resume goes on"
        raise guise.Cancelled(
            f"stopped after {len(report.files)} of {counted(report.total, 'file')}; {advice}"
        )
    if report.errors or any(entry.status == FAILED for entry in report.files):
        return console.FAILED
    return console.OK if report.ok else console.NO_FACE
