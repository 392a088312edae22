"""The real window, from a drop to the pixels on its canvas."""

import threading

import numpy as np
import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guise import stage
from guise.core.domain.changes import settings_of
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe
from guise.core.protect.rates import independent_rate
from guise.gui.images import from_jpeg, to_pixels, to_qimage
from guise.gui.state.wording import face_status
from guise.gui.work.candidates import CLOSE_UP
from tests.gui.driver import PATIENCE, export_to, knob, press, words

Key = Qt.Key


def statuses(user):
    picture = user.session.current
    return [face_status(picture, edit).word for edit in picture.edits]


def change(user, side):
    """How far the left (0) or right (1) half of the result is from the original."""
    difference = np.abs(user.after() - to_pixels(user.canvas.before))
    return np.array_split(difference, 2, axis=1)[side].mean()


def test_the_empty_window_offers_a_sample_that_opens_with_the_identity_replaced(user):
    window = user.window
    assert "Drop photos" in words(window.welcome) and not window.commands.export.isEnabled()
    user.click(window.welcome.sample_button)
    user.rest()
    assert settings_of(user.session.edit.recipe) == settings_of(Recipe())
    assert statuses(user) == ["Altered"] and change(user, 0) > 0
    assert "this recogniser" in window.editor.bar.verdict.text()
    user.wait(lambda: window.scores.panel and window.scores.panel.gender.isVisible())
    assert not any(jargon in words(window.scores) for jargon in ("fic", "eer", "PIC", "attacker"))
    user.click(window.editor.bar.buttons[window.commands.figures])
    assert independent_rate() in words(window.scores) and "PIC" in words(window.scores)


def test_sliders_show_the_reading_follow_a_drag_and_undo_as_one_step(user, photo):
    user.drop(photo)
    user.rest()
    control, first = user.window.sidebar.attributes["gender"], user.after()
    reading = user.session.current.facts[user.session.selected].reading["gender"]
    assert control.slider.value() / 100 == pytest.approx(reading["male"] - reading["female"], abs=0.01)
    assert control.state.text() == "Kept" and control.title == "Apparent gender"

    QTest.mousePress(control.slider, Qt.MouseButton.LeftButton, pos=knob(control.slider))
    QTest.mouseMove(control.slider, knob(control.slider, 0.7))
    user.wait(lambda: (user.after() != first).any())  # while the button is still down
    for part in (0.1, 0.8, 0.3, 1.0):
        QTest.mouseMove(control.slider, knob(control.slider, part))
    QTest.mouseRelease(control.slider, Qt.MouseButton.LeftButton, pos=knob(control.slider, 1.0))
    user.rest()
    [(_, shown, _)] = user.window.preview.shown.faces
    assert (shown.gender.classes, shown.gender.intensity) == (("male",), 2.5)

    last = user.after()
    user.key(Key.Key_Z, modifier=Qt.KeyboardModifier.ControlModifier)
    user.rest()
    assert (user.after() == first).all() and not user.window.commands.undo.isEnabled()
    user.command("redo")
    user.rest()
    assert (user.after() == last).all()
    user.click(user.window.sidebar.reset)
    user.rest()
    assert (user.after() == first).all()
    user.key(Key.Key_R)
    user.rest()
    assert (user.after() != first).any()


def test_a_click_on_a_sliders_track_moves_it_there_and_the_age_is_worded(user, photo):
    user.drop(photo)
    user.rest()
    age = user.window.sidebar.attributes["age"]
    QTest.mouseClick(age.slider, Qt.MouseButton.LeftButton, pos=knob(age.slider, 0.8))
    assert age.slider.value() == pytest.approx(80, abs=1) and age.state.text() == "Middle to old"
    before = user.session.edit
    QTest.mouseClick(age.slider, Qt.MouseButton.LeftButton, pos=knob(age.slider) + QPoint(4, 0))
    assert user.session.edit == before


def test_tags_sit_on_the_result_and_never_on_the_original(user, photo):
    user.drop(photo)
    user.rest()
    marked = to_pixels(user.canvas.grab().toImage())
    user.key(Key.Key_O)
    rows, columns = np.nonzero((marked != to_pixels(user.canvas.grab().toImage())).any(axis=2))
    corner = user.canvas.to_widget((0, 0))
    assert user.canvas.view == "pair" and max(corner.x(), corner.y()) > min(marked.shape[:2]) / 2
    assert columns.min() >= corner.x() and rows.min() >= corner.y()


def test_six_checked_faces_are_offered_and_the_one_taken_is_exported(new_user, photo, tmp_path):
    user = new_user()
    user.drop(photo)
    user.rest()
    user.click(user.window.sidebar.identity.choose)
    candidates, picture = user.window.candidates, user.session.current
    user.wait(lambda: not candidates.busy)
    found = candidates.found
    assert len({each.portrait for each in found}) == 6
    assert all(each.check.outcome.similarity < user.window.tools.matcher.catch_threshold for each in found)
    user.key(Key.Key_4)
    assert candidates.found == found and user.window.editor.strip.strip.picked == [3]
    user.command("export", export_to(tmp_path / "out.png"))
    saved = np.asarray(Image.open(tmp_path / "out.png"))
    assert stage.portrait_of(saved, user.session.selected.box, CLOSE_UP) == found[3].portrait
    user.key(Key.Key_H)
    assert "covered, so it gets no new one" in words(user.window.editor.strip) and not candidates.found
    assert picture.outcome(user.session.edit).action == "covered"


