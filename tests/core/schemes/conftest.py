from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.schemes.keys import new_key
from guise.core.schemes.subject import Subject


@pytest.fixture
def matcher():
    bars = {"accuracy": 0.99, "threshold": 0.4, "catch_threshold": 0.25, "fair_threshold": 0.45}
    return SimpleNamespace(name="test", id="test-1", comparable=lambda templates: templates, **bars)


@pytest.fixture
def key_file(tmp_path):
    new_key(tmp_path / "story.key")
    return tmp_path / "story.key"


@pytest.fixture
def photo_of():
    """Made-up faces: two photos of one person have a similarity near 0.7, and strangers near 0."""

    def make(person, photo, picture=None, number=1):
        own, noise = (np.random.default_rng(seed).normal(size=512) for seed in ([person], [person, photo, 1]))
        template = own + 0.65 * noise
        path = Path(picture or f"{person}-{photo}.jpg")
        return Subject(path, number, template / np.linalg.norm(template), template[:6])

    return make
