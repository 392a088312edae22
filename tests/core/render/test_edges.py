from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.analysis.masks import masks_of
from guise.core.analysis.sample import take_sample
from guise.core.detection.detect import find_faces
from guise.core.detection.parser import Part
from guise.core.geometry.spline import grid
from guise.core.protect.pipeline import analyse
from guise.core.render import laying
from guise.core.render.warp import Field, warp
from tests.loaded import MODELS


def test_a_thing_that_the_parser_is_unsure_of_has_no_serrated_edge(portrait):
    sample = analyse(portrait, find_faces(portrait)[0], MODELS).fit.sample
    parsing = MODELS.parser.parse(portrait, sample.alignment.landmarks)
    rows, columns = np.indices(parsing.shares.shape[1:])
    shares = np.zeros_like(parsing.shares)
    shares[Part.OCCLUDER] = np.clip((85 - columns) / 20 + 0.2 * (rows % 2), 0, 1)
    shares[Part.FACE] = 1 - shares[Part.OCCLUDER]
    zones = MODELS.face_model.basis.zones
    things = masks_of(sample.pixels, replace(parsing, shares=shares), sample.alignment, zones).things[100:180]
    assert things.max() > 0.99 and things.min() == 0
    assert np.abs(np.diff(things, axis=0)).max() < 0.05


def test_background_just_inside_the_mesh_is_left_alone_but_none_further_in(portrait):
    sample = analyse(portrait, find_faces(portrait)[0], MODELS).fit.sample
    parsing = MODELS.parser.parse(portrait, sample.alignment.landmarks)

    def region(part):
        shares = np.zeros_like(parsing.shares)
        shares[part] = 1
        zones = MODELS.face_model.basis.zones
        return masks_of(sample.pixels, replace(parsing, shares=shares), sample.alignment, zones).region

    inside = sample.alignment.reference.inside
    rim = (inside > 4) & (inside < 8)
    assert region(Part.OTHER)[rim].mean() < 0.1 < 0.7 < region(Part.SKIN)[rim].mean()
    assert region(Part.OTHER)[inside > 30].min() > 0.99


def _lenses(plane, mesh):
    for pupil in mesh[[468, 473], :2].astype(int):
        cv2.circle(plane, (pupil[0], pupil[1] + 5), 20, 1, -1)


def _another_head(plane, mesh):
    plane[:, : int(mesh[468, 0])] = 1


@pytest.mark.parametrize(("draw", "part"), [(_lenses, Part.LENS), (_another_head, Part.OTHER)])
def test_something_dark_within_the_mesh_does_not_darken_the_skins_tone(portrait, draw, part):
    sample = analyse(portrait, find_faces(portrait)[0], MODELS).fit.sample
    parsing = MODELS.parser.parse(portrait, sample.alignment.landmarks)
    dark, shares = np.zeros(portrait.shape[:2], np.float32), parsing.shares.copy()
    draw(dark, sample.alignment.landmarks)
    flags = cv2.WARP_INVERSE_MAP
    shares *= 1 - (seen := cv2.warpAffine(dark, parsing.to_picture, shares.shape[1:], flags=flags))
    shares[part] += seen
    shaded = np.where(dark[..., None] > 0, 20, portrait).astype(np.uint8)
    behind = take_sample(shaded, sample.alignment, replace(parsing, shares=shares), MODELS.face_model.basis)
    assert behind.tone == pytest.approx(sample.tone, abs=0.08)


def test_the_edge_is_softer_in_a_soft_photo_and_the_features_are_still_all_painted(portrait):
    sample = analyse(portrait, find_faces(portrait)[0], MODELS).fit.sample
    sharp, soft = (laying._opacity(sample, False, softness) for softness in (0.5, 50))
    widths = [np.mean(np.abs(each[120:180] - 0.5) < 0.45) for each in (soft, sharp)]
    assert widths[1] < 0.7 * widths[0]
    assert soft[MODELS.face_model.basis.zones.features > 0.9].min() > 0.99


def test_what_moves_in_from_beyond_the_picture_is_not_drawn_out_to_streaks():
    picture = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    cells, border = grid(0, 0, 64, 64, (16, 16)), np.array([[0, 0], [64, 64]])
    down = Field(border, cells, np.ones(len(cells)), np.full((16, 16, 2), (0, -8), np.float32))
    warp(picture, down, np.eye(3), cv2.INTER_LINEAR)
    assert np.abs(np.diff(picture[:8].astype(int), axis=0)).mean() > 60


@pytest.mark.parametrize(("radius", "shown"), [(8, 1), (20, 0)])
def test_dim_eyes_are_invented_only_behind_lenses_as_large_as_real_ones(portrait, radius, shown):
    sample = analyse(portrait, find_faces(portrait)[0], MODELS).fit.sample
    parsing, zones = MODELS.parser.parse(portrait, sample.alignment.landmarks), MODELS.face_model.basis.zones
    lenses, rims = np.zeros((2, *parsing.shares.shape[1:]), np.float32)
    to_crop = cv2.invertAffineTransform(parsing.to_picture)
    for pupil in cv2.transform(sample.alignment.landmarks[None, [468, 473], :2], to_crop)[0].astype(int):
        cv2.circle(lenses, pupil.tolist(), radius, 1, -1)
        cv2.circle(rims, pupil.tolist(), radius + 1, 1, 2)
    shares = parsing.shares * (1 - np.maximum(lenses, rims))
    shares[Part.LENS], shares[Part.FRAME] = lenses * (1 - rims), rims
    dim = np.where(zones.eyes[..., None] > 0.5, np.uint8(60), sample.pixels)
    masks = masks_of(dim, replace(parsing, shares=shares), sample.alignment, zones)
    assert masks.frames.any() and masks.eyes == pytest.approx([shown] * 2, abs=0.05)
