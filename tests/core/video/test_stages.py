import cv2

from guise.core.video.stages import opencv_on_one_thread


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
