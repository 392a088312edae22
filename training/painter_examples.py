"""Photographs on the canvas, with all that the painter would be told of each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import cv2
import numpy as np

from guise.core.analysis.look import beyond_canvas, look_of, measured_part
from guise.core.analysis.sample import log_colour, take_sample
from guise.core.analysis.vector import vector_of
from guise.core.detection.attributes import CLASSES, AttributeReader
from guise.core.detection.parser import FaceParser
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.alignment import Alignment
from guise.core.geometry.reference import FINE
from guise.core.mmda.model import FaceModel
from guise.core.render.painter import conditions_of, sharpened
from guise.core.render.sketch import sketch_of
from guise.training.sources import is_bare

_SHARP = 1.6  # picture pixels to a canvas pixel from which a photo fills the fine canvas well enough
_LARGE, _SMALL = 400, 224  # pixels of height
_SMALLER, _MADE_SMALLER = (0.3, 0.75), 0.15  # factors; a chance
_SYNTHETIC_SHARE = 0.42  # they are sharp, but few, and too flawless to learn from alone
_RARE, _BALANCE = 10, 0.6  # a full balance would show a handful of faces all the time


@dataclass(frozen=True, eq=False)
class Example:
    """`region` and `measured` are masks in bytes. `band` is what the photo holds beyond the canvas, and
    `drawn` what the face model draws of that; a photo that is not sharp has neither."""

    pixels: Pixels
    region: Array
    measured: Array
    eyes: Array
    light: Array
    tone: Array
    parameters: Array
    expression: Array
    conditions: Array
    band: Array | None
    drawn: Array | None


def example_of(
    pixels: Pixels, landmarks: Array, model: FaceModel, parser: FaceParser, reader: AttributeReader
) -> Example | None:
    """None for a face with spectacles or anything else in front of it: the painter must not learn those."""
    basis, alignment = model.basis, Alignment.of(model.basis.reference, landmarks)
    sample = take_sample(pixels, alignment, parser.parse(pixels, landmarks), basis)
    if not is_bare(sample):
        return None
    reading = reader.read(pixels, landmarks).classes
    classes = np.concatenate([sharpened(np.array(list(shares.values()))) for shares in reading.values()])
    parameters = model.space.decompose(vector_of(sample, basis))
    conditions = conditions_of(classes, sample, sample.tone, look_of(pixels, sample, basis.zones))
    band = drawn = None
    if alignment.pose.scale > _SHARP:
        fine = log_colour(alignment.flatten(pixels, FINE))[..., 0]
        band = beyond_canvas(fine, log_colour(sample.pixels)[..., 0].copy()).astype(np.float16)
        drawn = sketch_of(model.space.synthesise(parameters), basis).band.astype(np.float16)
    masks = sample.masks.region, measured_part(sample.masks.visible, basis.zones)
    region, measured = ((255 * mask).round().astype(np.uint8) for mask in masks)
    light, eyes = sample.light - sample.tone, sample.masks.eyes
    return Example(
        sample.pixels,
        region,
        measured,
        eyes,
        light,
        sample.tone,
        parameters,
        sample.expression,
        conditions,
        band,
        drawn,
    )


def columns_of(examples: Sequence[Example]) -> dict[str, Array]:
    """Each field that all of the `examples` have, stacked."""
    columns = {field.name: [getattr(each, field.name) for each in examples] for field in fields(Example)}
    return {name: np.stack(rows) for name, rows in columns.items() if all(row is not None for row in rows)}


def views_of(pixels: Pixels, landmarks: Array, seed: int) -> list[tuple[Pixels, Array]]:
    """A photo with its mesh. A large one also comes made smaller, and a small one at times only so."""
    random, large = np.random.default_rng(seed), len(pixels) > _LARGE
    factor = random.uniform(*_SMALLER) * (_SMALL / len(pixels) if large else 1) ** 0.5
    small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    smaller = small, (landmarks + 0.5) * factor - 0.5
    if large:
        return [(pixels, landmarks), smaller]
    return [smaller if random.random() < _MADE_SMALLER else (pixels, landmarks)]


def chances_of(synthetic: Sequence[Example], real: Sequence[Example]) -> Array:
    """How often to show each of these examples. Rare mixes of gender, race and age are shown more."""
    chances = []
    for examples, share in ((synthetic, _SYNTHETIC_SHARE), (real, 1 - _SYNTHETIC_SHARE)):
        ends = np.cumsum([len(names) for names in CLASSES.values()])
        parts = np.split(np.array([example.conditions for example in examples]), ends, axis=1)[:-1]
        cells = np.array([part.argmax(axis=1) for part in parts]).T
        _, cell, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        weights = (counts[cell.ravel()] + _RARE) ** -_BALANCE
        chances.append(share * weights / weights.sum())
    return np.concatenate(chances)
