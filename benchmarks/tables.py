"""Printing results the way the docs show them."""

from collections.abc import Iterable, Sequence

from scipy.stats import binomtest

from guise.core.domain.arrays import Array


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table, followed by an empty line."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rate(outcomes: Array) -> str:
    """The share of true `outcomes`, with its 95% Wilson interval."""
    if not len(outcomes):
        return "no cases"
    low, high = binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
    return f"{outcomes.mean():.1%} ({low * 100:.1f} to {high * 100:.1f})"
