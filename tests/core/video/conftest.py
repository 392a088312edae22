from pathlib import Path

import pytest

from guise.core.domain.recipe import Recipe
from guise.core.video.live_faces import LiveFaces
from tests import clips
from tests.loaded import MODELS


@pytest.fixture(scope="session")
def eileen(portrait):
    return clips.head(portrait)


@pytest.fixture(scope="session")
def grace(portrait2):
    return clips.head(portrait2)


@pytest.fixture
def new_faces():
    def make(recipe=None, **more):
        more.setdefault("checked", False)
        return LiveFaces(recipe or Recipe(seed=1), MODELS, Path("a.mp4"), **more)

    return make
