from pathlib import Path

import pytest

from core.pipeline import load_face_model
from core.recipe import Recipe
from core.templates.matcher import load_matcher
from core.video.casting import Cast
from core.video.people import People
from tests import clips


@pytest.fixture(scope="session")
def eileen(portrait):
    return clips.head(portrait)


@pytest.fixture(scope="session")
def grace(portrait2):
    return clips.head(portrait2)


@pytest.fixture
def new_cast():
    def make(recipe=None, **more):
        more.setdefault("checked", False)
        return Cast(
            recipe or Recipe(seed=1), load_face_model(), People(load_matcher()), Path("a.mp4"), **more
        )

    return make
