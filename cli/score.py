"""guise score: the side panel's figures."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.cli import console
from guise.cli.template_options import add_pfrnet_argument, add_recogniser_arguments
from guise.core.model_set import Models
from guise.core.suppression import wording

if TYPE_CHECKING:
    from guise.core.recognition.comparison import Likeness
    from guise.core.suppression.gender import GenderReading

_Scored = tuple[list[float], "Likeness | None", "list[GenderReading]"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=Path, metavar="PHOTO")
    parser.add_argument("altered", type=Path, nargs="?", metavar="ALTERED", help="its altered version")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_pfrnet_argument(parser)
    add_recogniser_arguments(parser, "auto")


def run(args: argparse.Namespace) -> int:
    from guise.core.detection.detect import find_faces
    from guise.core.media.photo import read_photo

    pixels = read_photo(args.photo).pixels
    altered = read_photo(args.altered).pixels if args.altered else None

    from guise.core.recognition.comparison import find_again
    from guise.core.suppression.gender import load_pair, read_gender

    models = Models(matcher=args.matcher, device=args.device)
    matcher = models.matcher
    recogniser, suppressor = load_pair(args.pfrnet, models)
    others = [] if altered is None else [f.keypoints for f in find_faces(altered) if f.keypoints is not None]
    scored: list[_Scored] = []
    for face in find_faces(pixels):
        likeness, views = None, [] if face.keypoints is None else [(pixels, face.keypoints)]
        if views and altered is not None and (found := find_again(matcher, views[0], altered, others)):
            likeness, views = found[0], [views[0], found[1]]
        readings = read_gender(recogniser, suppressor, views) if views else []
        scored.append(([round(value, 1) for value in face.box], likeness, readings))

    if args.json:
        names = ("name", "id", "accuracy", "threshold", "catch_threshold")
        measured = {name: suppressor.results[name] for name in ("plain", "z_ind", "z_dep", "attacks")}
        document = {
            "version": 1,
            "input": str(args.photo),
            "altered": args.altered and str(args.altered),
            "device": recogniser.device,
            "matcher": {name: getattr(matcher, name) for name in names},
            "pfrnet": {"variant": suppressor.variant, "id": suppressor.id, **measured},
            "faces": [_entry(*each) for each in scored],
        }
        print(json.dumps(document, indent=2))
    elif scored:
        for number, each in enumerate(scored, start=1):
            _print_face(number, *each)
        print(f"{wording.recogniser_in_words(matcher)}. Runs on: {recogniser.device}.")
        print(f"PFRNet ({suppressor.variant}), measured on {suppressor.results['people']} people:")
        for figure in wording.figures_in_words(suppressor.results):
            print(f"  {figure.name:<11}{figure.value:>6}  {figure.sentence}")
        print(wording.SCOPE)
    for notice in filter(None, (recogniser.notice, suppressor.runner.notice)):
        console.complain(notice)
    if not any(readings for _, _, readings in scored):
        console.complain(f"{args.photo}: no face found that can be scored")
        return console.NO_FACE
    if args.altered and not any(likeness for _, likeness, _ in scored):
        console.complain(f"{args.altered}: no face found, and its proportions are not the photo's")
        return console.NO_FACE
    return console.OK


def _entry(box: list[float], likeness: "Likeness | None", readings: "list[GenderReading]") -> dict[str, Any]:
    return {
        "box": box,
        "similarity": likeness and likeness.similarity,
        "verdict": likeness and likeness.verdict,
        "matched": likeness and likeness.verdict == "match",
        "female": {
            name: {"plain": wording.likelihood(each.plain), "suppressed": wording.likelihood(each.suppressed)}
            for name, each in zip(("original", "altered"), readings, strict=False)
        },
    }


def _print_face(
    number: int, box: list[float], likeness: "Likeness | None", readings: "list[GenderReading]"
) -> None:
    print("Face {} at {:.0f}, {:.0f} ({:.0f} x {:.0f})".format(number, *box))
    if not readings:
        print("  Not scored: its eyes and mouth were not found.")
    if likeness:
        print(f"  {wording.VERDICTS[likeness.verdict]}")
        print(f"  {wording.similarity_in_words(likeness.similarity, likeness.matcher)}.")
    for name, each in zip(("original", "altered"), readings, strict=False):
        plain, suppressed = wording.gender_in_words(each.plain), wording.gender_in_words(each.suppressed)
        print(f"  Gender read from the {name} face's template: {plain}; suppressed: {suppressed}.")
    print()
