import errno
import os
import struct
import threading

import av
import pytest

from guise.core.domain.errors import InputError
from guise.core.media.capture.camera import Feed, find_camera, list_cameras, open_feed
from guise.core.media.video.frame import VideoFormat
from tests import clips

PICTURES = [clips.backdrop(seed, (64, 48)) for seed in range(3)]
FORMAT = VideoFormat((64, 48), clips.Fraction(25), clips.TICK)


@pytest.fixture
def camera(monkeypatch, tmp_path):
    return clips.FakeCamera(monkeypatch, clips.save(tmp_path / "camera.mp4", PICTURES))


def test_a_camera_is_chosen_by_number_or_name(camera):
    assert [each.name for each in list_cameras()] == ["Desk <b>Cam</b>", "Other Cam"]
    assert {find_camera(wanted).address for wanted in ("1", "OTHER", "fake1")} == {"fake1"}
    for wanted, words in (("cam", "more than one"), ("7", "no camera"), ("attic", "no camera")):
        with pytest.raises(InputError, match=f"{words}.*1: Other Cam"):
            find_camera(wanted)


def test_having_no_camera_and_a_missing_file_are_told_apart(monkeypatch, tmp_path):
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: [])
    with pytest.raises(InputError, match="no camera found"):
        open_feed("0")
    with pytest.raises(InputError, match=r"gone\.mp4: No such file"):
        open_feed(str(tmp_path / "gone.mp4"))


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (errno.EBUSY, "is busy"),
        (errno.EACCES, "allow camera access"),
        (errno.ENOENT, "not connected"),
        (errno.EIO, "did not start"),
    ],
)
def test_a_camera_that_will_not_open_says_why(camera, error, words):
    camera.error = error
    with pytest.raises(InputError, match=f"Other Cam .*{words}"):
        open_feed("1")


def test_the_camera_is_released_on_stop_and_when_unplugged(camera):
    with open_feed("0") as feed:
        assert feed.take().time < feed.take().time and camera.is_open
    assert not camera.is_open
    camera.frames_left = 2
    with open_feed("0") as feed, pytest.raises(InputError, match="unplugged"):
        while feed.take():
            pass
    assert not camera.is_open


def test_late_frames_are_dropped_for_the_newest():
    sent = threading.Event()

    def frames(_):
        yield from clips.frames(PICTURES)
        sent.set()

    with Feed("fast", FORMAT, frames) as feed:
        sent.wait()
        assert feed.take().pixels is PICTURES[-1]
        assert feed.dropped == 2 and feed.take() is None


def test_a_camera_that_falls_silent_is_reported():
    def frames(closing):
        closing.wait()
        yield from ()

    with (
        Feed("mute", FORMAT, frames, patience=0.05) as feed,
        pytest.raises(InputError, match="stopped sending"),
    ):
        feed.take()


def test_linux_lists_capture_nodes_only_and_in_order(monkeypatch, tmp_path):
    fcntl = pytest.importorskip("fcntl")
    picture, metadata, codec = 0x04200001, 0x04A00000, 0x04208001
    nodes = {"video11": metadata, "video1": metadata, "video10": picture, "video4": codec, "video2": picture}
    for name, able in nodes.items():
        (tmp_path / name).write_bytes(struct.pack("=84x2I12x", 0x84A00001, able))

    def answer(descriptor, request, structure):
        assert request == 0x80685600  # VIDIOC_QUERYCAP
        structure[:] = os.read(descriptor, 104)

    names = {"video1": "Lid", "video2": "Lid", "video4": "Codec"}
    devices = [av.DeviceInfo(str(tmp_path / each), names.get(each, "Desk"), False, []) for each in nodes]
    monkeypatch.setattr(fcntl, "ioctl", answer)
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
    monkeypatch.setattr("guise.core.media.capture.camera._BACKEND", "v4l2")
    assert [each.address for each in list_cameras()] == [str(tmp_path / "video2"), str(tmp_path / "video10")]
    (tmp_path / "by-id").symlink_to(tmp_path / "video10")
    assert find_camera("desk") == find_camera("1") == find_camera(str(tmp_path / "by-id"))
