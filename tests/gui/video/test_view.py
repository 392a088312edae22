import errno
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt

from guise.core.domain.recipe import Recipe, Target
from guise.gui.video import VideoView
from tests import clips
from tests.loaded import MODELS

PATIENCE = 120_000  # milliseconds; only a failing test waits this long
RECIPE = Recipe(seed=3)


class Chooser:
    """Answers file dialogs with `answer`."""

    answer = None

    def new_file(self, *_):
        return self.answer

    def start(self, _):
        return self.answer.parent


@pytest.fixture
def files():
    return Chooser()


@pytest.fixture
def view(qtbot, files, monkeypatch):

    # The first face drawn passes, so that these tests do not depend on the recogniser's opinion of it.
    for name in ("threshold", "catch_threshold"):
        monkeypatch.setattr(MODELS.matcher, name, 0.95)
    view = VideoView(files)
    view.said = []
    view.message.connect(view.said.append)
    view.failed.connect(view.said.append)
    view.set_models(MODELS)
    view.set_recipe(RECIPE)
    view.resize(700, 480)
    view.show()
    view.wait = lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)
    yield view
    view.shutdown()
    view.close()


@pytest.fixture
def clip(tmp_path, portrait):
    """She walks out of the picture to the left."""
    pictures = [clips.stage(clips.backdrop(), (clips.head(portrait), x, 40)) for x in range(70, -80, -15)]
    return clips.save(tmp_path / "<b>walk.mp4", pictures, beep_at=0.1)


@pytest.fixture
def camera(monkeypatch, tmp_path, portrait):
    pictures = [clips.stage(clips.backdrop(), (clips.head(portrait), 70, 40))] * 2
    return clips.FakeCamera(monkeypatch, clips.save(tmp_path / "camera.mp4", pictures))


def test_a_file_is_scrubbed_edited_played_and_exported_with_the_face_shown(
    qtbot, view, clip, files, tmp_path
):
    bar, face = view.file.bar, clips.features(70, 40)
    with qtbot.waitSignals([view.face_changed, view.reading_changed], timeout=PATIENCE):
        view.open_file(clip)
    assert "voice identifies" in bar.note.text()
    first = view.shown.frame.pixels
    view.set_recipe(replace(RECIPE, gender=Target(("male",), 2)))
    view.wait(lambda: view.shown.parts[0].recipe.gender and view.shown.parts[0].verdict)
    previewed = view.shown.frame.pixels
    assert clips.change(first, previewed, face) > 3

    view.wait(lambda: bar.timeline.spans)
    assert bar.timeline.spans[0].start > 0.2
    qtbot.mouseClick(
        bar.timeline, Qt.MouseButton.LeftButton, pos=QPoint(round(bar.timeline.width() * 0.35), 9)
    )
    view.wait(lambda: view.shown.frame.time == clips.Fraction(12, 100))
    bar.play.click()
    view.wait(lambda: not view.file.playing)
    assert view.shown.frame.time == clips.Fraction(36, 100) and bar.time.text() == "0:00.4 / 0:00.4"

    files.answer = tmp_path / "out.mp4"
    view.export()
    assert view.busy and bar.exporting.isVisible()
    view.wait(lambda: not view.busy)
    assert view.said[-1].startswith("Saved out.mp4. A face is covered in 1 span")
    exported = clips.load(files.answer)[0]
    assert len(exported) == 10 and clips.change(previewed, exported[0], face) < 5


def test_an_export_is_cancelled(view, clip, files, tmp_path, monkeypatch):
    view.open_file(clip)
    view.wait(lambda: view.shown)
    clicked = threading.Event()
    monkeypatch.setattr("guise.core.video.alter.check_request", lambda *_: clicked.wait())
    files.answer = tmp_path / "out.mp4"
    view.export()
    view.file.bar.cancel.click()
    clicked.set()
    view.wait(lambda: not view.busy)
    assert "cancelled" in view.said[-1] and list(tmp_path.iterdir()) == [clip]


def test_a_damaged_file_is_named(view, clip):
    clip.write_bytes(clip.read_bytes()[:900])
    view.open_file(clip)
    view.wait(lambda: view.said)
    assert "<b>walk.mp4: not a complete" in view.picture.words and view.picture.image is None


def test_the_camera_takes_snapshots_and_keeps_its_recording_when_unplugged(view, camera, files, tmp_path):
    bar = view.camera.bar
    view.open_camera()
    view.wait(lambda: view.shown)
    assert bar.cameras.currentText() == "Desk <b>Cam</b>" and view.picture.mirrored
    view.set_recipe(replace(RECIPE, action="cover", cover="solid"))
    view.wait(lambda: view.shown.parts[0].action == "covered")
    files.answer = tmp_path / "shot.png"
    bar.snapshot.click()
    assert np.ptp(np.array(Image.open(files.answer))[clips.features(70, 40)][..., 0]) == 0

    files.answer = tmp_path / "take.mp4"
    bar.record.click()
    assert view.busy
    view.wait(lambda: bar.note.text() >= "Recording 0:00.2")
    camera.frames_left = 0
    view.wait(lambda: not view.busy)
    assert "unplugged" in view.picture.words and "so far is in take.mp4" in view.picture.words
    assert len(clips.load(files.answer)[0]) > 1 and not camera.is_open


def test_a_busy_camera_can_be_tried_again_and_is_released_on_stop(view, camera):
    camera.error = errno.EBUSY
    view.open_camera("1")
    view.wait(lambda: "Other Cam is busy" in view.picture.words)
    camera.error = None
    view.camera.bar.power.click()
    view.wait(lambda: view.shown)
    view.camera.bar.power.click()
    view.wait(lambda: not camera.is_open and not view.player.busy)
    assert view.picture.image is None
