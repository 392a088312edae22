"""Each safety warning, from the real detector and recogniser to the window. Nothing here is stubbed."""

import pytest
from PIL import Image
from PySide6.QtCore import Qt

from guise.core.domain.outcome import Verdict
from guise.gui.state.wording import face_status, picture_status
from guise.gui.work.worker import stop_workers
from tests.gui.driver import export_to, press


@pytest.fixture
def user(new_user):
    return new_user()


def decline(user, command="export"):
    """What the export dialog warns of, and its button."""
    buttons = []
    user.command(command, lambda dialog: (buttons.append(dialog.go.text()), dialog.reject()))
    return user.said[-1], buttons[0]


def tones(user):
    """The colours of the selected face: in the line beneath, the face list, the filmstrip and the panel."""
    window, picture = user.window, user.session.current
    user.rest()
    word = face_status(picture, user.session.edit).word
    user.wait(lambda: window.scores.panel and window.scores.panel.match.verdict.text().startswith(word))
    labels = window.editor.bar.verdict, window.scores.panel.match.verdict
    statuses = face_status(picture, user.session.edit), picture_status(picture)
    return {*(label.property("role") for label in labels), *(status.tone for status in statuses)}


def test_an_export_checks_what_it_saves_and_the_window_shows_that_verdict(user, photo, tmp_path):
    user.drop(photo)
    assert tones(user) == {"good"} and decline(user)[1] == "Export"
    picture = user.session.current

    def forget_the_previews_check(dialog):
        user.window.loader.pause("test", True)
        picture.checks = {}
        export_to(tmp_path / "out.jpg", "summary")(dialog)

    stop_workers(user.window.preview)
    user.command("export", forget_the_previews_check, press("Done"))
    outcome = picture.outcome(user.session.edit)
    assert outcome.verdict == Verdict.CLEAR and outcome.encoded and outcome.checks == 1


def test_a_face_that_still_matches_is_red_and_warned_of_before_and_after(user, photo, tmp_path):
    user.drop(photo)
    user.rest()
    user.choose_scheme("keep")
    assert tones(user) == {"danger"}
    said, button = decline(user)
    assert "1 face still recognisable" in said and button == "Export anyway"
    user.command("export", export_to(tmp_path / "out.png"))
    assert "1 face still recognisable" in user.window.notice.label.text() and tones(user) == {"danger"}


def test_too_close_to_call_is_never_green_and_is_warned_of_in_a_picture_never_shown(
    user, photo, pair, tmp_path, monkeypatch
):
    user.drop(photo)
    user.rest()
    for bar, similarity in (("catch_threshold", -1.0), ("threshold", 3.0)):  # so that any result lies between
        monkeypatch.setattr(user.window.tools.matcher, bar, similarity)
    user.click(user.window.sidebar.scope.buttons["all"])
    user.choose_scheme("average")
    assert tones(user) == {"warning"}
    user.window.loader.pause("test", True)
    user.drop(photo, pair)
    said, button = decline(user, "export_all")
    assert "3 faces too close to call" in said and "pair.png" in said and button == "Export anyway"


def test_a_spared_face_is_no_error_and_an_export_does_not_turn_it_green(user, photo, tmp_path):
    user.drop(photo)
    user.rest()
    user.key(Qt.Key.Key_S)
    assert tones(user) == {"chosen"} and decline(user)[1] == "Export" and "1 face spared" in user.said[-1]
    user.command("export", export_to(tmp_path / "out.png"))
    picture = user.session.current
    assert picture.exported and picture_status(picture).word == "1 spared" and tones(user) == {"chosen"}
    assert "1 face spared" in user.window.notice.label.text()


def test_a_dismissed_face_and_a_picture_without_one_are_warned_of(user, pair, tmp_path):
    Image.new("RGB", (64, 64), "grey").save(tmp_path / "wall.png")
    user.drop(pair, tmp_path / "wall.png")
    user.rest()
    user.key(Qt.Key.Key_Delete)
    assert picture_status(user.session.current).tone == "danger"
    rows = []

    def read(dialog):
        rows.extend(dialog.list.topLevelItem(row).text(1) for row in range(2))
        dialog.accept()

    user.command("export_all", export_to(tmp_path / "out"), read)
    assert "1 face dismissed though clearly" in user.said[0] and "No face was found in 1" in user.said[0]
    assert "no face found" in rows[0] and "1 face dismissed" in rows[1]
