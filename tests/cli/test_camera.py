import signal
import sys
import time
import types
from pathlib import Path

import av
import numpy as np
import pytest

from guise.core.media.capture.camera import Feed
from guise.core.video.recording import Recording
from tests import clips, containers


@pytest.fixture
def clip(guise, portrait):
    picture = clips.stage(clips.backdrop(), (clips.head(portrait), 60, 40))
    picture[100:104, 300:] = 255  # a line far from her, for strict mode to blur
    return clips.save(Path("in.mp4"), [picture] * 12)


@pytest.fixture
def camera(clip, monkeypatch):
    return clips.FakeCamera(monkeypatch, clip)


def test_a_file_is_played_through_the_live_path(guise, clip):
    status, out, err = guise("camera --source in.mp4 -o out.mp4 --age old")
    assert (status, err) == (0, "") and "out.mp4: 0.5 s recorded" in out
    pictures, times = clips.load(Path("out.mp4"))
    assert times[0] == 0 and times[-1] == pytest.approx(0.44, abs=0.05)
    assert min(clips.change(clips.load(clip)[0][0], each, clips.features(60, 40)) for each in pictures) > 7


def test_an_unplugged_camera_keeps_the_recording(guise, camera):
    camera.frames_left = 12
    status, out, err = guise("camera --source other -o out.mkv --no-verify")
    assert status == 1 and err == "guise: the camera Other Cam was unplugged or switched off\n"
    assert "recorded" in out and clips.load(Path("out.mkv"))[0] and not camera.is_open


def test_an_earlier_recording_gives_way_only_to_one_that_ends_well(guise, camera):
    camera.frames_left, earlier = 12, clips.save(Path("out.mkv"), containers.pictures(2)).read_bytes()
    status, out, _ = guise("camera --source other -o out.mkv --no-verify --overwrite")
    assert status == 1 and "Recording to out-new.mkv" in out and "the earlier out.mkv was kept" in out
    assert Path("out.mkv").read_bytes() == earlier and clips.load(Path("out-new.mkv"))[0]
    status, out, _ = guise("camera --source in.mp4 -o out.mkv --no-verify --overwrite")
    assert status == 0 and "Recording to out-new-2.mkv" in out and "out.mkv: 0.5 s recorded" in out
    assert Path("out.mkv").read_bytes() != earlier and len(list(Path().glob("out*.mkv"))) == 2


def test_the_virtual_camera_is_strict_unless_told_otherwise(guise, camera, monkeypatch):
    sent = []
    device = types.SimpleNamespace(device="Fake", send=sent.append, close=lambda: None)
    monkeypatch.setitem(sys.modules, "pyvirtualcam", types.SimpleNamespace(Camera=lambda *_: device))
    original, changes = clips.load(camera.path)[0][0], []
    for option in ("", "--no-strict"):
        assert guise(f"camera --virtual --seconds 0.1 --no-verify {option}")[0] == 0
        changes.append(clips.change(original, sent[-1], np.s_[100:104, 300:]))
    assert changes[0] > 10 > 2 > changes[1] and not camera.is_open


def test_the_virtual_camera_says_what_it_needs(guise, camera, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    status, _, err = guise("camera --virtual")
    assert status == 1 and "pip install pyvirtualcam" in err and "GPL" in err and not camera.is_open


def test_cameras_are_listed(guise, camera):
    assert guise("camera --list") == (0, "0: Desk <b>Cam</b>\n1: Other Cam\n", "")


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("-o in.mp4 --overwrite", 1, "never replaced"),
        ("-o b.jpg", 2, "saved as one of"),
        ("--seconds nan", 2, "above 0"),
        ("-o out.mp4 --identity k-same", 2, "batch of photos"),
    ],
)
def test_a_wrong_call_is_one_line(guise, clip, options, status, words):
    answer, _, err = guise(f"camera --source in.mp4 {options}")
    assert answer == status and words in err and err.count("\n") == 1


def test_a_recognisable_person_is_warned_of(guise, clip):
    _, _, err = guise("camera --source in.mp4 -o out.mp4 --identity-strength 0.1")
    assert "1 face still recognisable" in err
    _, out, err = guise("camera --source in.mp4 --seconds 1 --identity-strength 0.5 --no-verify")
    assert err == "guise: 1 face not protected by these settings\n" and "not checked" in out


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_a_recording_in_good_order(guise, camera, monkeypatch, request, name):
    number, add, added = getattr(signal, name, signal.SIGINT), Recording.add, []
    usual = signal.signal(number, lambda *_: pytest.fail("the program would have ended here"))
    request.addfinalizer(lambda: signal.signal(number, usual))

    def add_then_signal(recording, shown):
        added.append(add(recording, shown))
        if len(added) >= 3:
            signal.raise_signal(number)

    monkeypatch.setattr(Recording, "add", add_then_signal)
    status, out, _ = guise("camera -o out.mp4 --no-verify")
    assert status == 0 and "recorded" in out and not camera.is_open
    assert len(clips.load(Path("out.mp4"))[0]) == len(added) and not list(Path().glob(".*part*"))


@pytest.mark.parametrize(("option", "words"), [("", "unchanged"), ("--disguise-voice", "are disguised")])
def test_a_recording_takes_the_microphone_plain_or_disguised(guise, clip, monkeypatch, option, words):
    # Between the low voices and the high ones, where none has a harmonic. At 440 Hz, those of 110 and 220 do.
    microphone = clips.FakeMicrophone(monkeypatch, lambda seconds: 0.3 * np.sin(2 * np.pi * 150 * seconds))
    assert guise("camera --list --microphone")[1] == "0: Desk Mic\n1: Line In\n"
    assert guise("camera --source in.mp4 -o out.mp4 --disguise-voice")[0] == 2
    status, out, _ = guise(f"camera --source in.mp4 -o out.mp4 --preset cover --microphone {option}")
    (wave,) = containers.waves(Path("out.mp4"))
    assert status == 0 and words in out and not microphone.is_open and wave.std() > 0.1
    assert len(wave) / 48_000 == pytest.approx(0.48, abs=0.1)
    assert (containers.pitches(Path("out.mp4")) == [150]) == (not option)


@pytest.mark.parametrize(("option", "seconds"), [("", 0.48), ("--seconds 0.32", 0.32)])
def test_a_recording_keeps_its_time_on_a_busy_computer(guise, clip, monkeypatch, option, seconds):
    def late(feed, real=Feed.take):
        time.sleep(0.6)  # the whole clip would have passed
        return real(feed)

    monkeypatch.setattr(Feed, "take", late)
    assert guise(f"camera --source in.mp4 -o out.mp4 --preset cover {option}")[0] == 0
    with av.open("out.mp4") as container:
        assert container.duration / av.time_base == pytest.approx(seconds, abs=0.01)
