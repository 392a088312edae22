"""Made-up templates with a known structure."""

import numpy as np

from guise.core.recognition.verification import unit
from guise.core.suppression.evaluation import Splits
from guise.core.suppression.labelled import Labelled


def made_up(people=600, size=32, *, shift=2.5, stretch=2.0, seed=0):
    """Two photos a person. Gender moves the first value by `shift`, and widens others by `stretch`."""
    random = np.random.default_rng(seed)
    female = np.arange(people) % 2 == 0
    centres = random.normal(size=(people, size))
    centres[:, 0] += np.where(female, shift, -shift)
    centres[female, 1:7] *= stretch
    centres[~female, 7:13] *= stretch
    templates = unit(np.repeat(centres, 2, axis=0) + random.normal(0, 0.8, (2 * people, size)))
    return Labelled(templates.astype(np.float32), np.repeat(np.arange(people), 2), np.repeat(female, 2))


def made_up_splits(**options):
    whole = made_up(**options)
    folds = whole.folds(5)
    return Splits(whole.where(folds > 2), whole.where(folds == 2), whole.where(folds < 2))
