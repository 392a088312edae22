"""Rebuilds models/steering.safetensors: `python -m training.steering`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from guise.core.analysis.traits import shares_in
from guise.core.detection.attributes import CLASSES, Reading
from guise.core.detection.detect import face_from_mesh
from guise.core.domain.arrays import Array
from guise.core.domain.attempt import FIRST
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import ATTRIBUTES, Recipe, Target
from guise.core.mmda.steering import STEERING_FILE, Steering
from guise.core.model_set import Models
from guise.core.protect.pipeline import analyse, render
from guise.core.render.renderer import NewFace
from guise.training.face_sets import data_parser, load_face_set
from guise.training.fairface import load_portraits
from guise.training.sources import Source, one_of_each

_FACES = 700  # from each set, on which people are painted
_PEOPLE = 12  # painted on each face
_CENTRE_FACES = 1200  # from each set, for the classes' mean templates
_RIDGE, _CENTRE_RIDGE = 300.0, 5.0


def _regressed(known: Array, wanted: Array, ridge: float) -> Array:
    return np.linalg.solve(known.T @ known + ridge * np.eye(known.shape[1]), known.T @ wanted)


def _log_odds(reading: Reading) -> Array:
    return np.concatenate([np.log(shares) - np.log(shares).mean() for shares in shares_in(reading).values()])


def fit_slopes(sources: Iterable[Source], models: Models) -> tuple[Array, Array]:
    """Paint random people on each face, and regress how their templates and their classes' log odds differ.
    Every other face is given a random class, so that both hold after an edit too."""
    model, rows, random = models.face_model, [], np.random.default_rng(0)
    for number, source in enumerate(sources):
        pixels, edited = source.pixels, ATTRIBUTES[number // 2 % len(ATTRIBUTES)]
        analysis = analyse(pixels, face_from_mesh(pixels, source.landmarks, 1.0), models)
        if analysis.fit is None:
            continue
        asked = Recipe(identity="l-diverse", children="alter", seed=0)
        if number % 2:
            target: dict[str, Any] = {edited: Target((str(random.choice(CLASSES[edited])),), 1.0)}
            asked = replace(asked, **target)
        drawn, templates, odds = np.array([model.people.draw(number, n) for n in range(_PEOPLE)]), [], []
        for residual in drawn @ model.people.variety:
            recipe = replace(asked, residual=tuple(residual))
            painted = render(pixels, [analysis], [recipe])
            mesh = NewFace(analysis.fit, model, recipe, FIRST, np.zeros((0, 4))).landmarks()
            templates.append(models.built_in.embed([(painted, keypoints_of(mesh))])[0])
            odds.append(_log_odds(models.reader.read(painted, mesh)))
        rows.append([each - np.mean(each, axis=0) for each in (drawn, templates, odds)])
    people, moves, changes = map(np.vstack, zip(*rows, strict=True))
    return _regressed(people, moves, _RIDGE), _regressed(people, changes, _RIDGE)


def fit_centres(sources: Iterable[Source], models: Models) -> Array:
    """Regress real photos' templates on the classes that the attribute reader gives them."""
    classes, templates = [], []
    for source in sources:
        pixels = source.pixels
        classes.append(np.concatenate([*shares_in(models.reader.read(pixels, source.landmarks)).values()]))
        templates.append(models.built_in.embed([(pixels, keypoints_of(source.landmarks))])[0])
    return _regressed(np.array(classes), np.array(templates), _CENTRE_RIDGE)


def main() -> None:
    args = data_parser(__doc__).parse_args()
    press = one_of_each(load_face_set(args.data, "lfw", args.cache).split("train"))
    everyday = [Source(each.path, each.landmarks) for each in load_portraits(args.data, "model", args.cache)]
    models = Models()
    steering = Steering(
        *fit_slopes(press[:_FACES] + everyday[:_FACES], models),
        fit_centres(press[:_CENTRE_FACES] + everyday[:_CENTRE_FACES], models),
        (models.face_model.id, models.built_in.id),
    )
    steering.save(Path("models") / STEERING_FILE)


if __name__ == "__main__":
    main()
