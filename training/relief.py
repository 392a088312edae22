"""Rebuilds models/relief.safetensors: `python -m training.relief`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from guise.core.analysis.analysis import visible_sample
from guise.core.analysis.look import look_of
from guise.core.analysis.relief import RELIEF_FILE, STEP, Relief, shade_of
from guise.core.analysis.traits import shares_in
from guise.core.domain.arrays import Array
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.reference import CELL
from guise.core.geometry.topology import MOUTH
from guise.core.geometry.zones import blur, grow, ramp, shrink
from guise.core.mmda.model import Basis
from guise.core.model_set import Models
from guise.training.face_sets import FaceSet, data_parser, load_face_set

_PHOTOS = 5  # of a person, at most
_COMPONENTS, _FISHERFACES = 200, 60  # past these, a third or less of a pattern's variance is the person's
# At 1, a pattern brings the lights and shadows that go with it in real photos, which look like stains. At
# 0 it is as faint as can be, and mottled.
_NATURAL = 0.55
_BEARD, _FOREHEAD = 0.3, 0.5  # shares; the rest there is a beard or a fringe's shadow, and has no opposite
_FEATURES = 0.45  # the share on brows, lids and lips, whose edges lie elsewhere in each codebook entry
# Beyond these canvas pixels from the eyes and nose, relief hides little and shows as stains. The share there.
_NEAR, _PLAIN = 4, 0.35


def _seen(faces: FaceSet, models: Models) -> Iterator[tuple[Array, Array, int]]:
    """For photos without spectacles: the shade, the person's classes with the expression, and who it is."""
    basis = models.face_model.basis
    for number, person in enumerate(np.unique(faces.people)):
        own, samples = faces.where(np.flatnonzero(faces.people == person)[:_PHOTOS]), []
        for (pixels, _), mesh in zip(own.faces(), own.landmarks.astype(float), strict=True):
            sample = len(own) > 1 and visible_sample(pixels, Alignment.of(basis.reference, mesh), models)
            if sample and not sample.masks.frames.any():
                samples.append((sample, pixels, mesh))
        if len(samples) > 1:
            classes = np.concatenate([*shares_in(models.reader.read(*samples[0][1:])).values()])
            for sample, pixels, _ in samples:
                clearness = float(look_of(pixels, sample, basis.zones).clearness.mean())
                yield shade_of(sample, basis, clearness), np.append(classes, sample.expression), number


def _masks(basis: Basis) -> tuple[Array, Array]:
    """Where relief is read, and how much of it is drawn."""
    zones, reference = basis.zones, basis.reference
    openings = np.maximum(np.maximum(*zones.openings), blur(grow(reference.region(MOUTH), 1), 1))
    read = ramp(reference.inside, 2, 14) * (1 - openings) * (1 - (1 - _BEARD) * zones.beard)
    read *= 1 - (1 - _FOREHEAD) * zones.forehead * (1 - zones.brows)
    features = np.max([zones.brows, zones.eyes, zones.lips], axis=0)
    near = blur(grow(np.max([zones.brows, zones.lids, zones.nose], axis=0).round(), _NEAR), _NEAR)
    return read, read * (1 - (1 - _FEATURES) * features) * (_PLAIN + (1 - _PLAIN) * near)


def fisher_axes(rows: Array, people: Array) -> Array:
    """Axes (n, n) along which centred `rows` (N, n) have unit variance. The first best part `people`."""
    _, labels, counts = np.unique(people, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), rows.shape[1]))
    np.add.at(sums, labels, rows)
    within = rows - (sums / counts[:, None])[labels]
    return eigh(within.T @ within / (len(rows) - len(counts)), rows.T @ rows / len(rows))[1]


def fit_relief(shades: Array, known: Array, people: Array, basis: Basis) -> Relief:
    """From `shade_of` some photos, and what is `known` of each. A mirror image counts as someone else."""
    shades, known = np.concatenate([shades, shades[..., ::-1]]), np.concatenate([known, known]).astype("f")
    read, drawn = _masks(basis)
    weights = shrink(read, CELL)
    rows = np.array([shrink(shade, CELL // STEP)[weights > 0] for shade in shades]) * weights[weights > 0]
    explained = np.linalg.solve(known.T @ known + np.eye(known.shape[1], dtype="f"), known.T @ rows)
    rows -= known @ explained
    components = eigh(rows.T @ rows)[1][:, -_COMPONENTS:]
    axes = (components @ fisher_axes(rows @ components, np.append(people, -1 - people))).astype("f")

    # Many mixes of patterns move the first axes by one deviation each. `_NATURAL` chooses among them.
    amounts = rows @ axes
    variances, ways = eigh((rows.T @ amounts).T @ (rows.T @ amounts) / len(rows) ** 2)
    prior = (ways * variances ** (_NATURAL - 1) @ ways.T)[:_FISHERFACES]
    mixes = np.linalg.solve(prior[:, :_FISHERFACES], prior)
    patterns = np.tensordot((mixes @ amounts.T / len(rows)).astype("f"), shades, 1) * shrink(drawn, STEP)
    readers = np.zeros((_FISHERFACES, *weights.shape), np.float32)
    readers[:, weights > 0] = axes[:, :_FISHERFACES].T
    return Relief(readers * weights, explained @ axes[:, :_FISHERFACES], patterns)


def main() -> None:
    args, models = data_parser(__doc__).parse_args(), Models()
    lfw, cfp = (load_face_set(args.data, name, args.cache) for name in ("lfw", "cfp"))
    shades, known, people = map(np.array, zip(*_seen(lfw.split("train") + cfp, models), strict=True))
    print(len(shades), "photos of", len(set(people)), "people")
    fit_relief(shades, known, people, models.face_model.basis).save(Path("models") / RELIEF_FILE)


if __name__ == "__main__":
    main()
