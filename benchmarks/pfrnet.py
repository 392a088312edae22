"""PFRNet's tables and plots, on the lfw test people: `python -m benchmarks.pfrnet [PART ...]`.

`losses` and `shapes` are ablations of `paper`. The first moment of z_ind does the work (fic 45.8%, eer 8.4%);
the loss on z_dep, its size and the second path change little. At the paper's lambda of 0.01, 300 steps do
nothing (fic 6.2%).
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchmarks import pfrnet_plots
from benchmarks.loaded import MODELS, WITH_SFACE
from benchmarks.tables import markdown
from benchmarks.template_baselines import Transform, csn, ive, leace
from benchmarks.template_tables import attacks_table, cell, figures_table
from guise.core.recognition.verification import unit
from guise.core.suppression.evaluation import Splits, attack, equal_errors, error_rates, figures, interval
from guise.core.suppression.suppressor import Suppressor
from guise.training.face_sets import data_parser
from guise.training.pfrnet_fit import VARIANTS, Settings, fit
from guise.training.template_sets import lfw_splits

_PAPER = VARIANTS["paper"]
_LOSSES = {
    "reconstruction only": replace(_PAPER, alpha=0, beta=0),
    "alpha 2, beta 0": replace(_PAPER, beta=0),
    "alpha 0, beta 2": replace(_PAPER, alpha=0),
    "alpha 1, beta 1": replace(_PAPER, alpha=1, beta=1),
    "the paper's lambda, 0.01": replace(_PAPER, moment_weight=0.01),
}
_SHAPES = {
    "single path": replace(_PAPER, single_path=True),
    "z_dep of 1": replace(_PAPER, dependent=1),
    "z_dep of 128": replace(_PAPER, dependent=128),
}


def _print_figures(plain: Splits, methods: Mapping[str, Transform]) -> None:
    baseline = error_rates(plain)
    results = {name: figures(error_rates(plain.through(each)), baseline) for name, each in methods.items()}
    print(figures_table(results), flush=True)


def _print_attacks(plain: Splits, methods: Mapping[str, Transform]) -> None:
    print(attacks_table({name: attack(plain.through(each)) for name, each in methods.items()}), flush=True)


def _trained(plain: Splits, variants: Mapping[str, Settings]) -> dict[str, Transform]:
    return {name: fit(plain.train, plain.validation, settings).z_ind for name, settings in variants.items()}


def _shipped(variant: str, part: int = 0) -> Transform:
    suppressor = Suppressor(variant)
    return lambda templates: suppressor.split(templates)[part]


def methods(args: argparse.Namespace) -> None:
    """The shipped files and the baselines by the paper's measures, and the eer within each gender."""
    plain = lfw_splits(args, MODELS.matcher)
    ours: dict[str, Transform] = {"plain": unit, **{f"z_ind, {name}": _shipped(name) for name in VARIANTS}}
    gendered = {f"z_dep, {name}": _shipped(name, 1) for name in VARIANTS}
    others = {"LEACE": leace(plain.train), "IVE": ive(plain.train), "CSN": csn(plain.train)}
    _print_figures(plain, ours | gendered | others)
    rows = []
    for name, transform in ours.items():
        test = plain.test.with_templates(transform(plain.test.templates))
        groups = test.where(test.female), test.where(~test.female)
        rows.append([name, *(cell(interval(equal_errors(group))) for group in groups)])
    print(markdown(["eer, %", "among women", "among men"], rows), flush=True)


def attacks(args: argparse.Namespace) -> None:
    """The shipped files' attacks were measured when they were trained, and are read from them."""
    plain = lfw_splits(args, MODELS.matcher)
    results = {"plain": attack(plain), "LEACE": attack(plain.through(leace(plain.train)))}
    print(
        attacks_table(results | {name: Suppressor(name).results["attacks"] for name in VARIANTS}), flush=True
    )


def losses(args: argparse.Namespace) -> None:
    plain = lfw_splits(args, MODELS.matcher)
    _print_figures(plain, _trained(plain, _LOSSES))


def shapes(args: argparse.Namespace) -> None:
    plain = lfw_splits(args, MODELS.matcher)
    _print_figures(plain, _trained(plain, _SHAPES))


def sface(args: argparse.Namespace) -> None:
    plain = lfw_splits(args, WITH_SFACE.matcher)
    compared: dict[str, Transform] = {"plain": unit, "LEACE": leace(plain.train), **_trained(plain, VARIANTS)}
    _print_figures(plain, compared)
    _print_attacks(plain, compared)


def plots(args: argparse.Namespace) -> None:
    suppressors = {name: Suppressor(name) for name in VARIANTS}
    pfrnet_plots.draw(lfw_splits(args, MODELS.matcher), suppressors, args.pictures)


def main() -> None:
    parts = {part.__name__: part for part in (methods, attacks, losses, shapes, sface, plots)}
    parser = data_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--pictures", type=Path, default=Path("docs/images"), help="folder for the plots")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    for name in args.parts or parts:
        print(f"## {name}\n")
        parts[name](args)


if __name__ == "__main__":
    main()
