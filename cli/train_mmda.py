"""guise train mmda: fit a face model to the user's own labelled photos."""

import argparse
from pathlib import Path

from guise.cli import console
from guise.cli.template_options import add_output_arguments, check_output
from guise.core.media.file_kinds import Kind
from guise.core.media.files import staged


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="photos and their labels.csv (columns: file, gender, race, age), or that table itself",
    )
    add_output_arguments(parser, ".safetensors")


def run(args: argparse.Namespace) -> int:
    table = args.folder / "labels.csv" if args.folder.is_dir() else args.folder
    slot = check_output(args, Kind.FACE_MODEL, [table])

    from tqdm import tqdm

    from guise.core.mmda.storage import save_model
    from guise.training.own_faces import fit_own, read_labels

    rows = tqdm(read_labels(table), unit="photo", leave=False, disable=None)
    model, count = fit_own(table, rows, console.complain)
    with staged(slot) as output:
        save_model(model, output, private=True)
    print(console.printable(f"{args.output}: fitted to {count} faces"))
    for attribute, names in model.classes.items():
        print(f"  {attribute}: {', '.join(names)}")
    console.complain("this model holds the faces that it was fitted to; guard it as you would the photos")
    return console.OK
