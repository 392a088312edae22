"""PFRNet's figures on the lfw test people: `python -m benchmarks.pfrnet [PART ...]`."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks import pfrnet_plots
from benchmarks.template_baselines import Transform, csn, ive, leace
from core.templates.evaluation import Splits, attack, equal_errors, error_rates, figures, interval
from core.templates.matcher import load_matcher
from core.templates.suppressor import Suppressor
from training.face_sets import data_parser
from training.pfrnet_fit import VARIANTS, Settings, fit
from training.template_sets import lfw_splits

_PAPER = VARIANTS["paper"]
ABLATIONS = {
    "single path": replace(_PAPER, single_path=True),
    "reconstruction only (alpha 0, beta 0)": replace(_PAPER, alpha=0, beta=0),
    "alpha 2, beta 0": replace(_PAPER, beta=0),
    "alpha 0, beta 2": replace(_PAPER, alpha=0),
    "alpha 1, beta 1": replace(_PAPER, alpha=1, beta=1),
    "z_dep of 1": replace(_PAPER, dependent=1),
    "z_dep of 128": replace(_PAPER, dependent=128),
    "the paper's lambda, 0.01": replace(_PAPER, moment_weight=0.01),
}


def _cell(figure: list[float] | None, scale: float = 100, digits: int = 1) -> str:
    if figure is None:
        return "undefined"
    return "{:.{n}f} ({:.{n}f} to {:.{n}f})".format(*(scale * value for value in figure), n=digits)


def _print_row(name: str, row: Mapping[str, Any], attacks: Mapping[str, Any] | None = None) -> None:
    cells = [
        name,
        _cell(row["fic"]),
        _cell(row["eer"]),
        _cell(row["eer_ratio"], 1, 2),
        _cell(row["pic"], 1, 2),
    ]
    if attacks:
        cells.append(f"{_cell(attacks['worst']['accuracy'])}, {attacks['worst']['attacker']}")
    print(f"| {' | '.join(cells)} |", flush=True)
    for attacker, known in attacks["attackers"].items() if attacks else ():
        print(
            f"    {attacker}: "
            + "; ".join(f"{source} people {_cell(each)}" for source, each in known.items())
        )


def _compare(plain: Splits, methods: Mapping[str, Transform], *, attacked: bool) -> None:
    baseline = error_rates(plain)
    for name, transform in methods.items():
        changed = plain.through(transform)
        _print_row(name, figures(error_rates(changed), baseline), attack(changed) if attacked else None)


def _trained(plain: Splits, settings: Settings) -> Transform:
    return fit(plain.train, plain.validation, settings).z_ind


def shipped(args: argparse.Namespace) -> None:
    """The shipped files, measured afresh."""
    plain = lfw_splits(args, load_matcher())
    for variant in VARIANTS:
        split = Suppressor(variant).split
        _compare(plain, {f"{variant} z_ind": lambda rows, split=split: split(rows)[0]}, attacked=True)  # type: ignore[misc]
        _compare(plain, {f"{variant} z_dep": lambda rows, split=split: split(rows)[1]}, attacked=False)  # type: ignore[misc]


def genders(args: argparse.Namespace) -> None:
    """The eer among women alone and men alone."""
    test = lfw_splits(args, load_matcher()).test
    forms = {"plain": test.templates} | {name: Suppressor(name).split(test.templates)[0] for name in VARIANTS}
    for name, templates in forms.items():
        groups = (test.with_templates(templates).where(rows) for rows in (test.female, ~test.female))
        print("| {} | {} | {} |".format(name, *(_cell(interval(equal_errors(group))) for group in groups)))


def baselines(args: argparse.Namespace) -> None:
    plain = lfw_splits(args, load_matcher())
    _compare(plain, {"IVE": ive(plain.train), "CSN": csn(plain.train)}, attacked=False)
    _compare(plain, {"plain": lambda rows: rows, "LEACE": leace(plain.train)}, attacked=True)


def ablations(args: argparse.Namespace) -> None:
    plain = lfw_splits(args, load_matcher())
    for name, settings in list(ABLATIONS.items())[slice(*args.rows)]:
        _compare(plain, {name: _trained(plain, settings)}, attacked=False)


def sface(args: argparse.Namespace) -> None:
    plain = lfw_splits(args, load_matcher("sface"))
    methods = {name: _trained(plain, settings) for name, settings in VARIANTS.items()}
    _compare(plain, {"plain": lambda rows: rows, "LEACE": leace(plain.train), **methods}, attacked=True)


def plots(args: argparse.Namespace) -> None:
    pfrnet_plots.draw(
        lfw_splits(args, load_matcher()), {name: Suppressor(name) for name in VARIANTS}, args.pictures
    )


def main() -> None:
    parts = {part.__name__: part for part in (shipped, genders, baselines, ablations, sface, plots)}
    parser = data_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--rows", type=int, nargs=2, default=(0, None), help="first and end of the ablations")
    parser.add_argument("--pictures", type=Path, default=Path("docs/images"), help="folder for the plots")
    args = parser.parse_args()
    print("| method | fic % | eer % | eer ratio | PIC | best attacker % |")
    for name in args.parts or parts:
        print(f"\n{name}")
        parts[name](args)


if __name__ == "__main__":
    main()
