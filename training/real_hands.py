"""Real hands beside and before faces, model-labelled by mediapipe's hand tracker."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.training.face_sets import load_face_set
from guise.training.fairface import Portrait
from guise.training.parser_props import SIDE

Handed = tuple[Portrait, Array]
"""A portrait, and the joints (n, 21, 3) of its hands in pixels."""

HAND_CORE, HAND_REACH = 0.7, 2.2
"""Widths for `hand_mask` that are surely hand, and hold all of it. The joints are a few pixels out."""
_BORDER = 0.3  # of the picture; in a tight crop the tracker needs room to see a palm
_SURE = 0.5
_LEAST_PALM = 0.225  # of the face's height
_PALM = [0, 1, 2, 5, 9, 13, 17]
_FINGERS = np.arange(1, 21).reshape(5, 4)
_PALM_IN_SPRITE = 0.3  # of its side, as for a drawn hand
_GIRTH = 0.115  # half a finger's width, over the palm's length


@functools.cache
def _tracker() -> Any:
    from mediapipe.python.solutions.hands import Hands

    return Hands(static_image_mode=True, min_detection_confidence=_SURE)


def _hands_in(pixels: Pixels) -> Array:
    """The joints (2, 21, 3) of up to two hands, in pixels, and NaN for a hand that is not there."""
    border, joints = round(_BORDER * len(pixels)), np.full((2, 21, 3), np.nan)
    framed = np.pad(pixels, [(border, border), (border, border), (0, 0)])
    for row, hand in zip(joints, _tracker().process(framed).multi_hand_landmarks or (), strict=False):
        row[:] = [(each.x, each.y, each.z) for each in hand.landmark]
    return joints * np.take(framed.shape, (1, 0, 1)) - (border, border, 0)


def _palm_of(joints: Array) -> float:
    return float(np.linalg.norm(joints[9] - joints[0]))


def _is_likely(joints: Array, mesh: Array) -> bool:
    """The tracker also takes wrinkles for fingers. Such a hand is small, or its wrist is on the face."""
    if not _palm_of(joints) >= _LEAST_PALM * np.ptp(mesh[:, 1]):
        return False
    face = cv2.convexHull(mesh[:, :2].astype(np.float32))
    return cv2.pointPolygonTest(face, joints[0, :2].tolist(), False) < 0


def with_hands(portraits: Sequence[Portrait], stored: Path) -> list[Handed]:
    """The portraits that show any. What the tracker saw is kept in the file `stored`."""
    if not stored.exists():
        np.save(stored, [_hands_in(each.pixels) for each in portraits])
    pairs = (
        (each, hands[[_is_likely(joints, each.landmarks) for joints in hands]])
        for each, hands in zip(portraits, np.load(stored), strict=True)
    )
    return [pair for pair in pairs if len(pair[1])]


def press_hands(data: Path, cache: Path, split: str) -> list[Handed]:
    """Of one part of LFW."""
    faces = load_face_set(data, "lfw", cache).split(split)
    portraits = [
        Portrait(Path(file), {}, "", mesh) for file, mesh in zip(faces.files, faces.landmarks, strict=True)
    ]
    return with_hands(portraits, cache / f"hands-lfw-{split}.npy")


def hand_mask(hands: Array, shape: tuple[int, ...], width: float) -> Array:
    """True on palms and fingers, which are drawn `width` times as wide as they usually are."""
    mask = np.zeros(shape[:2], np.uint8)
    for joints in hands:
        thickness = max(round(2 * width * _GIRTH * _palm_of(joints)), 1)
        points = joints[:, :2].round().astype(np.int32)
        cv2.fillConvexPoly(mask, palm := cv2.convexHull(points[_PALM]), (1,))
        cv2.polylines(mask, [palm], True, (1,), thickness)
        cv2.polylines(mask, [*points[_FINGERS]], False, (1,), thickness)
    return mask > 0


def _cut_out(pixels: Pixels, joints: Array) -> Array:
    hand = hand_mask(joints[None], pixels.shape, 1)
    sprite = np.dstack([pixels / (pixels[hand].mean(axis=0) + 1), hand]).astype(np.float32)
    scale, middle = _PALM_IN_SPRITE * SIDE / _palm_of(joints), joints[9, :2]
    to_sprite = np.column_stack([scale * np.eye(2), SIDE / 2 - scale * middle])
    return cv2.warpAffine(sprite, to_sprite, (SIDE, SIDE)).transpose(2, 0, 1)


def hand_sprites(handed: Sequence[Handed]) -> Array:
    """Sprites like `parser_props.hands`."""
    return np.array([_cut_out(portrait.pixels, joints) for portrait, hands in handed for joints in hands])
