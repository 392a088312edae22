"""What a video frame may take from its key frames: their painting, and a light that does not pulse."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from guise.core.analysis.sample import Sample
from guise.core.geometry.zones import grow

_NOISE = 0.06  # log units: about how far two fits of one light differ
_WAVERING = 6  # canvas pixels by which the parser's outline of a face wavers
_SPECK = 0.01  # of a face; wavering leaves less beyond those pixels


def showed_all(key: Sample, sample: Sample) -> bool:
    """Whether a key frame showed all of the face that a sample does. Its painting holds whatever hid the
    rest, such as another's hair."""
    region = sample.masks.region
    return bool(grow(np.maximum(region - key.masks.region, 0), -_WAVERING).sum() < _SPECK * region.sum())


def steadily_lit(sample: Sample, keys: Sequence[tuple[Sample, float]]) -> Sample:
    """A sample under the light of its key frames, by their shares, except as far as its own truly differs."""
    if all(key is sample for key, _ in keys):
        return sample
    light = np.sum([share * key.light for key, share in keys], axis=0)
    tone = np.sum([share * key.tone for key, share in keys], axis=0)
    surprise = float(np.mean((sample.light - light)[..., 0] ** 2)) / _NOISE**2
    gain = surprise / (1 + surprise)
    return replace(
        sample, light=light + gain * (sample.light - light), tone=tone + gain * (sample.tone - tone)
    )
