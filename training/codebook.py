"""Fitting the codebook of parts, and the fine flows, to the face model's sources."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from guise.core.analysis.sample import Sample, log_colour
from guise.core.analysis.vector import whole_light
from guise.core.detection.attributes import CLASSES
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELL, CELLS, FACE_CENTRE, FINE, HEIGHT, WIDTH
from guise.core.geometry.topology import CONTROLS, EYES, MOUTH
from guise.core.geometry.zones import blur, grow, on_canvas, ramp, shrink
from guise.core.mmda.codebook import Codebook, Part
from guise.core.mmda.encoding import COLOUR_STEP, Appearance
from guise.core.mmda.model import Basis, FaceModel
from guise.core.recognition.verification import unit
from guise.training.accents import fit_accents, fit_skin
from guise.training.sources import Source, as_grey

FACES_TO_AN_ENTRY = 4  # so that no entry is anyone's portrait
# For each part: its contrast over a median source's, and how much gender, race and age count in picking it.
_PARTS = {
    "forehead": (0.5, (0.5, 0.0, 2.5)),
    "brows": (0.85, (2.0, 0.7, 1.0)),
    "eyes": (0.9, (2.0, 1.2, 1.2)),
    "nose": (0.95, (0.7, 1.0, 0.6)),
    "cheeks": (0.8, (1.0, 0.4, 2.0)),
    "mouth": (0.85, (2.5, 0.7, 1.5)),
}
_CLASS_PULL = 0.4  # beside a pattern of unit length: an entry's faces should be of one class
_ROUNDS = 6
_FARTHEST_MARK = 0.1  # log units from the median of an entry's faces
_SKIN_COLOUR = 0.3  # of a source's colours away from brows and lips; the rest is coloured light, or rouge
_STRAND_BLUR = 7  # pixels of the fine canvas, across: a forehead's lines stay, and strands of hair go
_CREASE_BLUR, _OF_CREASES = 2.6, 0.7  # canvas pixels; the share that goes, since a smile needs some
_FLOWS, _FLOW_BLUR, _FARTHEST_FLOW = 40, 4, 5  # the last two in canvas pixels
_FLOW_GAIN = 1.56  # the flow finder sees only part of what differs, and the nose is held
_BROW_PLAY = 0.35  # a brow moves nearly whole: one that is stretched or tilted looks smudged or worried
_LIPS_FLOW, _NOSE_FLOW = 0.45, 0.35  # of the flow elsewhere; more changes the expression, or pinches the nose


def _part_masks(basis: Basis) -> dict[str, Array]:
    """Canvas masks that sum to 1, but for the temples and between the lips, where the sources show hair and
    teeth."""
    reference, zones, y = basis.reference, basis.zones, basis.reference.shape[:, 1]
    rows, columns = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    aside = np.abs(columns - FACE_CENTRE[0])
    eyes = blur(grow(reference.region(*EYES), 7), 3)
    above_eyes, above_brows = 1 - ramp(rows, y[159] - 4, y[159] + 8), 1 - ramp(rows, y[105] - 9, y[105] - 2)
    brows = above_eyes * (1 - above_brows) * np.maximum(ramp(aside, 2, 10), ramp(rows, y[55] - 6, y[55]))
    mouth = ramp(rows - 0.5 * np.maximum(aside - 22, 0), y[2] + 1, y[2] + 10)
    nose = 1 - ramp(aside - 0.3 * (rows - y[6]), 10, 20)
    middle = (1 - above_eyes) * (1 - eyes) * (1 - mouth)
    no_hair = np.maximum(ramp(reference.inside, 8, 20), zones.brows * ramp(reference.inside, 6, 12))
    return {
        "forehead": (above_eyes - brows) * (1 - eyes) * (1 - zones.brows) * no_hair,
        "brows": (brows + (above_eyes - brows) * zones.brows) * (1 - eyes) * no_hair,
        "eyes": eyes,
        "nose": middle * nose,
        "cheeks": middle * (1 - nose),
        "mouth": mouth * (1 - blur(grow(reference.region(MOUTH), 1), 1)),
    }


def _masked(vectors: Array, mask: Array, basis: Basis) -> Array:
    """`vectors` (N, D) within a canvas mask, without shape and tone."""

    def encoded(lightness: Array, colour: Array) -> Array:
        colours = np.dstack([shrink(colour, COLOUR_STEP)] * 2)
        return basis.encoding.encode(
            Appearance(on_canvas(lightness, FINE), colours, np.zeros(3), np.zeros((len(CONTROLS), 3)))
        )

    mask, ones = mask.astype(np.float32), np.ones(mask.shape, np.float32)
    coloured = np.maximum(np.maximum(basis.zones.lips, basis.zones.brows), _SKIN_COLOUR)
    shares = encoded(mask, mask * coloured) / np.maximum(encoded(ones, ones), 1e-9)
    return vectors * np.where(shares > 0.02, shares, 0).astype(np.float32)


def _robust_mean(vectors: Array) -> Array:
    """Without the mole, stud or stray hair that only one of the faces has."""
    middle, limit = np.median(vectors, axis=0), _FARTHEST_MARK / FINE
    return middle + np.clip(vectors - middle, -limit, limit).mean(axis=0)


def _without_strands(vector: Array, basis: Basis) -> Array:
    face = basis.encoding.decode(vector)
    across = cv2.GaussianBlur(face.lightness, (0, 1), _STRAND_BLUR)
    pores = np.clip(face.lightness - blur(face.lightness, 1.5), -0.03, 0.03)
    return basis.encoding.encode(Appearance(across + pores, face.colour, face.tone, face.shape))


def _creased(basis: Basis) -> Array:
    """How much of an entry's thin lines is the sources' smiles, on the fine canvas: creases beside the mouth,
    and the edge of the teeth where the mesh took them for lip. They would stay on a face at rest."""
    zones, y, rows = basis.zones, basis.reference.shape[:, 1], np.arange(HEIGHT)[:, None]
    clear = 1 - blur(grow(np.maximum(zones.nose, zones.lips), 2), 1.5)
    folds = zones.skin * clear * ramp(rows, y[197], y[5])
    lower_lip = grow(zones.lips, -2) * ramp(rows, y[14] - 0.5, y[14] + 1.5)
    return on_canvas(np.maximum(_OF_CREASES * folds, lower_lip).astype(np.float32), FINE)


def _smoothed(vector: Array, where: Array, basis: Basis) -> Array:
    face = basis.encoding.decode(vector)
    lightness = face.lightness + where * (blur(face.lightness, FINE * _CREASE_BLUR) - face.lightness)
    return basis.encoding.encode(replace(face, lightness=lightness))


def alike_groups(patterns: Array, classes: Array) -> Array:
    """Rows (groups, FACES_TO_AN_ENTRY) of `patterns` that are alike: k-means with groups of one size."""
    variances, axes = np.linalg.eigh(unit(patterns) @ unit(patterns).T)
    points = np.hstack([axes * np.sqrt(np.maximum(variances, 0)), _CLASS_PULL * classes])
    count = len(points) // FACES_TO_AN_ENTRY
    centres = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    for _ in range(_ROUNDS):
        costs = (centres**2).sum(axis=1) - 2 * points @ centres.T
        rows, seats = linear_sum_assignment(np.repeat(costs, FACES_TO_AN_ENTRY, axis=1))
        groups = rows[np.argsort(seats)].reshape(count, FACES_TO_AN_ENTRY)
        centres = points[groups].mean(axis=1)
    return groups


def fit_parts(model: FaceModel, vectors: Array, classes: Array) -> tuple[Part, ...]:
    """From the sources' `vectors` without expression, and the reader's `classes` (N, 9) for them."""
    space, basis, parts, creased = model.space, model.basis, [], _creased(model.basis)
    residuals = vectors - space.mean - space.displace_modes(space.decompose(vectors))
    for name, mask in _part_masks(basis).items():
        contrast, says = _PARTS[name]
        patterns = _masked(residuals, mask, basis)
        groups = alike_groups(patterns, classes)
        entries = np.array([_robust_mean(residuals[group]) for group in groups])
        if name == "forehead":
            entries = np.array([_without_strands(entry, basis) for entry in entries])
        entries = _masked(entries, mask, basis)
        # A mean is fainter than its faces. The boldest are evened halfway.
        sizes = np.linalg.norm(entries, axis=1, keepdims=True)
        entries *= contrast * np.median(np.linalg.norm(patterns, axis=1)) / np.sqrt(sizes * np.median(sizes))
        entries = np.array([_smoothed(entry, creased, basis) for entry in entries]) * entries.any(axis=0)
        people = unit(model.people.read(space.decompose(space.mean + entries)))
        weights = np.repeat(says, [len(names) for names in CLASSES.values()])
        parts.append(Part.of(entries, people, classes[groups].mean(axis=1), weights))
    return tuple(parts)


def fit_flows(samples: Sequence[Sample], basis: Basis) -> Array:
    """The principal flows from the typical face to each source, with what expression does taken out."""
    reference, typical = basis.reference, cv2.extractChannel(basis.typical, 0)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    # Lids and the parting of the lips must meet the photo's own eyes and teeth.
    free = ramp(reference.inside, 2, 14) * (1 - blur(grow(reference.region(*EYES, MOUTH), 4), 3))
    free *= 1 - (1 - _LIPS_FLOW) * blur(grow(basis.zones.lips, 5), 4)
    flows, brows = [], blur(grow(basis.zones.brows, 3), 2)
    for sample in samples:
        own = (log_colour(sample.pixels) - on_canvas(whole_light(sample, basis)))[..., 0]
        own = typical + sample.masks.visible * (own - typical)
        flow = blur(finder.calc(as_grey(own), as_grey(typical), None), _FLOW_BLUR)  # type: ignore[call-overload]
        flow = np.clip(flow, -_FARTHEST_FLOW, _FARTHEST_FLOW)
        flow[..., 1] += brows * (1 - _BROW_PLAY) * (np.average(flow[..., 1], weights=brows) - flow[..., 1])
        flows.append(
            shrink((flow + flow[:, ::-1] * np.array([-1, 1], "f")) / 2 * free[..., None], CELL).ravel()
        )
    terms = np.array([[1, *sample.expression] for sample in samples])
    rows = flows - terms @ np.linalg.lstsq(terms, flows, rcond=None)[0]
    _, spread, directions = np.linalg.svd(rows / np.sqrt(len(rows)), full_matrices=False)
    # Evened, since the first few alone would make every face differ in the same ways.
    evened = _FLOW_GAIN * np.linalg.norm(spread[:_FLOWS]) * unit(np.sqrt(spread[:_FLOWS]))
    held = 1 - (1 - _NOSE_FLOW) * shrink(blur(grow(basis.zones.nose, 7), 4), CELL)
    return (evened[:, None] * directions[:_FLOWS]).reshape(_FLOWS, *CELLS, 2) * held[..., None]


def fit_codebook(
    model: FaceModel, vectors: Array, classes: Array, sources: Sequence[Source], samples: Sequence[Sample]
) -> Codebook:
    return Codebook(
        fit_parts(model, vectors, classes),
        fit_flows(samples, model.basis),
        fit_skin(sources, samples, model.basis),
        *fit_accents(sources, samples, classes, model.basis),
        model.id,
    )
