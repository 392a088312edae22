import sys

import cv2
import numpy as np
import psutil
import pytest

from guise.core.video.stages import ahead, opencv_on_one_thread, release_memory


def test_opencv_gets_its_threads_back_when_the_last_of_two_runs_ends(monkeypatch):
    monkeypatch.setattr("guise.core.process.ours.is_set", lambda: True)
    usual = cv2.getNumThreads()
    cv2.setNumThreads(3)
    try:
        export, preview = opencv_on_one_thread(), opencv_on_one_thread()
        export.__enter__()
        with preview:
            export.__exit__(None, None, None)
            assert cv2.getNumThreads() == 1
        assert cv2.getNumThreads() == 3
    finally:
        cv2.setNumThreads(usual)


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc keeps it")
def test_the_memory_of_frames_that_a_stage_made_is_given_back():
    with ahead(np.ones(2**16, np.uint8) for _ in range(1600)) as blocks:
        lasting = list(blocks)[::100]  # they lie between the others, as a track's templates do
    before = psutil.Process().memory_info().rss
    release_memory()
    assert lasting and before - psutil.Process().memory_info().rss > 50e6
