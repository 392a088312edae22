"""guise detect: list the faces in photos."""

import argparse
import functools
import json
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from guise.cli import console
from guise.cli.options import add_detector_argument, add_jobs_argument, inputs_from

JSON_VERSION = 1
_SAMPLE_SECONDS = 1  # between the frames of a video that are searched


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="photos, videos or folders")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_detector_argument(parser)
    add_jobs_argument(parser)


def _faces(path: Path, detector: str) -> Iterator[dict[str, Any]]:
    from guise.core.detection.detect import find_faces
    from guise.core.detection.views import faces_in
    from guise.core.export.inputs import is_video
    from guise.core.export.report import describe_face
    from guise.core.media.photo import read_photo

    def described(faces: list[Any]) -> list[dict[str, Any]]:
        return [describe_face(face) | {"problem": face.problem} for face in faces]

    find = functools.partial(find_faces, detector=detector)
    if not is_video(path):
        yield from described(faces_in(read_photo(path), find))
        return
    from guise.core.media.video import VideoReader

    with VideoReader(path) as video:
        due = float("-inf")
        for frame in video.frames():
            if frame.time >= due:
                due = float(frame.time + _SAMPLE_SECONDS)
                found = described(find(frame.pixels))
                yield from (face | {"time": round(float(frame.time), 3)} for face in found)


def _failure(path: Path, cause: str) -> dict[str, Any]:
    from guise.core.export.report import Entry

    return {"input": str(path), "faces": [], "error": Entry.failure(path, cause).error}


def _listing(path: Path, detector: str) -> dict[str, Any]:
    from guise.core.export.single import explain

    try:
        return {"input": str(path), "faces": list(_faces(path, detector)), "error": None}
    except Exception as error:
        return _failure(path, explain(error))


def _show(listing: dict[str, Any]) -> None:
    from guise.core.export.report import counted

    faces = listing["faces"]
    print(
        f"{console.printable(listing['input'])}: {counted(len(faces), 'face') if faces else 'no face found'}"
    )
    for number, face in enumerate(faces, 1):
        x, y, width, height = face["box"]
        label = f"at {face['time']:g} s" if "time" in face else number
        remarks = [f"confidence {face['confidence']:.2f}"]
        remarks += ["doubtful"] if face["doubtful"] else []
        remarks += [f"would be covered: {face['problem']}"] if face["problem"] else []
        print(f"  {label}: {width} x {height} at {x}, {y}; {'; '.join(remarks)}")


def run(args: argparse.Namespace) -> int:
    from guise.core.export.inputs import listed, photo_header
    from guise.core.export.run import CRASHED
    from guise.core.export.workers import Workers

    inputs, passed = inputs_from(args.inputs)
    paths = [each.path for each in inputs]
    listings = []
    with Workers([header.pixel_count for header in map(photo_header, paths) if header], args.jobs) as workers:
        for listing in workers.map(
            functools.partial(_listing, detector=args.detector),
            paths,
            crashed=lambda path: _failure(path, CRASHED),
            cancel=threading.Event(),
        ):
            listings.append(listing)
            if listing["error"]:
                console.complain(listing["error"])
            elif not args.json:
                _show(listing)
    if args.json:
        others = [each.to_dict() for each in passed]
        print(json.dumps({"version": JSON_VERSION, "files": listings, "passed_over": others}))
    else:
        console.say(listed(passed))
    return console.FAILED if any(listing["error"] for listing in listings) else console.OK
