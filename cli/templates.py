"""guise templates: export face templates, plain and gender-suppressed."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from guise.cli import console
from guise.cli.template_options import (
    add_output_arguments,
    add_pfrnet_argument,
    add_recogniser_arguments,
    check_output,
)
from guise.core.domain.errors import InputError, NoFace, UsageError
from guise.core.media.file_kinds import Kind
from guise.core.media.files import staged
from guise.core.model_set import Models

if TYPE_CHECKING:
    from guise.core.domain.arrays import Array
    from guise.core.recognition.matcher import Matcher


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
    from guise.core.export.gate import among_exports
    from guise.core.suppression.archive import EXTRAS, read_plain, write_archive

    include = {name.strip() for name in args.include.lower().split(",")} - {"", "z_ind"}
    if unknown := sorted(include - set(EXTRAS)):
        raise UsageError(f"--include: unknown '{unknown[0]}'; choose from {', '.join(EXTRAS)}")
    slot = check_output(args, Kind.TEMPLATES, [*args.inputs, Path(args.pfrnet)])
    stored = any(path.suffix.lower() == ".npz" for path in args.inputs)
    if stored and len(args.inputs) > 1:
        raise UsageError("a .npz file of templates must be the only input")

    import numpy as np

    from guise.core.suppression.gender import load_pair
    from guise.core.suppression.suppressor import Suppressor

    if stored:
        plain, suppressor = read_plain(args.inputs[0]), Suppressor(args.pfrnet, args.device)
        suppressor.check(plain.recogniser)
        templates, names, status = plain.templates, plain.names, console.OK
    else:
        matcher, suppressor = load_pair(args.pfrnet, Models(device=args.device), args.matcher)
        found, status = _from_photos(args.inputs, matcher)
        templates, names = np.array(list(found.values())), list(found)
    if not names:
        console.complain(f"{args.output}: not written, since there is no template")
        return status
    with staged(slot) as output:
        write_archive(output, templates, names, suppressor, sorted(include))
    if suppressor.runner.notice:
        console.complain(suppressor.runner.notice)
    count = f"{len(names)} template{'s' * (len(names) != 1)}"
    print(
        console.printable(f"{args.output}: {count} ({suppressor.variant} PFRNet, {suppressor.runner.device})")
    )
    console.say([among_exports(args.output, args.inputs)])
    return status


def _from_photos(inputs: list[Path], matcher: "Matcher") -> "tuple[dict[str, Array], int]":
    from tqdm import tqdm

    from guise.core.export.inputs import PassedOver, is_video, listed, search
    from guise.core.recognition.extract import extract

    every, passed = search(inputs)
    videos = [each.path for each in every if each.path not in inputs and is_video(each.path)]
    paths = [each.path for each in every if each.path not in videos]
    console.say(listed([*passed, *(PassedOver(path, "a video") for path in videos)]))
    if not paths:
        raise InputError(f"{inputs[0]}: no photos in this folder")
    found, errors = {}, []
    for result, path in zip(
        extract(tqdm(paths, unit="photo", leave=False, disable=None), matcher), paths, strict=True
    ):
        if isinstance(result, InputError):
            errors.append(result)
        else:
            found[str(path)] = result
    for message in filter(None, (*map(str, errors), matcher.notice)):
        console.complain(message)
    if not errors:
        return found, console.OK
    return found, console.NO_FACE if all(isinstance(error, NoFace) for error in errors) else console.FAILED
