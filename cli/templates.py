"""guise templates: export face templates, plain and gender-suppressed."""

import argparse
from pathlib import Path

from guise import NoFace
from guise.cli import console
from guise.cli.options import given_in
from guise.cli.progress import each_photo
from guise.cli.template_options import add_output_arguments, add_pfrnet_argument, add_recogniser_arguments
from guise.core.export.report import counted
from guise.template_files import export_templates


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="photos, folders, or one .npz of plain templates",
    )
    add_output_arguments(parser, ".npz")
    parser.add_argument(
        "--include",
        default="",
        metavar="LIST",
        help="any of template,z_dep,paths beside z_ind; each undoes the suppression",
    )
    add_pfrnet_argument(parser)
    add_recogniser_arguments(parser)


def run(args: argparse.Namespace) -> int:
    include = {name.strip() for name in args.include.lower().split(",")} - {"", "z_ind"}
    done = export_templates(
        args.inputs,
        args.output,
        given_in(args),
        pfrnet=args.pfrnet,
        include=include,
        track=each_photo,
        warn=console.complain,
    )
    console.list_passed_over([each.to_dict() for each in done.passed_over])
    for failure in done.failures:
        console.complain(str(failure))
    if done.count:
        how = f"{done.suppressor.variant} PFRNet, {done.suppressor.runner.device}"
        console.say(f"{args.output}: {counted(done.count, 'template')} ({how})")
    else:
        console.complain(f"{args.output}: not written, since there is no template")
    if not done.failures:
        return console.OK
    return console.NO_FACE if all(isinstance(each, NoFace) for each in done.failures) else console.FAILED
