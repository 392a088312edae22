"""A table's name is meant for a person, of whom the registry may know more faces than the table lists."""

from collections.abc import Callable, Sequence

import numpy as np

from guise.core.recognition.matcher import Matcher
from guise.core.schemes.clustering import same_person_bar
from guise.core.schemes.registry import Record, Registry, is_unnamed
from guise.core.schemes.subject import Subject


def identify_by_table(
    registry: Registry,
    subjects: Sequence[Subject],
    matcher: Matcher,
    names: Sequence[str | None],
    tell: Callable[[str], object],
) -> list[str]:
    """`Registry.identify`, after which the other faces of a named face's id take its name too.

    Those that may be someone else's keep their id, and the user is told.
    """
    before = registry.ids
    ids = registry.identify(subjects, matcher, names)
    least, known = same_person_bar(matcher, len(registry.records)), set(before.values())

    def alike(ours: Sequence[Record], theirs: Sequence[Record]) -> bool:
        """As a new face must be to join someone."""
        one, other = (np.mean([each.template for each in side], axis=0) for side in (ours, theirs))
        apart = {each.picture for each in ours}.isdisjoint(each.picture for each in theirs)
        return apart and bool(one @ other >= least)

    named: dict[str, list[Record]] = {}  # by the id that they had
    for record in registry.records:
        if (old := before.get(record.serial, record.person)) != record.person and old not in names:
            named.setdefault(old, []).append(record)
    for old in sorted(named.keys() & registry.people.keys()):
        people, new = registry.people, sorted({record.person for record in named[old]})
        others = [record for record in people[new[0]] if record not in named[old]]
        said = f"The table names only some faces of '{old}', as {' and '.join(map(repr, new))}."
        if is_unnamed(old) and len(new) == 1 and (not others or alike(people[old], others)):
            registry.merge(old, new[0])
            ids = [new[0] if person == old else person for person in ids]
            tell(f"{said} The rest now have that name too; name any that show someone else.")
        else:
            tell(f"{said} The rest may show someone else, and keep their pseudonym until you name them.")
    people = registry.people
    for name in sorted(set(filter(None, names)) & people.keys() - known):
        for old in sorted(filter(is_unnamed, known & people.keys() - named.keys())):
            if alike(people[old], people[name]):
                tell(f"'{name}' looks like '{old}'. If they are one person, `guise people merge` joins them.")
    return ids
