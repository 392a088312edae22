from pathlib import Path

import pytest

from guise.core.domain.recipe import Recipe
from guise.core.protect.pipeline import load_face_model
from guise.core.recognition.matcher import load_matcher
from guise.core.video.casting import Cast
from guise.core.video.people import People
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
