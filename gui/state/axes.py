"""Between slider positions and an attribute's `Target`."""

import math
from collections.abc import Mapping, Sequence

from guise import Target
from guise.core.domain.recipe import MAX_INTENSITY, RANDOM

Shares = Mapping[str, float]
"""Each class's part of a mix or of a face's own reading; they sum to 1."""

AGES = ("young", "middle", "old")
_TRACE = 0.005  # a share that rounds to 0%


def class_name(name: str) -> str:
    return name.replace("-", " ").title()


def shares_of(target: Target) -> dict[str, float]:
    weights = target.shares or (1.0,) * len(target.classes)
    return {name: weight / sum(weights) for name, weight in zip(target.classes, weights, strict=True)}


def mix_target(shares: Shares, intensity: float) -> Target:
    present = {name: round(share, 4) for name, share in shares.items() if share >= _TRACE}
    return Target(tuple(present), intensity, tuple(present.values()) if len(present) > 1 else ())


def with_share(shares: Shares, classes: Sequence[str], name: str, share: float) -> dict[str, float]:
    """Set one class's share. The others keep their proportions, or share the rest if they had none."""
    others = {other: shares.get(other, 0.0) for other in classes if other != name}
    total = sum(others.values())
    parts = {other: part / total if total > 0 else 1 / len(others) for other, part in others.items()}
    return {each: share if each == name else (1 - share) * parts[each] for each in classes}


def position_of(shares: Shares, classes: Sequence[str]) -> float:
    """Where a mix lies along ordered classes: 0 at the first, 1 at the last."""
    if not any(name in shares for name in classes):
        return 0.5
    return sum(shares.get(name, 0.0) * index for index, name in enumerate(classes)) / (len(classes) - 1)


def shares_at(position: float, classes: Sequence[str]) -> dict[str, float]:
    """The mix of two neighbouring classes at `position`."""
    along = position * (len(classes) - 1)
    lower = min(math.floor(along), len(classes) - 2)
    return {classes[lower]: lower + 1 - along, classes[lower + 1]: along - lower}


def lean_of(shares: Shares, classes: Sequence[str], intensity: float = 1.0) -> float:
    """The signed intensity between two opposite classes, negative towards the first.

    A face that reads wholly as one class lies at that class's constant, which is intensity 1.
    """
    return (2 * position_of(shares, classes) - 1) * intensity


def lean_target(lean: float, classes: Sequence[str]) -> Target:
    if lean == 0:
        return Target()
    return Target((classes[lean > 0],), min(abs(lean), MAX_INTENSITY))


def describe(target: Target | None) -> str:
    if target is None:
        return "Kept"
    if not target.classes or target.intensity == 0:
        return "Neutral"
    if target.classes == (RANDOM,):
        return "Random"
    shares = shares_of(target)
    first = max(shares, key=shares.__getitem__)
    if len(shares) == 1:
        return class_name(first)
    if len(shares) == 2 and set(shares) <= set(AGES):
        return " to ".join(sorted(shares, key=AGES.index)).capitalize()
    return f"Mostly {class_name(first)}" if shares[first] > 0.5 else "A mix"


def describe_reading(reading: Shares) -> str:
    ranked = sorted(reading.items(), key=lambda item: -item[1])
    return ", ".join(f"{share:.0%} {class_name(name)}" for name, share in ranked if share >= _TRACE)
