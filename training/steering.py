"""Rebuilds models/steering.safetensors: `python -m training.steering`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from core.arrays import Array, Pixels
from core.faces.detect import face_from_mesh
from core.faces.face import keypoints_of
from core.media.photo import read_photo
from core.mmda.model import FaceModel
from core.pipeline import analyse, keypoints_after, load_face_model, render
from core.recipe import Recipe
from core.steering import STEERING_FILE, Steering
from core.templates.matcher import Matcher, load_matcher
from training.face_sets import data_parser, load_face_set
from training.fairface import load_portraits

_FACES = 900  # from each set
_REACH = 1.3  # deviations of the people who are painted
_RIDGE = 30.0
_EVENNESS = 0.5  # the power of the slopes' singular values: the steepest few alone would make a caricature


def fit_steering(faces: Iterable[tuple[Pixels, Array]], model: FaceModel, matcher: Matcher) -> Steering:
    """Paint a random person and their opposite on each face, and regress the difference of the templates."""
    random, people, differences, originals = np.random.default_rng(0), [], [], []
    for pixels, mesh in faces:
        analysis = analyse(pixels, face_from_mesh(pixels, mesh, 1.0), model)
        person, views = _REACH * random.standard_normal(len(model.people.variety)), []
        for side in (person, -person):
            recipe = Recipe(identity="l-diverse", seed=0, residual=tuple(side @ model.people.variety))
            if (keypoints := keypoints_after(analysis, recipe)) is not None:
                views.append((render(pixels, [analysis], [recipe]), keypoints))
        if views:
            one, other, original = matcher.embed([*views, (pixels, keypoints_of(mesh))])
            people.append(person)
            differences.append((one - other) / 2)
            originals.append(original)
    rows = np.array(people)
    slopes = np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(rows.shape[1]), rows.T @ differences)
    left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
    return Steering(left * sizes**_EVENNESS @ right, np.mean(originals, axis=0), (model.id, matcher.id))


def main() -> None:
    args = data_parser(__doc__).parse_args()
    lfw = load_face_set(args.data, "lfw", args.cache).split("train")
    rows = np.unique(lfw.people, return_index=True)[1][:_FACES]
    meshes = [(Path(lfw.files[row]), lfw.landmarks[row]) for row in rows]
    meshes += [
        (each.path, each.landmarks) for each in load_portraits(args.data, "model", args.cache)[:_FACES]
    ]
    faces = ((read_photo(path).pixels, mesh.astype(float)) for path, mesh in meshes)
    fit_steering(faces, load_face_model(), load_matcher()).save(Path("models") / STEERING_FILE)


if __name__ == "__main__":
    main()
