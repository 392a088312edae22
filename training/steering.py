"""Rebuilds models/steering.safetensors: `python -m training.steering`."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from guise.core.detection.detect import face_from_mesh
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import Recipe
from guise.core.mmda.steering import STEERING_FILE, Steering
from guise.core.model_set import Models
from guise.core.protect.pipeline import analyse, keypoints_after, render
from guise.training.face_sets import data_parser, load_face_set
from guise.training.fairface import load_portraits
from guise.training.sources import Source, load_sources

_FACES, _STUDIO_FACES = 170, 40  # from each set
_PEOPLE = 12  # painted on each face
_REACH = 1.1  # their deviation
_RIDGE = 100.0
_EVENNESS = 0.65  # the power of the slopes' singular values: the steepest few alone would make a caricature


def fit_steering(sets: Iterable[Iterable[Source]], models: Models) -> Steering:
    """Paint random people on each face, and regress how their templates differ."""
    model, matcher = models.face_model, models.built_in
    random, people, differences, originals, read = np.random.default_rng(0), [], [], [], defaultdict(list)
    for number, source in ((number, source) for number, sources in enumerate(sets) for source in sources):
        pixels, mesh = source.pixels, source.landmarks
        analysis = analyse(pixels, face_from_mesh(pixels, mesh, 1.0), models)
        if analysis.study is None:
            continue
        drawn, views = _REACH * random.standard_normal((_PEOPLE, len(model.people.variety))), []
        for person in drawn:
            recipe = Recipe(identity="l-diverse", seed=0, residual=tuple(person @ model.people.variety))
            keypoints = np.asarray(keypoints_after(analysis, recipe))
            views.append((render(pixels, [analysis], [recipe]), keypoints))
        templates = matcher.embed([(pixels, keypoints_of(mesh)), *views])
        people.append(drawn - drawn.mean(axis=0))
        differences.append(templates[1:] - templates[1:].mean(axis=0))
        originals.append(templates[0])
        read[number].append(model.people.read(analysis.study.gist.parameters))
    rows = np.vstack(people)
    slopes = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(rows.shape[1]), rows.T @ np.vstack(differences))
    left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
    means = np.mean(originals, axis=0), np.array([np.mean(each, axis=0) for each in read.values()])
    return Steering(left * sizes**_EVENNESS @ right, *means, (model.id, matcher.id))


def main() -> None:
    args = data_parser(__doc__).parse_args()
    lfw = load_face_set(args.data, "lfw", args.cache).split("train")
    rows = np.unique(lfw.people, return_index=True)[1][:_FACES]
    press = [Source(Path(lfw.files[row]), lfw.landmarks[row].astype(float)) for row in rows]
    everyday = [
        Source(each.path, each.landmarks) for each in load_portraits(args.data, "model", args.cache)[:_FACES]
    ]
    studio = load_sources(args.data / "london", args.cache)[:_STUDIO_FACES]
    fit_steering([press, everyday, studio], Models()).save(Path("models") / STEERING_FILE)


if __name__ == "__main__":
    main()
