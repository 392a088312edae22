"""Who is who among the faces that an editor has open: guesses, suggestions, reference photos, schemes."""

import secrets
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from guise.core.domain.arrays import Array
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe
from guise.core.model_set import Models
from guise.core.recognition.matcher import Matcher
from guise.core.schemes.subject import Subject

if TYPE_CHECKING:
    from guise.core.schemes.plan import Plan

_MOST_UNSURE = 12  # suggestions; those further down are strangers
_STRETCH = 1500  # faces; grouping them takes about half a second and 100 MB


class Described(NamedTuple):
    """What tells a face from others. `picture` is anything that the faces of one picture share."""

    picture: Hashable
    face: Face
    template: Array | None
    appearance: Array


def suggestions(
    faces: Sequence[Described], confirmed: set[Face], matcher: Matcher, references: Sequence[Array] = ()
) -> dict[Face, bool]:
    """The faces that may be the person of the `confirmed` ones, the likeliest first, and which are sure."""
    from guise.core.schemes.sparing import suggest

    known = [number for number, each in enumerate(faces) if each.face in confirmed]
    templates, appearances = [each.template for each in faces], [each.appearance for each in faces]
    found = suggest(
        templates, appearances, [each.picture for each in faces], known, matcher, references=references
    )
    del found[sum(each.sure for each in found) + _MOST_UNSURE :]
    return {faces[each.face].face: each.sure for each in found}


def guess_people(faces: Sequence[Described], matcher: Matcher) -> dict[Face, int]:
    """One number for the faces that seem to be one person's.

    Time and memory grow with the square of the faces. So each stretch of the shoot is grouped alone, and
    then those who are seen twice in one are compared with those of the others.
    """
    from guise.core.schemes.clustering import cluster_people, members

    clear, groups = [each for each in faces if each.template is not None], list[tuple[int, list[Described]]]()
    for start in range(0, len(clear), _STRETCH):
        part = clear[start : start + _STRETCH]
        templates, appearances = np.array([e.template for e in part]), [e.appearance for e in part]
        numbers = cluster_people(templates, [each.picture for each in part], matcher, appearances)
        groups += [(start, [part[index] for index in group]) for group in members(numbers)]
    regulars = [(start, group) for start, group in groups if len(group) > 1]
    means = [np.array([each.template for each in group]).mean(axis=0) for _, group in regulars]
    people = cluster_people(means, [start for start, _ in regulars], matcher)
    alone = {group[0].face: -1 - number for number, (_, group) in enumerate(groups) if len(group) == 1}
    return alone | {
        e.face: number for number, (_, group) in zip(people, regulars, strict=True) for e in group
    }


def apply_schemes(
    subjects: Sequence[Subject], recipes: Sequence[Recipe], options: Mapping[str, Any], models: Models
) -> "Plan":
    """`options` are the schemes' `Options`."""
    from guise.core.schemes.plan import Options, plan_batch

    model, matcher, seed = models.face_model, models.matcher, secrets.randbits(64)
    return plan_batch(subjects, recipes, Options(**options), model=model, matcher=matcher, seed=seed)


def reference(path: Path, matcher: Matcher) -> tuple[bytes, Array]:
    """A small JPEG of a photo of one person, and their template."""
    from guise.core.media.photo.photo import read_photo
    from guise.core.schemes.sparing import reference_template
    from guise.stage import portrait_of

    template = reference_template(path, matcher, pixels=(pixels := read_photo(path).pixels))
    return portrait_of(pixels, (0, 0, pixels.shape[1], pixels.shape[0])), template
