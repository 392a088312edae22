"""`guise camera`: alter a webcam, or a video played in real time, to record it or for a video call."""

import argparse
import math
from pathlib import Path

from guise import UsageError
from guise.cli import console
from guise.cli.options import RECIPE, add_options, given_in

_OPTIONS = {
    "--disguise-voice": "change every voice that the microphone hears",
    "--[no-]strict": "blur everything but the people being altered (default: only with --virtual)",
    "--key-file FILE": "an existing key, for pseudonyms",
    "--no-verify": "skip the check of the result",
    "--overwrite": "replace an existing output",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without -o, --virtual or --seconds, the window opens on the camera. Ctrl+C stops."
    parser.add_argument(
        "--source", default="0", metavar="N|NAME|FILE", help="a camera, or a video to play (default: 0)"
    )
    parser.add_argument("--list", action="store_true", help="list the cameras, or with --microphone those")
    parser.add_argument("-o", "--output", type=Path, help="record to this video file")
    parser.add_argument(
        "--microphone", nargs="?", const="0", metavar="N|NAME", help="record sound too (default: none)"
    )
    parser.add_argument("--seconds", type=float, metavar="S", help="stop after this long")
    parser.add_argument("--virtual", action="store_true", help="send the picture to the virtual camera")
    add_options(parser, _OPTIONS)
    add_options(parser.add_argument_group("the new face"), RECIPE)


def run(args: argparse.Namespace) -> int:
    from guise.camera import Stream, device_names
    from guise.request import idle_options, recipe_of

    if args.list:
        console.say(*(names := device_names(microphones=bool(args.microphone))))
        if not names:
            console.complain(f"no {'microphone' if args.microphone else 'camera'} found")
        return console.OK
    recipe = recipe_of(given := given_in(args))
    if args.seconds is not None and not 0 < args.seconds < math.inf:
        raise UsageError(f"--seconds must be above 0, not {args.seconds:g}")
    if args.disguise_voice and not args.microphone:
        raise UsageError("--disguise-voice needs --microphone")
    if args.microphone and not (args.output and args.output.suffix.lower() != ".gif"):
        raise UsageError(
            "--microphone needs -o and a video that is no GIF; a call's sound does not pass through"
        )
    console.say(*idle_options(given, [recipe]))
    if args.output or args.virtual or args.seconds:
        how = {name: getattr(args, name) for name in ("output", "microphone", "virtual", "seconds")}
        stream = Stream(args.source, recipe, given, console.say, console.complain, **how)
        return console.OK if stream.run() else console.FAILED
    if args.strict or args.key_file or args.model or args.no_verify:
        raise UsageError("--strict, --key-file, --model and --no-verify need -o, --virtual or --seconds")
    from guise.gui.app import main

    return main([], camera=args.source, recipe=recipe)
