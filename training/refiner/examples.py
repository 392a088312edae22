"""New faces as the refiner gets them, each with the real one that it replaced."""

import functools
import multiprocessing
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from guise.core.analysis.analysis import Fit, analyse
from guise.core.detection.attributes import CLASSES, CROP
from guise.core.detection.detect import face_from_mesh
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST
from guise.core.domain.face import keypoints_of
from guise.core.domain.recipe import ATTRIBUTES, MAX_INTENSITY, Recipe, Target
from guise.core.geometry.sampling import sample_affine
from guise.core.model_set import Models
from guise.core.recognition.crops import inner_to_picture
from guise.core.render.design import sharpened
from guise.core.render.laying import lay
from guise.core.render.refiner import SIZE, view_of, view_to_picture
from guise.core.render.renderer import NewFace, recolour_head
from guise.core.render.warp import placed, warp
from guise.training.face_sets import load_face_set
from guise.training.fairface import load_portraits
from guise.training.sources import Source, is_bare, load_sources, one_of_each

Rows = dict[str, Array]
_PRESS = 1300  # photos; they are small and soft, and mostly of white men
_CHANGED, _ALSO_CHANGED = 0.4, 0.15  # chances of a target, and then of each other one
_SIGMAS, _KEEPS_SPECTACLES = (1.0, MAX_INTENSITY), 0.25
_models = functools.cache(Models)


def _recipe(fit: Fit, random: np.random.Generator) -> Recipe:
    recipe, asked = Recipe(seed=int(random.integers(2**31)), children="alter"), dict[str, Any]()
    if random.random() < _KEEPS_SPECTACLES:
        asked["spectacles"] = "keep"
    if random.random() < _CHANGED:
        first = random.choice(ATTRIBUTES)
        for name in ATTRIBUTES:
            if name == first or random.random() < _ALSO_CHANGED:
                others = np.delete(CLASSES[name], fit.traits.apparent[name].argmax())
                asked[name] = Target((str(random.choice(others)),), random.uniform(*_SIGMAS))
    return replace(recipe, **asked)


def _example(pixels: Pixels, fit: Fit, recipe: Recipe) -> Rows:
    """The real face is warped as the new one is, so that the two differ only in what was painted."""
    face = NewFace(fit, _models().face_model, recipe, FIRST, np.zeros((0, 4)))
    real, made, field, to_picture = pixels.copy(), pixels.copy(), face.field(1), fit.alignment.to_picture()
    recolour_head(made, face, 1)
    for picture in (real, made):
        warp(picture, field, to_picture, cv2.INTER_CUBIC)
    view = view_of(made, lay(made, fit, face.design_for, field, face.model.basis, 1), fit, face.design, 1)
    mesh = placed(face.landmarks(), np.linalg.inv(view_to_picture(fit, 1)))
    return {
        "made": view.pixels,
        "real": sample_affine(real, view_to_picture(fit, 1)[:2], SIZE),
        "masks": cv2.convertScaleAbs(cv2.merge([view.region, view.painted]), alpha=255),
        "numbers": view.numbers,
        "own classes": np.concatenate([*map(sharpened, fit.traits.apparent.values())], dtype="f"),
        "crops": np.array([CROP.to_picture(mesh), inner_to_picture(keypoints_of(mesh))], "f"),
        "edited": np.array(bool(recipe.targets)),
        "bare": np.array(is_bare(fit.sample)),
        "spectacles": np.array(face.design.keeps_spectacles),
    }


def _examples(source: Source, count: int, seed: int) -> list[Rows]:
    pixels, random = source.pixels, np.random.default_rng(seed)
    analysis = analyse(pixels, face_from_mesh(pixels, source.landmarks, 1.0), _models())
    if analysis.fit is None or analysis.child:
        return []
    return [_example(pixels, analysis.fit, _recipe(analysis.fit, random)) for _ in range(count)]


def gather(data: Path, cache: Path) -> Rows:
    """A row for each example. Sharp faces are few, so they get several new ones."""
    sets = (
        (load_sources(data / "synthetic", cache), 2),
        (load_sources(data / "parsing", cache), 3),
        ([Source(each.path, each.landmarks) for each in load_portraits(data, "model", cache)], 1),
        (one_of_each(load_face_set(data, "lfw", cache).split("train"))[:_PRESS], 1),
    )
    jobs = [(source, count) for sources, count in sets for source in sources]
    with multiprocessing.get_context("spawn").Pool() as pool:
        found = pool.starmap(_examples, [(*job, seed) for seed, job in enumerate(jobs)], 20)
    rows = [row for each in found for row in each]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
