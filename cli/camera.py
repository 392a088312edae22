"""`guise camera`: alter a webcam, or a video played in real time, to record it or for a video call."""

import argparse
import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from guise.cli.console import FAILED, OK, complain, printable
from guise.cli.options import RECIPE, add_options, recipe_from
from guise.core.domain.errors import OutputError, UsageError
from guise.core.domain.recipe import Recipe
from guise.core.model_set import Models

if TYPE_CHECKING:
    from guise.core.media.camera import Feed
    from guise.core.media.files import Slot
    from guise.core.video.live import Live
    from guise.core.video.painting import Shown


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
    parser.add_argument("--disguise-voice", action="store_true", help="change every voice that it hears")
    parser.add_argument("--seconds", type=float, metavar="S", help="stop after this long")
    parser.add_argument("--virtual", action="store_true", help="send the picture to the virtual camera")
    parser.add_argument(
        "--strict",
        action=argparse.BooleanOptionalAction,
        help="blur everything but the people being altered (default: only with --virtual)",
    )
    parser.add_argument("--key-file", type=Path, metavar="FILE", help="an existing key, for pseudonyms")
    parser.add_argument("--no-verify", action="store_true", help="skip the check of the result")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
    add_options(parser.add_argument_group("the new face"), RECIPE)


def run(args: argparse.Namespace) -> int:
    from guise.core.media.camera import list_cameras, open_feed
    from guise.core.media.microphone import list_microphones

    if args.list:
        names = list_microphones() if args.microphone else [camera.name for camera in list_cameras()]
        for number, name in enumerate(names):
            print(f"{number}: {printable(name)}")
        if not names:
            complain(f"no {'microphone' if args.microphone else 'camera'} found")
        return OK
    recipe = recipe_from(args)
    if args.seconds is not None and not 0 < args.seconds < math.inf:
        raise UsageError(f"--seconds must be above 0, not {args.seconds:g}")
    if args.disguise_voice and not args.microphone:
        raise UsageError("--disguise-voice needs --microphone")
    if args.microphone and not (args.output and args.output.suffix.lower() != ".gif"):
        raise UsageError(
            "--microphone needs -o and a video that is no GIF; a call's sound does not pass through"
        )
    if not (args.output or args.virtual or args.seconds):
        return _open_window(args, recipe)
    slot = _admit(args) if args.output else None
    with open_feed(args.source) as feed:  # a missing camera is told at once, not after the models have loaded
        first = feed.take()
    live = _prepare(args, recipe)
    if first:  # choosing the new faces takes a moment, which would freeze the start of a recording
        live.still(first, feed.format)
    with open_feed(args.source) as feed:
        return _stream(args, live, feed, slot)


def _open_window(args: argparse.Namespace, recipe: Recipe) -> int:
    if args.strict or args.key_file or args.model or args.no_verify:
        raise UsageError("--strict, --key-file, --model and --no-verify need -o, --virtual or --seconds")
    from guise.gui.app import main

    return main([], camera=args.source, recipe=recipe)


def _admit(args: argparse.Namespace) -> "Slot":
    from guise.core.export.gate import Gate
    from guise.core.media.files import same_file
    from guise.core.media.video_export import check_video_name
    from guise.core.schemes.registry import registry_path

    check_video_name(args.output)
    if same_file(args.output, Path(args.source)):  # status 1, where the gate would give 2
        raise OutputError(f"{args.output}: is the original, which is never replaced")
    gate = Gate(
        inputs=[source] if (source := Path(args.source)).is_file() else [],
        others=[Path(path) for path in (args.preset, args.model) if path],
        private=[args.key_file, registry_path(args.key_file)] if args.key_file else [],
        overwrite=args.overwrite,
    )
    return gate.admit_one(args.output)


def _prepare(args: argparse.Namespace, recipe: Recipe) -> "Live":
    from guise.core.schemes.plan import Options
    from guise.core.schemes.registry import matcher_for_key
    from guise.core.video.live import Live
    from guise.core.video.live_faces import LiveFaces
    from guise.core.video.recipes import check_request

    models = Models(args.model, matcher_for_key(args.key_file))
    options = Options(key_file=args.key_file)
    check_request(recipe, models.face_model, options)
    faces = LiveFaces(recipe, models, Path(args.source), options, checked=not args.no_verify)
    return Live(faces, strict=args.virtual if args.strict is None else args.strict)


def _warnings(shown: "Shown") -> set[str]:
    """What `guise alter` would say of the faces that a frame leaves recognisable, or why it is hidden."""
    from guise.core.export.report import WRITTEN, Entry

    if shown.failure:
        return {f"the picture is hidden: {shown.failure}"}
    faces = [replace(face.outcome, doubtful=False) for face in shown.faces if face.action != "covered"]
    return set(Entry(Path(), None, WRITTEN, faces=faces).concerns)


def _for(seconds: float, frames: "Iterator[Shown]") -> "Iterator[Shown]":
    """Where frames were dropped up to the end, the last is given again, to last until then."""
    if (last := next(frames, None)) is None:
        return
    yield last
    end = last.frame.time + Fraction(seconds).limit_denominator()
    for shown in frames:
        if shown.frame.time >= end:
            if (time := end - last.frame.duration) > last.frame.time + last.frame.duration / 2:
                original = last.original and replace(last.original, time=time)
                yield replace(last, frame=replace(last.frame, time=time), original=original)
            return
        yield (last := shown)


def _stream(args: argparse.Namespace, live: "Live", feed: "Feed", slot: "Slot | None") -> int:
    """Run until the time is up, the source ends or the user interrupts. Whatever was recorded is kept."""
    from guise.core.media.camera_virtual import VirtualCamera
    from guise.core.media.microphone import open_microphone
    from guise.core.stopping import on_stop_signal
    from guise.core.video.recording import Recording

    warned: set[str] = set()
    count, with_faces, failed = 0, 0, False
    began = time.monotonic()
    with on_stop_signal(lambda _: feed.interrupt()), contextlib.ExitStack() as stack:
        virtual = (
            stack.enter_context(contextlib.closing(VirtualCamera(feed.format))) if args.virtual else None
        )
        microphone = args.microphone and open_microphone(feed, args.microphone, disguise=args.disguise_voice)
        recording = Recording(slot, feed.format, live, microphone) if slot else None

        @stack.callback
        def keep() -> None:
            if recording and recording.finish():
                print(f"{printable(recording.path)}: {recording.seconds:.1f} s recorded")
                for note in recording.notes:
                    print(printable(note))

        frames = stack.enter_context(contextlib.closing(live.run(feed)))
        for shown in _for(args.seconds, frames) if args.seconds else frames:
            if virtual:
                virtual.send(shown.frame.pixels)
            if recording:
                recording.add(shown)
            for warning in sorted(_warnings(shown) - warned):  # at once: in a call, the end is too late
                warned.add(warning)
                complain(warning)
            count, with_faces = count + 1, with_faces + bool(shown.faces)
            failed = failed or bool(shown.failure)
        rate = count / (time.monotonic() - began)
    print(f"{count} frames at {rate:.1f} a second; {feed.dropped} late ones dropped")
    if not (with_faces or failed):
        complain(f"{feed.name}: no face was found, so nothing was altered")
    if args.no_verify and with_faces:
        print("The result was not checked against the original.")
    return FAILED if failed else OK
