"""The window as a whole: start-up, layout, names, and life without a model."""

import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QComboBox,
    QLabel,
    QScrollBar,
)

from guise.core import model_files
from guise.core.domain.errors import ModelError
from guise.core.model_set import Models
from guise.gui.theme import colour
from tests.gui.driver import export_to, pick, press, words


def test_the_window_is_up_before_any_heavy_library_is_loaded(tmp_path):
    script = (
        "import sys, pathlib; from guise.gui import app; application = app.make_application();"
        "app.MainWindow(app.Preferences(pathlib.Path(sys.argv[1])));"
        "print(*sorted({'torch', 'cv2', 'mediapipe', 'scipy', 'av'} & set(sys.modules)))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout.strip()) == (0, "")


def test_it_fits_a_small_screen_and_every_control_has_a_name(user, folder):
    user.drop(folder)
    user.rest()
    window = user.window
    user.wait(lambda: window.scores.panel and window.scores.panel.match.isVisible())
    least = window.minimumSizeHint()
    assert least.width() <= 1280 and least.height() <= 640  # 720 less a title bar and a task bar
    for kind in (QAbstractButton, QAbstractSlider, QComboBox, QAbstractItemView):
        for control in window.findChildren(kind):
            if control.isVisible() and not isinstance(control, QScrollBar):
                assert control.accessibleName() or (kind is QAbstractButton and control.text()), control
                assert control.visibleRegion().boundingRect().width() in (0, control.width()), control
    for key in (Qt.Key.Key_D, Qt.Key.Key_G, Qt.Key.Key_W, Qt.Key.Key_D, Qt.Key.Key_W):
        user.key(key)
        assert window.width() == 1280
    keys = [key.toString() for action in window.findChildren(QAction) for key in action.shortcuts()]
    assert len(keys) == len(set(keys))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file name")
def test_markup_in_a_file_name_stays_text(user, photo, pair):
    name = "<h1>R&D [*].png"
    user.drop(photo.rename(photo.with_name(name)))
    user.drop(pair)
    user.command("previous_picture")
    user.rest()
    window = user.window
    assert window.windowHandle().title().startswith(name)
    filmstrip = window.editor.filmstrip.model()
    assert "&lt;h1&gt;R&amp;D" in filmstrip.index(0).data(Qt.ItemDataRole.ToolTipRole)
    window.commands.recent.aboutToShow.emit()
    assert window.commands.recent.actions()[1].text() == "<h1>R&&D [*].png"
    assert {label.textFormat() for label in window.findChildren(QLabel) if label.text()} == {
        Qt.TextFormat.PlainText
    }


def test_the_theme_is_remembered(user, new_user):
    user.do(user.window.commands.theme.entries["light"].trigger)
    light = colour("surface").lightness()
    user.do(user.window.commands.theme.entries["dark"].trigger)
    assert colour("surface").lightness() < 64 < 192 < light
    assert new_user().window.commands.theme.entries["dark"].isChecked()


def test_semantic_faces_and_help(user):
    user.command("semantic", press("Close"))
    assert "Female" in user.said[-1] and "Old" in user.said[-1]
    user.command("keys", press("Close"))
    assert "Another face" in user.said[-1]


def test_editing_goes_on_without_a_recogniser_and_export_says_so(request, photo, tmp_path, monkeypatch):
    def damaged(*_):
        raise ModelError("recogniser.safetensors: damaged")

    monkeypatch.setattr(Models, "matcher", property(damaged))
    user = request.getfixturevalue("user")  # only now: a new window starts loading it at once
    user.drop(photo)
    user.rest()
    assert "Unchecked: recogniser.safetensors: damaged" in words(user.window.editor.bar)
    user.command("export", export_to(tmp_path / "out.jpg"))
    assert "cannot be checked" in user.said[-1] and (tmp_path / "out.jpg").exists()


def test_a_recogniser_that_is_missing_is_named_and_the_old_one_stays(user, monkeypatch):
    monkeypatch.setattr("guise.core.model_files.optional", lambda _: None)
    entries = user.window.commands.matcher.entries
    user.do(entries["sface"].trigger, press("OK"))
    user.wait(lambda: user.window.tools.matcher)
    assert "not installed" in user.said[-1] and entries["built-in"].isChecked()


def test_a_damaged_face_model_is_refused_and_a_sound_one_is_used(user, photo, tmp_path):
    from guise.core.model_files import shipped

    (tmp_path / "bad.safetensors").write_bytes(b"junk")
    (tmp_path / "mine.safetensors").write_bytes(shipped("face-model.safetensors").read_bytes())
    user.drop(photo)
    user.rest()
    user.command("load_model", pick(tmp_path / "bad.safetensors"), press("OK"))
    assert "bad.safetensors" in user.said[-1] and user.session.model_path is None
    user.command("load_model", pick(tmp_path / "mine.safetensors"))
    user.wait(lambda: "mine.safetensors" in user.window.status.label.text())
    user.rest()
    assert user.window.loader.stage.analyses([user.session.selected])[0].model is user.window.tools.model


def test_the_optional_models_are_offered_once_and_a_hub_that_is_silent_costs_one_line(new_user, monkeypatch):
    def silent(*_):
        raise TimeoutError("no answer")

    monkeypatch.setattr("guise.core.model_files._arriving", silent)
    user = new_user(offer=True)
    assert "YuNet and SFace" in words(user.window.offer)
    user.click(user.window.offer.take, press("OK"))
    assert "could not download" in user.said[-1] and user.window.tools.choice.matcher == "built-in"
    assert not user.window.offer.isVisible() and not new_user(offer=True).window.offer.isVisible()


def test_sface_is_used_once_it_is_there_but_a_registry_keeps_its_own_recogniser(
    user, photo, tmp_path, shared_data, monkeypatch
):
    def fetch(*_):
        monkeypatch.setenv("GUISE_MODELS", str(shared_data / "test-models"))

    monkeypatch.setattr("guise.core.model_files.fetch", fetch)
    user.drop(photo)
    user.rest()
    user.choose_scheme("pseudonym", press("Make a new key"), pick(tmp_path / "a.key"), press("OK"))
    user.command("download")
    user.rest()
    assert "SFace" in user.window.status.label.text()
    user.choose_scheme("pseudonym", press("Use a.key"), press("OK"))
    assert "Built-in" in user.window.status.label.text()


def test_a_damaged_optional_model_is_fetched_again(user, monkeypatch):
    def silent(repository, *_):
        raise TimeoutError(repository)

    monkeypatch.setattr(model_files, "_arriving", silent)
    user.wait(lambda: user.window.tools.model)  # or the start would report the damage too
    model_files.folder().mkdir()
    for model in model_files.PUBLISHED.values():
        (model_files.folder() / next(iter(model.files))).write_bytes(b"cut short")
    user.command("download", press("OK"))
    assert "could not download YuNet" in user.said[-1]


def test_a_narrow_window_keeps_its_export_button_and_the_people_apart(user, folder):
    user.drop(folder)
    user.surveyed()
    window = user.window
    window.resize(window.minimumSizeHint())
    user.rest()
    assert window.toolbar.export.visibleRegion().boundingRect().width() == window.toolbar.export.width()
    user.key(Qt.Key.Key_W)
    view = window.people_view
    assert (
        view.list.geometry().right() < view.faces.x() and view.split.width() >= view.split.sizeHint().width()
    )