def test_a_large_face_is_drafted_while_dragged_and_sharp_at_rest(user, photo, monkeypatch):
    monkeypatch.setattr("guise.gui.work.preview._DRAFT_FACE", 40)
    user.drop(photo)
    user.rest()
    widths = []
    user.window.preview.rendered.connect(lambda before, after: widths.append(after.width() / before.width()))
    user.window.sidebar.attributes["age"].slider.setValue(100)
    user.rest()
    assert widths[0] < 0.5 and widths[-1] == 1


def test_a_check_is_given_up_for_a_newer_edit_and_the_panel_gets_the_last_ones_pixels(
    user, photo, monkeypatch
):
    user.drop(photo)
    user.rest()
    began, go_on, finished = threading.Event(), threading.Event(), []

    def held(*arguments, real=stage.protect, **options):
        began.set()
        go_on.wait(PATIENCE)
        finished.append(real(*arguments, **options))
        return finished[-1]

    monkeypatch.setattr(stage, "protect", held)
    slider, preview = user.window.sidebar.attributes["age"].slider, user.window.preview
    slider.setValue(100)
    user.wait(began.is_set)
    slider.setValue(-100)
    go_on.set()
    user.rest()
    (checked,), picture, edit = finished, user.session.current, user.session.edit
    assert picture.check_of(edit).attempt == checked.attempts[0]
    reused = preview.checked_result(edit.face, edit.recipe, picture.shown(edit))
    assert np.array_equal(reused, user.window.loader.stage.result_for(preview.shown, edit.face))


def test_the_panel_scores_the_selected_face_after_each_edit(user, photo):
    user.drop(photo)
    user.rest()
    user.wait(lambda: user.window.scores.panel and user.window.scores.panel.match.isVisible())
    match, measured = user.window.scores.panel.match, user.window.scores.panel.measured
    similarity = user.session.current.outcome(user.session.edit).similarity
    assert f"Similarity {similarity:z.2f}" in measured.text()
    user.choose_scheme("keep")
    user.wait(lambda: "Similarity 1.00" in measured.text())
    user.rest()
    assert "still matches" in match.verdict.text()
    assert change(user, 0) == change(user, 1) == 0
    assert "Recognisable" in user.window.editor.bar.verdict.text()


def test_a_click_picks_the_face_to_edit_and_the_scope_widens_it(user, pair):
    user.drop(pair)
    user.rest()
    left, right = (edit.face for edit in user.session.current.edits)
    user.click_face(right)
    user.click(user.window.sidebar.action.buttons["spare"])
    user.rest()
    assert statuses(user) == ["Altered", "Spared"] and change(user, 0) > 0 and change(user, 1) == 0
    user.click_face(left)
    user.click(user.window.sidebar.scope.buttons["all"])
    user.click(user.window.sidebar.action.buttons["cover"])
    user.click(user.window.sidebar.choices["cover_area"].buttons["head"])
    assert statuses(user) == ["Covered", "Spared"] and user.session.edit.recipe.cover_area == "head"


def test_editing_a_person_reaches_their_faces_in_every_picture(user, folder):
    user.drop(folder)
    user.surveyed()
    user.click_face(user.session.current.edits[1].face)
    user.click(user.window.sidebar.scope.buttons["person"])
    user.wait(lambda: "3 faces in 3 pictures" in words(user.window.sidebar))
    user.slide(user.window.sidebar.attributes["age"].slider, 0.0)  # her own reading lies at the other end
    aged = [[edit.recipe.age is not None for edit in each.edits] for each in user.session.pictures]
    assert aged == [[False, True], [True, False], [True]]
    user.command("undo")
    assert not any(edit.recipe.age for _, edit in user.session.faces)


def test_a_box_adds_a_missed_face_and_covers_what_is_no_clear_face(user, pair, monkeypatch):
    find = stage.faces_of
    monkeypatch.setattr(stage, "faces_of", lambda *asked: find(*asked)[:1])
    user.drop(pair)
    user.rest()
    assert change(user, 1) == 0
    user.key(Key.Key_B)
    user.draw_box((335, 55, 100, 115))
    user.wait(lambda: len(user.session.current.edits) == 2)
    user.canvas.frame((250, 220, 12, 12))
    user.key(Key.Key_B)
    user.key(Key.Key_Return)
    user.wait(lambda: len(user.session.current.edits) == 3)
    user.command("fit")
    user.rest()
    assert statuses(user) == ["Altered", "Altered", "Covered"] and change(user, 1) > 0
    assert user.window.editor.bar.verdict.text().startswith("Covered: ")


