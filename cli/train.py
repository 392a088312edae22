"""guise train: fit a face model to the user's labelled photos, or gender suppression to a recogniser."""

import argparse
from pathlib import Path

from guise import wording
from guise.cli import console
from guise.cli.options import given_in
from guise.cli.progress import each_photo
from guise.cli.template_options import add_output_arguments, add_recogniser_arguments
from guise.core.suppression.variants import DEFAULT_VARIANT, VARIANTS
from guise.options import whole
from guise.template_files import fit_face_model, fit_pfrnet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)

    def kind(name: str, summary: str) -> argparse.ArgumentParser:
        added = kinds.add_parser(name, help=summary, description=f"Fit {summary}.")
        add_output_arguments(added, ".safetensors")
        return added

    kind("mmda", "the face model that the sliders move in").add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="photos and their labels.csv (columns: file, gender, race, age), or that table itself",
    )
    pfrnet = kind("pfrnet", "gender suppression for a recogniser's templates")
    pfrnet.add_argument("labels", type=Path, metavar="LABELS.csv", help="columns: file, person, gender")
    pfrnet.add_argument(
        "--templates", type=Path, metavar="FILE.npz", help="read its array 'template' instead of the photos"
    )
    pfrnet.add_argument(
        "--variant", type=str.lower, choices=VARIANTS, default=DEFAULT_VARIANT, help="default: %(default)s"
    )
    pfrnet.add_argument("--steps", help="at most (default: 150 if hardened, or 300)")
    pfrnet.add_argument("--seed", default=0, help="default: 0")
    add_recogniser_arguments(pfrnet)


def _mmda(args: argparse.Namespace) -> None:
    table = args.folder / "labels.csv" if args.folder.is_dir() else args.folder
    model, count = fit_face_model(table, args.output, given_in(args), track=each_photo, warn=console.complain)
    classes = [f"{attribute}: {', '.join(names)}" for attribute, names in model.classes.items()]
    console.say(f"{args.output}: fitted to {count} faces", *(f"  {each}" for each in classes))
    console.complain("this model holds the faces that it was fitted to; guard it as you would the photos")


def _pfrnet(args: argparse.Namespace) -> None:
    steps = None if args.steps is None else whole(1, 10**7)("steps", args.steps)
    seed = whole(0, 2**63 - 1)("seed", args.seed)
    how = {"stored": args.templates, "variant": args.variant, "steps": steps, "seed": seed}
    recogniser, results = fit_pfrnet(
        args.labels, args.output, given_in(args), **how, track=each_photo, warn=console.complain
    )
    console.say(f"{args.output}: for {recogniser}, measured on {results['people']} held-out people")
    print(*wording.figures_in_words(results), sep="\n")


def run(args: argparse.Namespace) -> int:
    {"mmda": _mmda, "pfrnet": _pfrnet}[args.kind](args)
    return console.OK
