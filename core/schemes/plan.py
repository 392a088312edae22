"""Working out a batch's recipes: the one way into the schemes for the window and the command line."""

import os
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import DEFAULT_INTENSITY, Recipe, Target
from guise.core.mmda.model import FaceModel
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.closeness import Proportions, deal_classes, total_variation
from guise.core.schemes.clustering import confirmed_people
from guise.core.schemes.corrections import Corrected, correct
from guise.core.schemes.diversity import DEFAULT_L, l_diverse
from guise.core.schemes.headcount import k_same_among
from guise.core.schemes.k_same import DEFAULT_K
from guise.core.schemes.keys import load_key
from guise.core.schemes.people_table import ids_from_table
from guise.core.schemes.registry import find_registry, open_registry, read_registry
from guise.core.schemes.sparing import find_spared
from guise.core.schemes.subject import Subject
from guise.core.schemes.table_names import identify_by_table

NO_KEY = "pseudonyms need a key; `guise key new FILE` makes one"


@dataclass(frozen=True, eq=False)
class Options:
    """What the schemes need besides the recipes.

    `diversity` is the paper's L, and `intensity` the sigma of classes dealt by `proportions`. `references`
    are templates of people to spare. `table` names people, for pseudonyms and k-same. `identities` is the
    seed of the L identities that a batch's videos share with its photos.
    """

    k: int = DEFAULT_K
    diversity: int = DEFAULT_L
    proportions: Proportions = field(default_factory=dict)
    intensity: float = DEFAULT_INTENSITY
    references: Sequence[Array] = field(default=(), repr=False)
    key_file: Path | None = None
    table: Path | None = None
    identities: int | None = None


@dataclass(frozen=True)
class Plan:
    """A recipe for each subject, and what was `achieved`, as plain values for the report.

    That may hold `k` with `people` and `groups`; `l`; `t` for each attribute; `pseudonyms`, a count; and
    `unnamed`, the faces that the recogniser, and no table, told apart. `altered` are the subjects that took
    part, and `overruled` says that a reviewer kept a match from being spared. `corrected` is what it took
    to give each confirmed person one id. `notes` are sentences that name people, and so are private.
    """

    recipes: list[Recipe]
    achieved: dict[str, Any]
    altered: Sequence[int] = ()
    overruled: bool = False
    corrected: Corrected | None = None
    notes: Sequence[str] = ()

    @property
    def summary(self) -> str:
        """What was achieved, in a sentence or two; empty if no scheme was used."""
        got, parts = self.achieved, []
        if "k" in got:
            parts.append(f"k = {got['k']} (people: {got['people']}, groups: {got['groups']})")
        if "l" in got:
            parts.append(f"L = {got['l']}")
        parts += [f"t = {t:.3f} for {attribute}" for attribute, t in got.get("t", {}).items()]
        sentences = (
            [f"Achieved {'; '.join(parts)}. These describe parameters, not pictures."] if parts else []
        )
        if "pseudonyms" in got:
            sentences.append(f"People with a pseudonym: {got['pseudonyms']}.")
        if got.get("unnamed"):
            sentences.append(
                f"Faces that no table of people names: {got['unnamed']}. "
                "The recogniser told those apart, and may take one person for two."
            )
        return " ".join(sentences)


def plan_batch(
    subjects: Sequence[Subject],
    recipes: Sequence[Recipe],
    options: Options,
    *,
    model: FaceModel,
    matcher: Matcher,
    seed: int,
    decided: Collection[int] = (),
) -> Plan:
    """Complete each subject's recipe. Those that are spared or covered take no part in any scheme.

    A reviewer's word beats a match: no reference spares the subjects whose action they have `decided`.
    """
    recipes, achieved = list(recipes), dict[str, Any]()
    templates, pictures = [each.template for each in subjects], [each.picture for each in subjects]
    for face in (matches := find_spared(options.references, templates, pictures, matcher)):
        if face not in decided:
            recipes[face] = replace(recipes[face], action="spare")
    covered = {face for face, each in enumerate(subjects) if each.child and recipes[face].covers_children}
    altered = [face for face, each in enumerate(recipes) if each.action == "alter" and face not in covered]
    pseudonymous, same, diverse = (
        [face for face in altered if recipes[face].identity == scheme]
        for scheme in ("pseudonym", "k-same", "l-diverse")
    )
    named = ids_from_table(options.table, subjects) if options.table else [None] * len(subjects)
    units: dict[int, Hashable] = {face: face for face in altered}  # faces that must go on looking alike

    corrected, notes = None, list[str]()
    if pseudonymous:
        chosen, given = [subjects[face] for face in pseudonymous], [named[face] for face in pseudonymous]
        seeds = pseudonym_seeds(chosen, options.key_file, matcher, given, notes.append)
        if options.key_file and confirmed_people(chosen):
            corrected = correct(options.key_file, [lambda registry: registry.join(chosen)])
            seeds = pseudonym_seeds(chosen, options.key_file, matcher, given)
        for face, own in zip(pseudonymous, seeds, strict=True):
            recipes[face], units[face] = replace(recipes[face], seed=own), ("pseudonym", own)
        achieved["pseudonyms"] = len(set(seeds))
    if same:
        found = k_same_among(
            [subjects[face] for face in same], [named[face] for face in same], options.k, matcher
        )
        for face, group, residual in zip(same, found.groups, found.residuals, strict=True):
            recipes[face], units[face] = replace(recipes[face], residual=residual), ("k-same", group)
        achieved |= {"k": found.k, "people": found.people, "groups": len(set(found.groups))}
    if same or (pseudonymous and options.table):
        achieved["unnamed"] = sum(named[face] is None for face in pseudonymous + same)
    if diverse:
        residuals = l_diverse(model, len(diverse), options.diversity, seed)
        for face, residual in zip(diverse, residuals, strict=True):
            recipes[face] = replace(recipes[face], residual=residual)
        achieved["l"] = len(set(residuals))
    for attribute, shares in options.proportions.items() if altered else ():
        dealt = deal_classes(shares, list(units.values()), Recipe(seed=seed).reseeded(attribute).seed)
        for face, name in zip(altered, dealt, strict=True):
            target: dict[str, Any] = {attribute: Target((name,), options.intensity)}
            recipes[face] = replace(recipes[face], **target)
        achieved.setdefault("t", {})[attribute] = round(total_variation(shares, dealt), 4)
    overruled = any(recipes[face].action != "spare" for face in matches)
    return Plan(recipes, achieved, altered, overruled, corrected, notes)


def pseudonym_seeds(
    subjects: Sequence[Subject],
    key_file: Path | None,
    matcher: Matcher,
    given: Sequence[str | None] = (),
    tell: Callable[[str], object] = lambda _: None,
) -> list[int]:
    """`Recipe.seed` for each face. The registry learns the `given` ids too, for a batch without a table.

    If every face has one, a registry that is another recogniser's, or cannot be written, is done without.
    """
    if key_file is None:
        raise UsageError(NO_KEY)
    key, ids = load_key(key_file), [person for person in given if person]
    if not (path := find_registry(key_file, key)).exists() and len(ids) < len(subjects):
        tell(f"Began {path}, so nobody was known yet. Keep it with the key: pseudonyms depend on both.")
    if len(ids) < len(subjects) or (
        os.access(path.parent, os.W_OK) and read_registry(path, key).suits(matcher)
    ):
        with open_registry(path, key) as registry:
            ids = identify_by_table(registry, subjects, matcher, given, tell)
    return [key.pseudonym_seed(person) for person in ids]
