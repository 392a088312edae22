from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.domain.recipe import Recipe
from guise.core.video.tracks import TrackLog
from guise.core.video.verifying import AlteredRun, exposures

MATCHER = SimpleNamespace(threshold=0.35, catch_threshold=0.15)
VIDEO = SimpleNamespace(times=np.arange(50) / 10, logs={0: TrackLog(0, 49, blinks=[30])})


@pytest.mark.parametrize(
    ("frame", "similarity", "identity", "covered"),
    [
        (10, 0.14, "replace", False),
        (10, 0.16, "replace", True),
        (10, 0.24, "pseudonym", False),
        (10, 0.26, "pseudonym", True),
        (30, 0.34, "replace", False),
        (30, 0.36, "replace", True),
        (10, 0.9, "keep", False),
    ],
)
def test_a_frame_is_covered_from_its_schemes_bar_and_a_blink_from_a_match(
    frame, similarity, identity, covered
):
    found = exposures(
        {(frame, AlteredRun(0, 7, Recipe(identity=identity), 0, 49)): similarity}, VIDEO, MATCHER
    )
    assert found == ({7: [(frame - 2, frame + 3)]} if covered else {})
