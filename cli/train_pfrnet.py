"""guise train pfrnet: fit gender suppression for a recogniser, or for the user's own templates."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from guise.cli import console
from guise.cli.template_options import add_output_arguments, add_recogniser_arguments, check_output
from guise.core.domain.errors import InputError
from guise.core.media.file_kinds import Kind
from guise.core.media.files import staged
from guise.core.suppression import wording
from guise.core.suppression.variants import DEFAULT_VARIANT, VARIANTS


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}, not '{text}'")
        return int(text)

    return parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", type=Path, metavar="LABELS.csv", help="columns: file, person, gender")
    add_output_arguments(parser, ".safetensors")
    parser.add_argument(
        "--templates", type=Path, metavar="FILE.npz", help="read its array 'template' instead of the photos"
    )
    parser.add_argument("--variant", type=str.lower, choices=VARIANTS, default=DEFAULT_VARIANT)
    parser.add_argument("--steps", type=_whole_number(1, 10**7), help="most training steps")
    parser.add_argument("--seed", type=_whole_number(0, 2**63 - 1), default=0)
    add_recogniser_arguments(parser)


def run(args: argparse.Namespace) -> int:
    slot = check_output(args, Kind.MODEL, filter(None, (args.labels, args.templates)))

    import numpy as np
    from tqdm import tqdm

    from guise.core.devices import choose_device
    from guise.core.gpu.runner import move_to_cpu_in_words
    from guise.core.model_set import Models
    from guise.core.recognition.extract import NoFace, extract
    from guise.core.suppression.archive import read_plain
    from guise.training import own_templates, pfrnet_fit
    from guise.training.pfrnet_package import package

    device = choose_device(args.device)
    rows = own_templates.read_labels(args.labels, with_files=args.templates is None)
    if args.templates:
        plain = read_plain(args.templates)
        rows, templates, recogniser = (
            own_templates.rows_for(args.labels, rows, plain),
            plain.templates,
            plain.recogniser,
        )
    else:
        matcher, kept = Models(matcher=args.matcher, device=args.device).matcher, []
        photos = [own_templates.photo_of(args.labels, row) for row in rows]
        for result, row in zip(
            extract(tqdm(photos, unit="photo", leave=False, disable=None), matcher), rows, strict=True
        ):
            if isinstance(result, NoFace):
                console.complain(f"{result}; left out")
            elif isinstance(result, InputError):
                raise InputError(f"{args.labels}, line {row.line}: {result}")
            else:
                kept.append((row, result))
        if matcher.notice:
            console.complain(matcher.notice)
        rows, templates, recogniser = (
            [row for row, _ in kept],
            np.array([each for _, each in kept]),
            matcher.id,
        )
    splits = own_templates.split_by_person(args.labels, rows, templates)
    settings = pfrnet_fit.VARIANTS[args.variant]
    settings = replace(settings, seed=args.seed, steps=args.steps or settings.steps)
    try:
        fitted = pfrnet_fit.fit(splits.train, splits.validation, settings, device)
    except RuntimeError as error:
        if device == "cpu":
            raise
        console.complain(move_to_cpu_in_words(error))
        fitted = pfrnet_fit.fit(splits.train, splits.validation, settings)
    with staged(slot) as output:
        results = package(fitted, splits, args.variant, recogniser, output)
    print(
        console.printable(f"{args.output}: for {recogniser}, measured on {results['people']} held-out people")
    )
    for figure in wording.figures_in_words(results):
        print(f"  {figure.name:<11}{figure.value:>6}  {figure.sentence}")
    return console.OK
