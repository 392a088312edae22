"""Rebuilds models/correction.safetensors: `python -m training.correction`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from sklearn.utils.extmath import randomized_svd

from guise.core.analysis.analysis import analyse
from guise.core.analysis.sample import log_colour
from guise.core.detection.detect import face_from_mesh
from guise.core.domain.arrays import Array
from guise.core.domain.attempt import FIRST
from guise.core.domain.recipe import Recipe
from guise.core.geometry.zones import shrink
from guise.core.model_set import Models
from guise.core.render.correction import CORRECTION_FILE, Correction, conditions_of
from guise.core.render.design import design_of
from guise.core.render.painting import paint
from guise.training.face_sets import data_parser
from guise.training.shading import real_photos
from guise.training.sources import Source, is_bare

_OUTLIER = 0.25  # log units; more is a beard, a shadow or a thing
# Faces, on a condition and on a product of two; patterns. On held-out photos, others explained no more.
_RIDGE, _PRODUCT_RIDGE, _PATTERNS = 30.0, 1000.0, 48
SIDES = (1, 3)  # the conditions that a mirror reverses: the light's main way, which is across, and yaw


def _lacking(sources: Iterable[Source], models: Models) -> Iterator[tuple[Array, Array]]:
    """For each bare, adult face: its conditions, and the photo less a new face that is painted for it."""
    model, unchanged = models.face_model, np.zeros(3)
    for seed, source in enumerate(sources):
        analysis = analyse(pixels := source.pixels, face_from_mesh(pixels, source.landmarks, 1.0), models)
        if (fit := analysis.fit) and not analysis.child and is_bare(sample := fit.sample):
            new = design_of(fit.traits, model, Recipe(seed=seed), FIRST).new
            lacks = log_colour(sample.pixels) - sample.tone - paint(fit.key, new, unchanged, model.basis)
            shown = sample.masks.visible * sample.masks.hole(model.basis.zones)
            lacks = shrink((_OUTLIER * np.tanh(lacks / _OUTLIER) * shown[..., None]).astype("f"), 2)
            yield conditions_of(fit.key, new, unchanged), lacks


def fit_correction(conditions: Array, lacks: Array) -> Correction:
    """Reduced-rank ridge regression, on each face and its mirror image."""
    mirrored = conditions * np.where(np.isin(np.arange(size := conditions.shape[1]), SIDES), -1, 1)
    conditions, lacks = np.vstack([conditions, mirrored]), np.concatenate([lacks, lacks[:, :, ::-1]])
    first, second = np.triu_indices(size)
    terms = (conditions[:, first] * conditions[:, second]).astype("f")
    ridge = np.diag(np.where(first, _PRODUCT_RIDGE, _RIDGE))
    weights = np.linalg.solve(terms.T @ terms + ridge, terms.T @ lacks.reshape(len(lacks), -1)).astype("f")
    patterns = randomized_svd(terms @ weights, _PATTERNS, random_state=0)[2]
    forms = np.zeros((len(patterns), size, size))
    forms[:, first, second] = patterns @ weights.T
    return Correction(forms, patterns.reshape(-1, *lacks.shape[1:]))


def main() -> None:
    args = data_parser(__doc__).parse_args()
    faces = list(_lacking(real_photos(args.data, args.cache), Models()))
    print(len(faces), "faces")
    fit_correction(*map(np.array, zip(*faces, strict=True))).save(Path("models") / CORRECTION_FILE)


if __name__ == "__main__":
    main()
