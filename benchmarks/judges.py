"""Judges of apparent gender, race and age that know nothing of MMDA: linear probes on DINOv2."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from guise.core.detection.mesh import Region
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.recipe import ATTRIBUTES
from guise.core.geometry.reference import fill
from guise.core.geometry.sampling import sample_affine
from guise.core.geometry.topology import OVAL
from guise.training.fairface import load_portraits

VIEWS = ("masked", "whole")
_SIDE = 154  # pixels: 11 x 11 patches, which two cores get through at about 20 pictures a second
_BATCH = 16
_MEAN, _DEVIATION = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])  # ImageNet's


def view_of(pixels: Pixels, landmarks: Array, view: str) -> Pixels:
    """The whole picture, or the upright face with hair and background black, as in the paper."""
    if view == "whole":
        return cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    face = (pixels * fill([landmarks[OVAL]], pixels.shape[1::-1])[..., None]).astype(np.uint8)
    region = Region.around(landmarks)
    cos, sin = np.cos(region.angle), np.sin(region.angle)
    linear = region.side / 1.45 / _SIDE * np.array([[cos, -sin], [sin, cos]])
    offset = np.array([region.x, region.y]) - linear @ np.full(2, _SIDE / 2)
    return sample_affine(face, np.column_stack([linear, offset]), (_SIDE, _SIDE), cv2.BORDER_CONSTANT)


@functools.cache
def _dino() -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained("facebook/dinov2-small").eval()


def features(views: Sequence[Pixels]) -> Array:
    """The class token and the mean patch token of each picture: (N, 768)."""
    import torch

    rows = []
    for start in range(0, len(views), _BATCH):
        batch = ((np.array(views[start : start + _BATCH]) - _MEAN) / _DEVIATION).astype(np.float32)
        with torch.inference_mode():
            tokens = _dino()(torch.from_numpy(batch).permute(0, 3, 1, 2)).last_hidden_state
        rows.append(torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).numpy())
    return np.vstack(rows)


class Judge:
    """One probe for each attribute, fitted to FairFace's `judge` people as seen in one view."""

    def __init__(self, data: Path, cache: Path, view: str) -> None:
        portraits = load_portraits(data, "judge", cache)
        stored = cache / f"judge-{view}.npy"
        if not stored.exists():
            np.save(stored, features([view_of(each.pixels, each.landmarks, view) for each in portraits]))
        self._probes = {}
        for attribute in ATTRIBUTES:
            labels = np.array([portrait.labels[attribute] or "" for portrait in portraits])
            probe = make_pipeline(
                StandardScaler(), LogisticRegression(C=0.005, class_weight="balanced", max_iter=500)
            )
            self._probes[attribute] = probe.fit(np.load(stored)[labels != ""], labels[labels != ""])

    def __call__(self, views: Sequence[Pixels]) -> dict[str, Array]:
        """Each attribute's verdict on each picture."""
        rows = features(views)
        return {attribute: probe.predict(rows) for attribute, probe in self._probes.items()}
