"""Rebuilds models/steering.safetensors: `python -m training.steering`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from guise.core.analysis.traits import shares_in
from guise.core.detection.detect import face_from_mesh
from guise.core.domain.arrays import Array
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.mmda.steering import STEERING_FILE, Steering
from guise.core.model_set import Models
from guise.core.protect.pipeline import analyse, keypoints_after, render
from guise.training.face_sets import data_parser, load_face_set
from guise.training.fairface import load_portraits
from guise.training.sources import Source, one_of_each

_FACES = 220  # from each set, on which people are painted
_PEOPLE = 8  # painted on each face
_CENTRE_FACES = 1200  # from each set, for the classes' mean templates
_RIDGE, _CENTRE_RIDGE = 100.0, 5.0


def _regressed(known: Array, wanted: Array, ridge: float) -> Array:
    return np.linalg.solve(known.T @ known + ridge * np.eye(known.shape[1]), known.T @ wanted)


def fit_slopes(sources: Iterable[Source], models: Models) -> Array:
    """Paint random people on each face, and regress how their templates differ."""
    model, people, differences = models.face_model, [], []
    for number, source in enumerate(sources):
        pixels = source.pixels
        analysis = analyse(pixels, face_from_mesh(pixels, source.landmarks, 1.0), models)
        if analysis.fit is None:
            continue
        drawn, views = np.array([model.people.draw(number, draw) for draw in range(_PEOPLE)]), []
        for residual in drawn @ model.people.variety:
            recipe = Recipe(identity="l-diverse", children="alter", seed=0, residual=tuple(residual))
            views.append(
                (render(pixels, [analysis], [recipe]), np.asarray(keypoints_after(analysis, recipe)))
            )
        templates = models.built_in.embed(views)
        people.append(drawn - drawn.mean(axis=0))
        differences.append(templates - templates.mean(axis=0))
    return _regressed(np.vstack(people), np.vstack(differences), _RIDGE)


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
        fit_slopes(press[:_FACES] + everyday[:_FACES], models),
        fit_centres(press[:_CENTRE_FACES] + everyday[:_CENTRE_FACES], models),
        (models.face_model.id, models.built_in.id),
    )
    steering.save(Path("models") / STEERING_FILE)


if __name__ == "__main__":
    main()
