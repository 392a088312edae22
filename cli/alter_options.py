"""The options of `guise alter`."""

import argparse
from pathlib import Path

from guise.cli.options import add_detector_argument, add_jobs_argument, whole_number
from guise.cli.recipe_options import add_recipe_arguments
from guise.core.media.formats import DEFAULT_QUALITY, PHOTO_SUFFIXES
from guise.core.media.video_export import CODECS, DEFAULT_VIDEO_QUALITY
from guise.core.recognition.matcher import DEVICES, MATCHERS

_MAX_GROUP = 10_000  # for k and L; far above any real use


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "guise alter INPUT... -o OUTPUT [options]"
    parser.epilog = (
        "Exit status: 0 every input was written; 1 one failed; 2 a wrong call; "
        "3 some input had no face and nothing else failed."
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="photos, videos or folders")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        help="a file for one input, whose suffix picks the format; or a folder",
    )
    add_recipe_arguments(parser)
    _add_scheme_arguments(parser.add_argument_group("people and batches"))
    _add_check_arguments(parser.add_argument_group("finding and checking"))
    _add_output_arguments(parser.add_argument_group("output"))
    _add_video_arguments(parser.add_argument_group("videos"))


def _add_scheme_arguments(group: "argparse._ActionsContainer") -> None:
    add = group.add_argument
    add(
        "--spare", type=Path, action="append", default=[], metavar="PHOTO", help="leave this person unaltered"
    )
    add("--key-file", type=Path, metavar="FILE", help="an existing key, for pseudonym and --reversible")
    add("--reversible", action="store_true", help="also write an encrypted recovery file")
    add(
        "--people", type=Path, metavar="TABLE", help="a CSV of file, person[, face], for pseudonym and k-same"
    )
    add("--k", "-k", type=whole_number(2, _MAX_GROUP), help="for k-same: the fewest people in a group")
    add("--l", "--L", "-L", type=whole_number(2, _MAX_GROUP), help="for l-diverse: the number of identities")
    add("--proportions", metavar="SHARES", help="the batch's classes, such as female=0.5,male=0.5,old=100%%")


def _add_check_arguments(group: "argparse._ActionsContainer") -> None:
    add = group.add_argument
    add_detector_argument(group)
    add("--no-verify", action="store_true", help="skip the check of the result")
    add("--matcher", type=str.lower, choices=MATCHERS, default="built-in", help="for the check")
    add("--device", type=str.lower, choices=DEVICES, default="auto", help="where it runs")
    add("--strict", action="store_true", help="in videos, blur everything but the people being altered")
    add("--report", type=Path, metavar="FILE", help="write what became of each file and face, as JSON")


def _add_video_arguments(group: "argparse._ActionsContainer") -> None:
    add = group.add_argument
    add("--trim", metavar="START-END", help="export only this part; seconds, or h:mm:ss.ff")
    add("--codec", type=str.lower, choices=CODECS, help="default: by the suffix, and hevc for ten bits")
    add("--sdr", action="store_true", help="8 bits in the standard range, which plays everywhere")
    add("--matte", type=Path, metavar="FILE", help="also write a grey video of what was changed")
    add("--mute", action="store_true", help="drop the sound; a voice identifies")
    add("--disguise-voice", action="store_true", help="change every voice, and keep the words and timing")


def _add_output_arguments(group: "argparse._ActionsContainer") -> None:
    add = group.add_argument
    add(
        "--format",
        type=lambda text: text.lower().removeprefix("."),
        choices=[suffix[1:] for suffix in PHOTO_SUFFIXES],
        metavar="SUFFIX",
        help="save a folder's photos as jpg, png, webp, heic, avif, tif or bmp",
    )
    add(
        "--quality",
        type=whole_number(1, 100),
        metavar="N",
        help=f"1 to 100 (default: about a photo's own, or {DEFAULT_QUALITY} in another format; "
        f"{DEFAULT_VIDEO_QUALITY} for a video)",
    )
    add("--keep-credits", action="store_true", help="keep a photo's date and copyright notice")
    add("--rename", action="store_true", help="numbers for names, and a private table beside the folder")
    add("--copy-faceless", action="store_true", help="also write inputs in which no face was found")
    add("--overwrite", action="store_true", help="replace existing outputs; an input is never replaced")
    add("--resume", action="store_true", help="skip the inputs that are done, with these settings")
    add(
        "--remove-outdated",
        action="store_true",
        help="delete earlier exports of these inputs from the folder",
    )
    add_jobs_argument(group)
