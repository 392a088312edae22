"""guise score: the side panel's figures."""

import argparse
import json
from pathlib import Path
from typing import Any

from guise import Box, Verdict, wording
from guise.cli import console
from guise.cli.options import given_in
from guise.cli.template_options import add_pfrnet_argument, add_recogniser_arguments
from guise.scoring import Request, Scores, score_files

_VERDICTS = {Verdict.MATCHED: "match", Verdict.CLOSE: "close", Verdict.CLEAR: "no-match"}  # in the JSON


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=Path, metavar="PHOTO")
    parser.add_argument("altered", type=Path, nargs="?", metavar="ALTERED", help="its altered version")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_pfrnet_argument(parser)
    add_recogniser_arguments(parser, "auto")


def run(args: argparse.Namespace) -> int:
    request = Request(**given_in(args), variant=args.pfrnet)
    overall, faces = score_files(request, args.photo, args.altered)
    matcher, suppressor = overall.matcher, overall.suppressor
    assert matcher and suppressor
    if args.json:
        names = ("name", "id", "accuracy", "threshold", "catch_threshold")
        measured = {name: suppressor.results[name] for name in ("plain", "z_ind", "z_dep", "attacks")}
        document = {
            "version": 1,
            "input": str(args.photo),
            "altered": args.altered and str(args.altered),
            "device": overall.device,
            "matcher": {name: getattr(matcher, name) for name in names},
            "pfrnet": {"variant": suppressor.variant, "id": suppressor.id, **measured},
            "faces": [_entry(*each) for each in faces.items()],
        }
        print(json.dumps(document, indent=2))
    elif faces:
        for number, each in enumerate(faces.items(), start=1):
            _print_face(number, *each)
        print(f"{wording.recogniser_in_words(matcher)}. Runs on: {overall.device}.")
        people = suppressor.results["people"]
        print(f"PFRNet ({suppressor.variant}), measured on {people} people with the built-in recogniser:")
        print(*wording.figures_in_words(suppressor.results), wording.SCOPE, sep="\n")
    if not any(scores.readings for scores in faces.values()):
        console.complain(f"{args.photo}: no face found that can be scored")
        return console.NO_FACE
    if args.altered and not any(scores.outcome for scores in faces.values()):
        console.complain(f"{args.altered}: no face found, and its proportions are not the photo's")
        return console.NO_FACE
    return console.OK


def _entry(box: Box, scores: Scores) -> dict[str, Any]:
    outcome = scores.outcome
    return {
        "box": [round(edge, 1) for edge in box],
        "similarity": outcome and outcome.similarity,
        "verdict": outcome and _VERDICTS[outcome.verdict],
        "matched": outcome and outcome.matched,
        "female": {
            name: {"plain": wording.likelihood(each.plain), "suppressed": wording.likelihood(each.suppressed)}
            for name, each in zip(("original", "altered"), scores.readings, strict=False)
        },
    }


def _print_face(number: int, box: Box, scores: Scores) -> None:
    print("Face {} at {:.0f}, {:.0f} ({:.0f} x {:.0f})".format(number, *box))
    if not scores.readings:
        print(" ", *scores.problems or ["Not scored: its eyes and mouth were not found."])
    if (outcome := scores.outcome) and outcome.similarity is not None and scores.matcher:
        print("  {}: {}.".format(*wording.VERDICTS[outcome.verdict]))
        print(f"  {wording.similarity_in_words(outcome.similarity, scores.matcher)}.")
    for name, each in zip(("original", "altered"), scores.readings, strict=False):
        plain, suppressed = wording.gender_in_words(each.plain), wording.gender_in_words(each.suppressed)
        print(f"  Gender read from the {name} face's template: {plain}; suppressed: {suppressed}.")
    print()
