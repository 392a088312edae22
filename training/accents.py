"""Fitting the textures that a mean of faces loses: pores, lines, a beard and make-up."""

from collections.abc import Sequence

import numpy as np

from guise.core.analysis.look import PORE_BLUR, roughness_of
from guise.core.analysis.sample import Sample, log_colour
from guise.core.detection.attributes import CLASSES
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import FINE
from guise.core.geometry.zones import beyond_canvas, blur, on_canvas, ramp, shrink
from guise.core.mmda.model import Basis
from guise.training.sources import Source, fine_texture

_SKINS, _DEEPEST_PORE = 12, 2.5  # faces in the skin's texture; times the size of the marks around it
_SHARING = 120  # faces, whose mean marks are the features' edges
_LINED, _BEARDED, _MADE_UP = 6, 12, 24  # faces in each accent
_SURE = 0.9  # the reader's share from which a source counts as of a class
_LINE_BLUR, _HAIR_BLUR = 3.0, 1.2  # canvas pixels
_BRIGHTEST_LINE = 0.09  # log units; the generated faces' ridges shine
_CREASE = np.array([1, -0.5, -0.5], np.float32)  # light that bounces in a crease reddens; grey is dirt
_BEARD_SHADE = 0.06  # log units by which a beard darkens at least
_FOREHEAD_LINES = 0.5  # of their depth; they are arched, and any deeper look like second brows
_LINE_DEPTH, _BEARD_COLOUR = 0.5, 0.5  # of the sources'


def fit_accents(
    sources: Sequence[Source], samples: Sequence[Sample], classes: Array, basis: Basis
) -> tuple[Array, Array]:
    """The accents on the canvas, and their finest bands, given the reader's `classes` (N, 9)."""
    zones, inside = basis.zones, basis.reference.inside
    share = dict(zip((name for names in CLASSES.values() for name in names), classes.T, strict=True))
    skin = ramp(blur(zones.skin, 1.5), 0.6, 1) * ramp(inside, 2, 8) * (1 - zones.mid_brow / 2)

    def measures(sample: Sample) -> list[float]:
        lightness, redness, _ = (log_colour(sample.pixels) - sample.tone - basis.typical).transpose(2, 0, 1)
        shown = sample.masks.visible
        return [
            np.vdot(np.abs(lightness - blur(lightness.copy(), _LINE_BLUR)), skin * shown),
            -np.vdot(lightness, zones.beard * shown),
            np.average(redness, weights=zones.lips) - np.average(lightness, weights=zones.eyes),
        ]

    def most(measure: Array, among: Array, count: int) -> Array:
        rows = np.flatnonzero(among)[np.argsort(-measure[among])[:count]]
        return np.array(
            [
                (fine_texture(sources[row].pixels, samples[row], basis) - on_canvas(basis.typical, FINE))
                * on_canvas(samples[row].masks.visible, FINE)[..., None]
                for row in rows
            ]
        )

    def marks(faces: Array, sigma: float) -> Array:
        """Their marks do not line up, so the sum is scaled to the depth that each has."""
        total = faces[..., 0].sum(axis=0) / np.sqrt(len(faces))
        return total - blur(total, FINE * sigma)

    lined, dark, made_up = np.array([measures(sample) for sample in samples]).T
    not_old = share["old"] < 1 - _SURE
    lines = _LINE_DEPTH * marks(most(lined, share["old"] > _SURE, _LINED), _LINE_BLUR)
    lines = np.minimum(lines, _BRIGHTEST_LINE * np.tanh(np.abs(lines) / _BRIGHTEST_LINE))
    bearded = most(dark, not_old & (share["male"] > _SURE), _BEARDED)
    beard = bearded.mean(axis=0) * np.array([1, _BEARD_COLOUR, _BEARD_COLOUR], "f")
    beard[..., 0] += marks(bearded, _HAIR_BLUR)
    make_up = most(made_up, not_old & (share["female"] > _SURE), _MADE_UP).mean(axis=0)
    lined_skin = skin * (1 - (1 - _FOREHEAD_LINES) * zones.forehead)
    places = lined_skin, zones.beard * ramp(inside, 0, 5), np.maximum(zones.eyes, zones.lips)
    fine = [
        plane * on_canvas(place, FINE)[..., None]
        for plane, place in zip((lines[..., None] * _CREASE, beard, make_up), places, strict=True)
    ]
    accents = np.array([shrink(each, FINE) for each in fine])
    bands = [beyond_canvas(a[..., 0], b[..., 0].copy()) for a, b in zip(fine, accents, strict=True)]
    # The light that is fitted to a bearded face is too dark, which leaves its chin too bright.
    accents[1, ..., 0] -= np.maximum(
        blur(accents[1, ..., 0].copy(), _LINE_BLUR) + _BEARD_SHADE * places[1], 0
    )
    return accents, np.array(bands)


def _pores_of(source: Source, sample: Sample) -> Array:
    """A face's finest marks on the fine canvas, evened to one depth."""
    lightness = log_colour(sample.alignment.flatten(source.pixels, FINE))[..., 0]
    marks = lightness - blur(lightness, FINE * PORE_BLUR)
    marks = np.clip(marks / (blur(np.abs(marks), 3) + 1e-3), -_DEEPEST_PORE, _DEEPEST_PORE)
    return marks * on_canvas(sample.masks.visible + 0.05, FINE)


def fit_skin(sources: Sequence[Source], samples: Sequence[Sample], basis: Basis) -> Array:
    """The mean of the pores and hairs of faces of middling roughness, brought to one roughness all over the
    canvas. What all faces share is taken out: it would draw a second set of brows, bags and folds."""
    zones = basis.zones
    roughness = [
        roughness_of(log_colour(each.pixels)[..., 0], each.masks.visible * zones.plain) for each in samples
    ]
    rows = np.argsort(roughness)[len(samples) // 2 :][:_SHARING]
    pores = np.array([_pores_of(sources[row], samples[row]) for row in rows])
    total = pores[:_SKINS].mean(axis=0) - pores.mean(axis=0)
    total -= blur(total, FINE * PORE_BLUR)
    total /= blur(np.abs(total), 8)
    total *= on_canvas(1 - zones.eyes, FINE)
    return total / roughness_of(shrink(total, FINE), zones.reach * zones.plain)
