import contextlib
import os
import shutil

import av
import numpy as np
import pytest

from guise.core.domain.errors import OutputError
from guise.core.media.video import Frame, VideoFormat
from guise.core.media.video_take import Take, write_take
from guise.core.video.live import Live, Shown
from guise.core.video.recording import Recording
from tests import clips
from tests.containers import distance, pictures, read

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm", ".gif"]
FORMAT = VideoFormat((96, 64), clips.Fraction(25), clips.TICK)
SHOWN = pictures(40)


@pytest.fixture
def live(new_cast):
    return Live(new_cast(), detector="built-in")


def test_a_recording_plays_at_true_speed_though_frames_were_dropped(tmp_path, live):
    recording = Recording(tmp_path / "a.mp4", FORMAT, live)
    for time in (7000, 7040, 7400, 8000):
        recording.add(Shown(Frame(SHOWN[0], time * clips.TICK, 40 * clips.TICK), None))
    assert recording.finish() and recording.seconds == pytest.approx(1.04)
    assert clips.load(tmp_path / "a.mp4")[1] == pytest.approx([0, 0.04, 0.4, 1])


def test_an_empty_recording_leaves_no_file_and_a_bad_place_is_told_at_once(tmp_path, live):
    assert not Recording(tmp_path / "a.mp4", FORMAT, live).finish()
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="cannot be"):
        Recording(tmp_path / "file" / "a.mp4", FORMAT, live)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_file_plays_whenever_the_program_is_killed(tmp_path, suffix):
    """A copy taken between two frames is what a kill would leave."""
    path, left = tmp_path / "takes" / f"a{suffix}", tmp_path / f"left{suffix}"
    path.parent.mkdir()
    earlier = clips.save(path, SHOWN[-2:]).read_bytes()
    with write_take(Take(path), FORMAT) as write:
        for count, frame in enumerate(clips.frames(SHOWN[:24], rate=25), 1):
            write(frame)
            assert not list(path.parent.glob(".*part*"))
            if count >= 10 or path.read_bytes() != earlier:
                kept = [each.pixels for each in read(shutil.copy(path, left))]
                assert len(kept) >= max(count - 8, 1) and distance(kept, SHOWN[: len(kept)]) < 7
    assert distance(clips.load(path)[0], SHOWN[:24]) < 7
    with av.open(str(path)) as container:
        assert container.duration == 960_000


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("room", [0.4, 0.75, 0.999])
def test_a_full_disk_keeps_what_was_recorded(tmp_path, suffix, room):
    resource = pytest.importorskip("resource")

    def record(path):
        with write_take(Take(path), FORMAT) as write:
            for frame in clips.frames(SHOWN, rate=25):
                write(frame)
        return path

    size = record(tmp_path / f"whole{suffix}").stat().st_size
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with contextlib.ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, before)
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(size * room), before[1]))
        with pytest.raises(OutputError, match=r"File too large\); its first \d\.\d s are kept"):
            record(tmp_path / f"a{suffix}")
    kept = np.array([each.pixels for each in read(tmp_path / f"a{suffix}")])
    assert len(kept) >= 40 * room - 12 and distance(kept, SHOWN[: len(kept)]) < 7
    assert len(list(tmp_path.iterdir())) == 2


def test_a_second_run_cannot_take_a_recordings_name(tmp_path, live):
    first = Recording(tmp_path / "a.mp4", FORMAT, live)
    try:
        with pytest.raises(OutputError, match="another run"):
            Recording(tmp_path / "a.mp4", FORMAT, live)
    finally:
        first.finish()


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete an open file")
def test_a_recording_that_is_deleted_meanwhile_does_not_pass_for_saved(tmp_path):
    with (
        pytest.raises(OutputError, match=r"deleted while recording\)$"),
        write_take(Take(tmp_path / "a.mp4"), FORMAT) as write,
    ):
        for frame in clips.frames(SHOWN, rate=25):
            write(frame)
            (tmp_path / "a.mp4").unlink(missing_ok=True)
