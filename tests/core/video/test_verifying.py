from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.domain.recipe import Recipe
from guise.core.video.verifying import AlteredRun, exposures

MATCHER = SimpleNamespace(threshold=0.35, catch_threshold=0.15)
VIDEO = SimpleNamespace(times=np.arange(50) / 10)


@pytest.mark.parametrize(
    ("identity", "similarity", "covered"),
    [
        ("replace", 0.14, False),
        ("replace", 0.16, True),
        ("pseudonym", 0.24, False),
        ("pseudonym", 0.26, True),
        ("keep", 0.9, False),
    ],
)
def test_a_replaced_face_is_covered_when_close_and_others_from_the_cover_bar(identity, similarity, covered):
    run = AlteredRun(0, 7, Recipe(identity=identity), 0, 49)
    assert exposures({(10, run): similarity}, VIDEO, MATCHER) == ({7: [(8, 13)]} if covered else {})
