"""Videos and the webcam in the real window, under the same sliders and panel."""

import gc
import weakref

import pytest
from PIL import Image

from tests import clips
from tests.gui.driver import pick, press, words


@pytest.fixture
def clip(tmp_path, portrait):
    return clips.save(
        tmp_path / "talk.mp4", [clips.stage(clips.backdrop(), (clips.head(portrait), 70, 40))] * 3
    )


def showing(user, wanted=lambda _: True):
    """Wait for a frame whose face has such a recipe. Frames on the way may have no face."""
    view = user.window.video.view
    user.wait(lambda: view.shown and any(wanted(part.recipe) for part in view.shown.parts))


def test_a_dropped_video_takes_the_sliders_and_gives_the_pictures_back(user, photo, clip, tmp_path):
    window = user.window
    user.drop(photo)
    user.rest()
    edits = user.session.current.edits
    user.drop(clip)
    showing(user)
    user.slide(window.sidebar.attributes["gender"].slider, 1.0)
    showing(user, lambda recipe: recipe.gender)
    user.choose_scheme("k-same", press("OK"))
    assert "batch of photos" in user.said[-1]
    user.choose_scheme("pseudonym", press("Make a new key"), pick(tmp_path / "a.key"))
    showing(user, lambda recipe: recipe.identity == "pseudonym")

    user.click(window.toolbar.export, pick(tmp_path / "out.mp4"))
    user.wait(lambda: not window.video.view.busy)
    face = clips.features(70, 40)
    assert clips.change(clips.load(clip)[0][0], clips.load(tmp_path / "out.mp4")[0][0], face) > 3
    user.command("close")
    assert window.pages.currentWidget() is window.editor and user.session.current.edits == edits
    assert window.sidebar.identity.scheme.currentData() == "replace"


def test_the_webcam_feeds_the_panel_spares_by_photo_and_is_released(user, clip, heads, tmp_path, monkeypatch):
    camera, window = clips.FakeCamera(monkeypatch, clip), user.window
    user.command("camera")
    showing(user)
    user.choose_scheme("keep")
    user.wait(lambda: window.scores.panel and "still matches" in words(window.scores.panel.match))
    Image.fromarray(heads[0]).save(tmp_path / "host.png")
    user.command("spare_photo", pick(tmp_path / "host.png"), press("Spare"))
    showing(user, lambda recipe: recipe.action == "spare")
    user.command("reset")
    showing(user, lambda recipe: recipe.action != "spare")
    user.command("close")
    user.wait(lambda: not camera.is_open)
    assert window.pages.currentWidget() is window.welcome


def test_a_videos_changed_settings_are_not_lost_unasked(user, clip):
    window = user.window
    user.drop(clip)
    showing(user)
    user.slide(window.sidebar.attributes["gender"].slider, 1.0)
    user.command("close", press("Cancel"))
    assert "has not been exported" in user.said[-1] and window.video.title == "talk.mp4"
    user.command("close", press("Discard them"))
    assert window.video.title is None


def test_stopping_the_webcam_forgets_its_faces(user, clip, monkeypatch):
    clips.FakeCamera(monkeypatch, clip)
    user.command("camera")
    showing(user)
    view = user.window.video.view
    seen = [weakref.ref(each) for each in (view.shown.scene.frame.pixels, view.player.people)]
    user.click(view.camera.bar.power)
    user.wait(lambda: gc.collect() >= 0 and not any(each() is not None for each in seen))
