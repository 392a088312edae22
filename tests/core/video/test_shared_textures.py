"""Frames in which a face looks as it just did share one sample, and many frames one painting."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.analysis.stillness import widened
from guise.core.detection.detect import face_from_mesh, find_faces
from guise.core.domain.recipe import Recipe, Target
from guise.core.protect.pipeline import analyse, render
from guise.core.tracking.motion import move_landmarks
from tests import clips
from tests.loaded import MODELS


def settled(pixels):
    """An analysis whose sample later frames may share."""
    face = find_faces(pixels)[0]
    return analyse(pixels, face, MODELS, steady=analyse(pixels, face, MODELS))


@pytest.fixture(scope="module")
def before(portrait):
    return settled(portrait)


def after(pixels, before, landmarks=None):
    face = before.face if landmarks is None else face_from_mesh(pixels, landmarks, 1.0)
    return analyse(pixels, face, before.models, steady=before)


def test_a_sample_is_taken_again_within_eight_frames(portrait, before):
    shared = []
    for _ in range(16):
        last, before = before, after(portrait, before)
        shared.append(before.fit.sample is last.fit.sample)
    assert shared == ([True] * 7 + [False]) * 2


def test_a_finger_or_a_change_of_light_is_seen_at_once(portrait, before):
    x, y = before.face.landmarks[205, :2].astype(int)
    finger = cv2.line(portrait.copy(), (x - 50, y), (x, y), (120, 80, 60), 8)
    for changed in (finger, cv2.convertScaleAbs(portrait, alpha=0.94)):
        assert after(changed, before).fit.sample is not before.fit.sample


def test_a_head_that_only_shifts_keeps_its_sample(portrait2):
    before, motion = settled(portrait2), np.array([[1.0, 0, 14], [0, 1, -9]])
    moved = cv2.warpAffine(portrait2, motion, portrait2.shape[1::-1])
    now = after(moved, before, move_landmarks(before.face.landmarks, motion))
    assert now.fit.sample is before.fit.sample


@pytest.mark.parametrize("recipe", [Recipe(seed=3), Recipe(seed=3, race=Target(("black",), 1.5))])
def test_a_shared_painting_moves_with_the_head(portrait2, recipe, monkeypatch):
    before = settled(portrait2)
    monkeypatch.setattr("guise.core.analysis.analysis.looks_the_same", lambda *_: True)
    motion = cv2.getRotationMatrix2D((260, 200), 5, 1.03) + np.array([[0, 0, 14], [0, 0, -9]])
    size = portrait2.shape[1::-1]
    moved = cv2.warpAffine(portrait2, motion, size, flags=cv2.INTER_CUBIC)
    now = after(moved, before, move_landmarks(before.face.landmarks, motion))
    assert now.fit.sample is before.fit.sample
    wanted = cv2.warpAffine(render(portrait2, [before], [recipe]), motion, size, flags=cv2.INTER_CUBIC)
    x, y, width, height = map(int, now.face.box)
    face = np.s_[y : y + height, x : x + width]
    error = cv2.absdiff(render(moved, [now], [recipe]), wanted)[face].mean()
    assert error < 0.2 * cv2.absdiff(moved, wanted)[face].mean()


def test_a_new_painting_fades_in(portrait, before):
    shares = []
    for _ in range(40):
        before = after(portrait, before)
        assert sum(share for _, share in before.fit.keys) == pytest.approx(1)
        shares.append(before.fit.keys[0][1])
    assert shares[(start := np.argmin(shares)) : start + 4] == pytest.approx([0.25, 0.5, 0.75, 1])


def test_a_borrowed_painting_follows_the_light(portrait, before):
    dimmed = cv2.convertScaleAbs(portrait, alpha=0.6)
    now = after(dimmed, before)
    assert now.fit.key is before.fit.key
    x, y = before.face.landmarks[50, :2].astype(int)
    cheeks = [
        render(*each, [Recipe(seed=3)])[y - 3 : y + 4, x - 3 : x + 4].mean()
        for each in ((portrait, [before]), (dimmed, [now]))
    ]
    assert cheeks[1] / cheeks[0] == pytest.approx(0.6, abs=0.05)


def test_hair_that_has_left_the_forehead_is_not_painted_on_it(portrait):
    head = clips.head(portrait, 200)
    bare = clips.stage(clips.backdrop(), (head, 90, 8))
    before = analyse(clips.stage(bare, (head[:56], 90, 30)), find_faces(bare)[0], MODELS)
    key = before.fit.key
    blue = np.where(key.sample.masks.region[..., None] > 0.5, key.sample.pixels, np.uint8([0, 0, 255]))
    dyed = replace(before, fit=replace(before.fit, key=replace(key, sample=replace(key.sample, pixels=blue))))
    painted = (render(bare, [after(bare, each)], [Recipe(seed=1)]) for each in (before, dyed))
    assert clips.change(*painted, np.s_[74:84, 165:215]) < 2


def test_a_thin_strip_that_was_hidden_is_painted_only_if_it_stands_out(before):
    now, strip = before.fit.sample, np.s_[120:170, 60:66]
    region, dark = now.masks.region.copy(), now.pixels.copy()
    region[strip], dark[strip] = 0, 20
    key = replace(now, masks=replace(now.masks, region=region))
    zones = MODELS.face_model.basis.zones
    assert widened(key, now, zones) is key
    wider = widened(replace(key, pixels=dark), now, zones).masks
    assert np.array_equal(wider.region, now.masks.region)
    assert wider.visible == pytest.approx(key.masks.visible, abs=1e-6)
