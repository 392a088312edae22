"""t-closeness: a batch's gender, race and age follow given proportions (Sim and Zhang, section V)."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from guise.core.domain.errors import UsageError
from guise.core.schemes.clustering import members

Proportions = dict[str, dict[str, float]]
"""For each attribute, the share of each class; an attribute's shares add up to 1."""

_SLACK = 0.021  # three thirds typed as 0.33 or 33% still make a whole


def parse_proportions(text: str, classes: Mapping[str, Sequence[str]]) -> Proportions:
    """Read `female=0.5,male=0.5,old=100%`. A class's name tells its attribute, or write `age.old`."""
    proportions: Proportions = {}
    for item in filter(str.strip, re.split(r"[;,\n]", text.lower())):
        label, _, number = (part.strip() for part in item.partition("="))
        try:
            share = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            raise UsageError(f"'{item.strip()}': write a proportion like female=0.5 or female=50%") from None
        owners = [(key, name) for key in classes for name in classes[key] if label in (name, f"{key}.{name}")]
        if len(owners) != 1:
            known = ", ".join(f"{key}.{name}" if owners else name for key in classes for name in classes[key])
            raise UsageError(f"proportions: '{label}' must be one of {known}")
        attribute, name = owners[0]
        if name in proportions.setdefault(attribute, {}):
            raise UsageError(f"proportions: {name} is given twice")
        if not (math.isfinite(share) and share >= 0):
            raise UsageError(f"proportions: the share of {name} must be from 0 to 1, not {number}")
        proportions[attribute][name] = share
    if not proportions:
        raise UsageError("no proportions given; write them like female=0.5,male=0.5")
    for attribute, shares in proportions.items():
        total = sum(shares.values())
        if abs(total - 1) > _SLACK and abs(total / 100 - 1) > _SLACK:
            raise UsageError(f"proportions: the shares for {attribute} add up to {total:g}, not 1 or 100%")
        proportions[attribute] = {name: share / total for name, share in shares.items()}
    return proportions


def deal_classes(shares: Mapping[str, float], units: Sequence[Hashable], seed: int) -> list[str]:
    """A class for each face, as near to `shares` as whole faces allow. Faces of one unit get the same class.

    Chance decides who gets which, so that the class shown says nothing of the real one.
    """
    faces = members(units)
    order = np.random.default_rng(abs(seed)).permutation(len(faces))
    owed = {name: share * len(units) for name, share in shares.items() if share > 0}
    dealt = [""] * len(units)
    for unit in sorted(order, key=lambda unit: -len(faces[unit])):
        name = max(owed, key=owed.__getitem__)
        owed[name] -= len(faces[unit])
        for face in faces[unit]:
            dealt[face] = name
    return dealt


def total_variation(shares: Mapping[str, float], dealt: Sequence[str]) -> float:
    """t: half the sum of the gaps between the shares asked for and those dealt, from 0 to 1."""
    counts = Counter(dealt)
    return sum(abs(shares.get(name, 0) - counts[name] / len(dealt)) for name in {*shares, *counts}) / 2
