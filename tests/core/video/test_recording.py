import contextlib
import errno
import os
import shutil
import threading
import time
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import av
import numpy as np
import pytest

from guise.core.domain.errors import OutputError
from guise.core.media.capture.take import write_take
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.video.live import Live
from guise.core.video.painting import Shown
from guise.core.video.recording import Recording
from tests import clips
from tests.containers import distance, notes, pictures, pitches, read, waves

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm", ".gif"]
FORMAT = VideoFormat((96, 64), clips.Fraction(25), clips.TICK)
SHOWN = pictures(40)


@pytest.fixture
def live(new_faces):
    return Live(new_faces())


def test_a_recording_plays_at_true_speed_though_frames_were_dropped(tmp_path, live):
    recording = Recording(tmp_path / "a.mp4", FORMAT, live)
    for moment in (7000, 7040, 7400, 8000):
        recording.add(Shown(Frame(SHOWN[0], moment * clips.TICK, 40 * clips.TICK), None))
    assert recording.finish() and recording.seconds == pytest.approx(1.04)
    assert clips.load(tmp_path / "a.mp4")[1] == pytest.approx([0, 0.04, 0.4, 1])


def test_a_recording_keeps_its_end_though_the_look_back_has_fallen_behind(tmp_path):
    released = threading.Event()
    slow = SimpleNamespace(looking_back=lambda shown: released.wait() and (each.frame for each in shown))
    recording = Recording(tmp_path / "a.mp4", FORMAT, slow)
    for frame in clips.frames(SHOWN * 2, rate=25):
        recording.add(Shown(frame, None))
    released.set()
    assert recording.finish() and recording.seconds == pytest.approx(3.2)
    times = clips.load(tmp_path / "a.mp4")[1]
    assert times[-1] == pytest.approx(3.16) and f"left out {80 - len(times)} of" in recording.notes[0]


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
    with write_take(path, FORMAT) as take:
        for count, frame in enumerate(clips.frames(SHOWN[:24], rate=25), 1):
            take.draft(frame)
            take.write(frame)
            assert not list(path.parent.glob(".*part*"))
            assert path.read_bytes() == earlier
            kept = [each.pixels for each in read(shutil.copy(path.with_stem("a-new"), left))]
            assert len(kept) >= max(count - 8, 1) and distance(kept, SHOWN[: len(kept)]) < 7
    assert distance(clips.load(path)[0], SHOWN[:24]) < 7 and list(path.parent.iterdir()) == [path]
    with av.open(str(path)) as container:
        assert container.duration == 960_000


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("room", [0.4, 0.75, 0.999])
def test_a_full_disk_keeps_what_was_recorded(tmp_path, suffix, room):
    resource = pytest.importorskip("resource")

    def record(path):
        with write_take(path, FORMAT) as take:
            for frame in clips.frames(SHOWN, rate=25):
                take.draft(frame)
                take.write(frame)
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