def test_a_doubtful_face_is_hidden_until_it_is_dismissed(user, folder, monkeypatch):
    doubtful = Face((200, 200, 40, 40), 0.5, problem="too small", doubtful=True)
    find = stage.faces_of
    monkeypatch.setattr(
        stage,
        "faces_of",
        lambda photo, models: find(photo, models) + [doubtful] * (photo.pixels.shape[1] == 256),
    )
    user.drop(folder)
    user.surveyed()
    assert "1 to look at" in user.window.status.label.text()
    user.key(Key.Key_N)
    user.rest()
    assert user.session.selected is doubtful and statuses(user) == ["Altered", "Doubtful"]

    def corner():
        side = user.after().shape[0]
        part = np.s_[side * 215 // 256 : side * 235 // 256, side * 215 // 256 : side * 235 // 256]
        return np.abs(user.after() - to_pixels(user.canvas.before))[part].mean()

    hidden = corner()
    user.click(user.window.editor.bar.buttons[user.window.commands.dismiss])
    user.rest()
    assert corner() < hidden / 4 and "to look at" not in user.window.status.label.text()


def test_a_jpeg_has_its_upright_thumbnail_before_its_turn(user, photo, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (800, 400), "red").save(tmp_path / "turned.jpg", exif=exif)
    user.window.loader.pause("test", True)
    user.drop(photo, tmp_path / "turned.jpg")
    later = user.session.pictures[1]
    user.wait(lambda: later.thumbnail)
    assert later.waiting and from_jpeg(later.thumbnail).size().toTuple() == (96, 192)


def test_delete_in_the_filmstrip_closes_the_picture_and_dismisses_no_face(user, folder):
    user.drop(folder)
    user.rest()
    first = user.session.current
    user.window.editor.filmstrip.setFocus()
    user.key(Key.Key_Delete)
    assert first not in user.session.pictures and len(first.faces) == 2
    user.command("undo")
    assert user.session.current is first


def test_zoom_pan_split_and_hold_to_compare(user, folder):
    user.drop(folder)
    user.rest()
    canvas = user.canvas

    def seen():
        return to_pixels(canvas.grab().toImage())

    user.click(user.window.toolbar.views.buttons["result"])
    user.key(Key.Key_Z)
    user.command("zoom_in")
    user.rest()
    assert not canvas.viewport.fitted
    origin, middle = canvas.viewport.origin, canvas.rect().center()
    user.drag(canvas, middle, middle + QPoint(-30, 0))
    assert canvas.viewport.origin[0] == pytest.approx(origin[0] - 30)
    result = seen()
    user.window.editor.filmstrip.setFocus()  # where C would be a search for c.png
    QTest.keyPress(user.window.editor.filmstrip, Key.Key_C)
    original = seen()
    QTest.keyRelease(user.window.editor.filmstrip, Key.Key_C)
    assert (original != result).any() and (seen() == result).all()
    user.click(user.window.toolbar.views.buttons["split"])
    split, x = seen()[60:-120], canvas.width() // 2
    assert (split[:, : x - 5] == original[60:-120, : x - 5]).all()
    assert (split[:, x + 5 :] == result[60:-120, x + 5 :]).all()
    plain = seen()
    user.key(Key.Key_L)
    assert (seen() != plain).any()


def test_a_pasted_picture_opens_and_an_empty_clipboard_says_so(user, heads):
    QApplication.clipboard().setText("words")
    user.command("paste", press("OK"))
    assert "no picture" in user.said[-1]
    QApplication.clipboard().setImage(to_qimage(heads[0]))
    user.command("paste")
    user.rest()
    QApplication.clipboard().clear()
    assert statuses(user) == ["Altered"]


def test_a_damaged_file_says_why_and_opens_once_it_is_mended(user, tmp_path, heads):
    path = tmp_path / "cut.png"
    path.write_bytes(b"\x89PNG\r\n")
    user.drop(path)
    user.rest()
    assert "damaged" in user.window.editor.bar.verdict.text()
    Image.fromarray(heads[0]).save(path)
    user.drop(path)
    user.rest()
    assert statuses(user) == ["Altered"]


def test_a_saved_preset_joins_the_built_in_ones(user, photo):
    user.drop(photo)
    user.rest()
    menu = user.window.commands.presets

    def choose(text, *answers):
        menu.aboutToShow.emit()
        user.do(next(action for action in menu.actions() if text in action.text()).trigger, *answers)

    def name(dialog):
        dialog.setTextValue("Desk style")
        dialog.accept()

    choose("Older")
    older = user.session.edit.recipe.age
    assert older.classes == ("old",)
    choose("Save", name)
    user.command("reset")
    assert user.session.edit.recipe.age is None
    choose("Desk style")
    assert user.session.edit.recipe.age == older


def test_the_sidebar_keeps_spectacles_and_undo_takes_them_off_again(user, photo):
    user.drop(photo)
    user.surveyed()
    buttons = user.window.sidebar.choices["spectacles"].buttons
    user.click(buttons["keep"])
    assert user.session.edit.recipe.spectacles == "keep"
    user.command("undo")
    assert user.session.edit.recipe.spectacles == "remove" and buttons["remove"].isChecked()
