from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.video.tracks import TrackLog
from guise.core.video.verifying import AlteredRun, exposures

MATCHER = SimpleNamespace(threshold=0.35, catch_threshold=0.15)
VIDEO = SimpleNamespace(times=np.arange(50) / 10, logs={0: TrackLog(0, 49, blinks=[30])})


@pytest.mark.parametrize(
    ("frame", "similarity", "hides", "covered"),
    [
        (10, 0.24, True, False),
        (10, 0.26, True, True),
        (30, 0.34, True, False),
        (30, 0.36, True, True),
        (10, 0.9, False, False),
    ],
)
def test_a_frame_is_covered_from_the_cover_bar_and_a_blink_from_a_match(frame, similarity, hides, covered):
    found = exposures({(frame, AlteredRun(0, 7, hides, 0, 49)): similarity}, VIDEO, MATCHER)
    assert found == ({7: [(frame - 2, frame + 3)]} if covered else {})