@pytest.mark.parametrize("mishap", ["No space left", "written it meanwhile"])
def test_a_take_that_cannot_replace_the_earlier_file_stays_beside_it(tmp_path, monkeypatch, mishap):
    path = clips.save(tmp_path / "a.mp4", SHOWN[-2:])
    with (
        pytest.raises(OutputError, match=rf"{mishap}.* kept in .*a-new.mp4"),
        write_take(path, FORMAT) as take,
    ):
        for frame in clips.frames(SHOWN[:12], rate=25):
            take.draft(frame)
            take.write(frame)
        if mishap == "No space left":
            monkeypatch.setattr(take._file, "_end_with", Mock(side_effect=OSError(errno.ENOSPC, mishap)))
        else:
            clips.save(path, SHOWN[:2])
    assert len(read(path)) == 2 and len(read(tmp_path / "a-new.mp4")) >= 6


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
        write_take(tmp_path / "a.mp4", FORMAT) as take,
    ):
        for frame in clips.frames(SHOWN, rate=25):
            take.draft(frame)
            take.write(frame)
            (tmp_path / "a.mp4").unlink(missing_ok=True)


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
def test_drafts_and_their_sound_play_until_the_frames_take_their_place(tmp_path, suffix):
    path, left, drafts = tmp_path / f"a{suffix}", tmp_path / f"left{suffix}", [255 - each for each in SHOWN]
    frames, tone = clips.frames(SHOWN, rate=25), np.float32(0.3 * np.sin(np.arange(70_560) * np.pi / 45))
    with write_take(path, FORMAT, 44_100) as take:
        for count, draft in enumerate(clips.frames(drafts, rate=25), 1):
            take.sound.write(tone.reshape(40, -1, 1)[count - 1], 1764 * (count - 1))
            take.draft(draft)
            if count > 15:
                take.write(frames[count - 16])
            if count % 3 == 1:
                kept = read(shutil.copy(path, left))
                final = [distance(each.pixels, shown) < 7 for each, shown in zip(kept, SHOWN, strict=False)]
                assert [each.time for each in kept] == [each.time for each in frames[: len(kept)]]
                assert len(kept) >= count - 6 and sum(final) >= count - 29 and not notes(left)
                assert (
                    distance(
                        [each.pixels for each in kept], SHOWN[: sum(final)] + drafts[sum(final) : len(kept)]
                    )
                    < 7
                )
        (heard,) = waves(left)
        assert (
            len(heard) > 1.3 * 48_000 and np.abs(heard[4800:62_400]).reshape(-1, 200).max(axis=1).min() > 0.2
        )
        take.sound.finish()
        for frame in frames[25:]:
            take.write(frame)
    assert distance(clips.load(path)[0], SHOWN) < 7 and pitches(path) == [490]


def test_a_kill_during_the_look_back_leaves_the_painted_sharp_and_a_newcomer_blurred(tmp_path, portrait):
    original = clips.stage(clips.backdrop(), (clips.head(portrait, 70), 250, 60))
    painted, path = clips.stage(original, (clips.head(portrait), 20, 40)), tmp_path / "a.mp4"
    patient = SimpleNamespace(looking_back=lambda shown: (each.frame for each in list(shown)))
    recording = Recording(path, VideoFormat((384, 216), clips.Fraction(25), clips.TICK), patient)
    try:
        for frame in clips.frames([original] * 12, rate=25):
            recording.add(Shown(replace(frame, pixels=painted), frame))
        deadline = time.monotonic() + 60
        while recording._take.seconds < 0.24 and time.monotonic() < deadline:
            time.sleep(0.01)
        with recording._take._lock:
            left = read(shutil.copy(path, tmp_path / "left.mp4"))
    finally:
        recording.finish()
    newcomer, known = clips.features(250, 60, 70), clips.features(20, 40)
    assert len(left) >= 6 and clips.change(painted, clips.load(path)[0][0], newcomer) < 6
    for frame in left:
        assert (
            clips.change(painted, frame.pixels, newcomer)
            > 12
            > 6
            > clips.change(painted, frame.pixels, known)
        )


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_kill_between_two_of_its_writes_loses_no_draft(tmp_path, suffix):
    path, counts = tmp_path / f"a{suffix}", []

    def watched(call):
        def method(*arguments):
            result = call(*arguments)
            counts.append(len(read(shutil.copy(path, tmp_path / f"left{suffix}"))))
            return result

        return method

    with write_take(path, FORMAT) as take:
        frames = clips.frames(SHOWN[:20], rate=25)
        take.draft(frames[0])
        file = take._file._file
        file.write, file.truncate = watched(file.write), watched(file.truncate)
        for frame in frames[1:]:
            take.draft(frame)
        for frame in frames:  # smaller than their drafts
            take.write(replace(frame, pixels=SHOWN[0]))
    assert len(counts) > 6 and counts == sorted(counts) and counts[-1] == 20
