"""From what was asked for everyone to one person's recipe."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

from guise.core.domain.arrays import Array
from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import Recipe
from guise.core.mmda.model import FaceModel
from guise.core.model_set import Models
from guise.core.schemes.diversity import in_turn
from guise.core.schemes.keys import load_key
from guise.core.schemes.plan import NO_KEY, Options, pseudonym_seeds
from guise.core.schemes.subject import Subject


def check_request(recipe: Recipe, model: FaceModel, options: Options) -> None:
    """Refuse what cannot be done to moving pictures, before any work."""
    model.check(recipe)
    if recipe.identity == "k-same" or options.proportions or options.table:
        raise UsageError("k-same, proportions and people tables need a batch of photos; a video has none")
    if recipe.identity == "pseudonym":
        if options.key_file is None:
            raise UsageError(NO_KEY)
        load_key(options.key_file)


def identity_source(asked: Recipe, options: Options) -> Hashable:
    """All of a request that decides which new identity `recipe_for` gives a person."""
    option = {"pseudonym": options.key_file, "l-diverse": options.diversity}.get(asked.identity)
    return asked.identity, asked.seed, option


def recipe_for(
    asked: Recipe,
    person: int,
    template: Array,
    source: Path,
    models: Models,
    options: Options,
    beside: Iterable[Array | None] = (),
) -> Recipe:
    """With a seed of the person's own. `source` names the video in a pseudonym's registry.

    `beside` are the templates of those who are known to be other people.
    """
    check_request(asked, models.face_model, options)
    recipe = asked.reseeded("person", person)
    if recipe.identity == "pseudonym":
        subject = Subject(source, person, template, beside=[each for each in beside if each is not None])
        (seed,) = pseudonym_seeds([subject], options.key_file, models.matcher)
        return replace(recipe, seed=seed)
    if recipe.identity == "l-diverse":
        seed = asked.seed if options.identities is None else options.identities
        turn = asked.reseeded("first turn").seed + person
        return replace(recipe, residual=in_turn(models.face_model, turn, options.diversity, seed))
    return recipe
