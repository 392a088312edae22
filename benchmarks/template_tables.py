"""Figures with intervals, as docs/measurements.md shows them."""

from collections.abc import Mapping
from typing import Any

from benchmarks.tables import markdown

Results = Mapping[str, Mapping[str, Any]]
"""For each method, what `figures` or `attack` of core.suppression.evaluation gave."""


def cell(figure: list[float] | None, scale: float = 100, digits: int = 1) -> str:
    if figure is None:
        return "undefined"
    return "{:.{n}f} ({:.{n}f} to {:.{n}f})".format(*(scale * value for value in figure), n=digits)


def figures_table(results: Results) -> str:
    rows = [
        [name, cell(row["fic"]), cell(row["eer"]), cell(row["eer_ratio"], 1, 2), cell(row["pic"], 1, 2)]
        for name, row in results.items()
    ]
    return markdown(["template", "fic, %", "eer, %", "eer / plain eer", "PIC"], rows)


def attacks_table(results: Results) -> str:
    """In each cell: having learnt from the training people, then from new ones."""
    attacks = list(results.values())
    rows = [
        [
            name,
            *(" / ".join(f"{100 * f[0]:.1f}" for f in each["attackers"][name].values()) for each in attacks),
        ]
        for name in attacks[0]["attackers"]
    ]
    rows.append(["**worst case**", *(f"**{cell(each['worst']['accuracy'])}**" for each in attacks)])
    return markdown(["balanced accuracy, %", *results], rows)
