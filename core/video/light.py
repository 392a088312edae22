"""A light that does not pulse from one sample of a face to the next."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from guise.core.analysis.sample import Sample

_NOISE = 0.06  # log units: about how far two fits of one light differ
_GUESSED = 1.0  # log units more, times the share of the face that is hidden: there the fit is a guess


def steadily_lit(sample: Sample, keys: Sequence[tuple[Sample, float]]) -> Sample:
    """A sample under the light of its key frames, by their shares, except as far as its own truly differs."""
    if all(key is sample for key, _ in keys):
        return sample
    light = np.sum([share * key.light for key, share in keys], axis=0)
    tone = np.sum([share * key.tone for key, share in keys], axis=0)
    hidden = 1 - sample.masks.visible.sum() / sum(share * key.masks.visible.sum() for key, share in keys)
    surprise = float(np.mean((sample.light - light)[..., 0] ** 2) / (_NOISE + _GUESSED * max(hidden, 0)) ** 2)
    gain = surprise / (1 + surprise)
    return replace(
        sample, light=light + gain * (sample.light - light), tone=tone + gain * (sample.tone - tone)
    )
