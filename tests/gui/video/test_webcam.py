"""The webcam in the real window, under the same sliders and panel."""

import errno
import gc
import weakref

import av
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guise.gui.dialogs.ask import FileChooser
from guise.gui.images import to_pixels
from tests import clips
from tests.gui.driver import LEFT, NO_KEYS, pick, press, words


@pytest.fixture
def camera(monkeypatch, tmp_path, portrait, portrait2):
    picture = clips.stage(clips.backdrop(), (clips.head(portrait), 30, 40), (clips.head(portrait2), 230, 40))
    return clips.FakeCamera(monkeypatch, clips.save(tmp_path / "camera.mp4", [picture] * 2))


def showing(user, *actions):
    """Wait for a frame in which this happens to the faces, from left to right."""
    view = user.window.video.camera

    def seen():
        return view.shown and [each.action for each in sorted(view.shown.faces, key=lambda f: f.outcome.box)]

    user.wait(lambda: seen() == list(actions))
    return view


def test_compare_never_shows_the_raw_picture(user, camera):
    user.command("camera")
    view = showing(user, "altered", "altered")
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    QTest.keyPress(user.window, Qt.Key.Key_C)
    user.window.toolbar.compare.pressed.emit()
    before = view.shown
    user.wait(lambda: view.shown is not before)
    assert user.window.pages.currentWidget() is view
    assert (
        clips.change(clips.load(camera.path)[0][0], to_pixels(view.picture.image), clips.features(30, 40)) > 7
    )


def test_people_are_chosen_by_a_click_or_a_photo_and_forgotten_on_stop(user, camera, heads, tmp_path):
    user.command("camera")
    view, window = showing(user, "altered", "altered"), user.window
    right = max(view.picture.marks, key=lambda mark: mark.face.box)
    QTest.mouseClick(view.picture, LEFT, NO_KEYS, view.picture.rect_of(right).center().toPoint())
    user.key(Qt.Key.Key_S)
    showing(user, "altered", "spared")
    user.key(Qt.Key.Key_H)
    showing(user, "altered", "covered")
    user.click(window.sidebar.scope.buttons["all"])
    user.click(window.sidebar.action.buttons["alter"])
    user.choose_scheme("k-same", press("OK"))
    assert "batch of photos" in user.said[-1]
    user.choose_scheme("keep")
    user.wait(lambda: window.scores.panel and "still matches" in words(window.scores.panel))
    Image.fromarray(heads[0]).save(tmp_path / "host.png")
    user.command("spare_photo", pick(tmp_path / "host.png"), press("Spare"))
    showing(user, "spared", "altered")
    user.command("undo")
    showing(user, "altered", "altered")
    user.command("redo")
    showing(user, "spared", "altered")
    left = min(view.picture.marks, key=lambda mark: mark.face.box)
    QTest.mouseClick(view.picture, LEFT, NO_KEYS, view.picture.rect_of(left).center().toPoint())
    user.key(Qt.Key.Key_H)
    showing(user, "covered", "altered")
    seen = [weakref.ref(each) for each in (view.shown.original.pixels, view.player.live.faces.gallery)]
    user.click(view.bar.power)
    user.wait(
        lambda: not camera.is_open and gc.collect() >= 0 and not any(each() is not None for each in seen)
    )
    assert not window.video.session.schemes.references


def test_a_snapshot_and_a_recording_with_sound_that_outlives_the_camera(user, camera, tmp_path, monkeypatch):
    clips.FakeMicrophone(monkeypatch)
    user.command("camera")
    view = showing(user, "altered", "altered")
    bar = view.bar
    assert bar.cameras.currentText() == "Desk <b>Cam</b>" and view.picture.mirrored
    user.window.controls.change("cover", {"action": "cover", "cover": "solid"})
    showing(user, "covered", "covered")
    user.click(bar.snapshot, pick(tmp_path / "shot.png"))
    assert np.ptp(np.array(Image.open(tmp_path / "shot.png"))[clips.features(30, 40)][..., 0]) == 0

    bar.microphones.setCurrentIndex(1)
    user.click(bar.record, pick(tmp_path / "take.mp4"))
    user.wait(lambda: bar.note.text() >= "Recording 0:00.2")
    camera.frames_left = 0
    user.wait(lambda: not view.recording)
    assert "unplugged" in view.picture.words and "so far is in take.mp4" in view.picture.words
    with av.open(str(tmp_path / "take.mp4")) as take:
        assert take.streams.audio and len(list(take.decode(video=0))) > 1 and not camera.is_open
    user.click(bar.power)
    assert bar.microphones.currentIndex() == 1


def test_a_recording_that_breaks_off_leaves_the_one_that_it_was_to_replace(
    user, camera, tmp_path, monkeypatch
):
    (take := tmp_path / "take.mp4").write_bytes(earlier := camera.path.read_bytes())
    monkeypatch.setattr(FileChooser, "new_file", lambda *_: take)
    user.command("camera")
    view = showing(user, "altered", "altered")
    user.click(view.bar.record)
    user.wait(lambda: view.bar.note.text() >= "Recording 0:00.2")
    camera.frames_left = 0
    user.wait(lambda: not view.recording)
    assert "so far is in take-new.mp4" in view.picture.words and take.read_bytes() == earlier


def test_a_busy_camera_can_be_tried_again(user, camera):
    camera.error = errno.EBUSY
    user.command("camera")
    view = user.window.video.camera
    user.wait(lambda: "is busy" in view.picture.words)
    camera.error = None
    user.click(view.bar.power)
    user.wait(lambda: view.shown)
    user.command("close")
    user.wait(lambda: not camera.is_open)


def test_a_busy_microphone_is_named_and_recording_moves_nothing(user, camera, tmp_path, monkeypatch):
    microphone = clips.FakeMicrophone(monkeypatch)
    monkeypatch.setattr(FileChooser, "new_file", lambda *_: tmp_path / "take.mp4")
    user.command("camera")
    view = showing(user, "altered", "altered")
    widgets = view.picture, view.bar.microphones, view.bar.disguise, view.bar.record, view.bar.strict
    before, microphone.busy = [each.geometry() for each in widgets], True
    view.bar.microphones.setCurrentIndex(1)
    user.click(view.bar.record, press("OK"))
    assert "The microphone Desk Mic did not start" in user.said[-1]
    microphone.busy = False
    user.click(view.bar.record)
    user.wait(lambda: view.bar.note.text() >= "Recording 0:00.2")
    assert [each.geometry() for each in widgets] == before
    user.click(view.bar.record)
