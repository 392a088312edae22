"""The window does not take protection away, or call a thing done, without being asked."""

import gc
import shutil
from dataclasses import replace

import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from guise import stage
from guise.core import caching
from guise.core.domain.face import Face
from guise.core.export.project_file import load_project, save_project
from guise.gui.images import from_jpeg
from guise.gui.state import export_plan
from guise.gui.state.picture import Picture
from guise.gui.state.wording import face_status
from guise.gui.work.worker import Worker
from guise.plans import Facts
from tests.gui.conftest import _FOUND
from tests.gui.driver import LEFT, NO_KEYS, export_to, knob, pick, press


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def preset(user, text):
    menu = user.window.commands.presets
    menu.aboutToShow.emit()
    user.do(next(action for action in menu.actions() if text in action.text()).trigger)


def cover_solid(user):
    user.click(user.window.sidebar.action.buttons["cover"])
    user.do(lambda: user.window.controls.change("cover", {"cover": "solid", "cover_area": "head"}))
    return user.session.edit.face


def test_a_cover_outlasts_presets_reset_and_sparing_but_not_alter(user, pair):
    def treatment():
        recipe = user.session.current.edit_of(face).recipe
        return recipe.action, recipe.cover, recipe.cover_area

    user.drop(pair)
    user.surveyed()
    face = cover_solid(user)
    for _ in range(2):
        user.key(Qt.Key.Key_S)
    assert treatment() == ("cover", "solid", "head")
    user.click(user.window.sidebar.scope.buttons["all"])
    preset(user, "Older")
    assert treatment() == ("cover", "solid", "head") and "Still covered: 1" in user.window.notice.label.text()
    assert [edit.recipe.age.classes for edit in user.session.current.edits] == [("old",)] * 2
    user.command("reset")
    assert treatment() == ("cover", "solid", "head")
    user.click(user.window.sidebar.action.buttons["alter"])
    assert treatment()[0] == "alter"
    user.click(user.window.sidebar.scope.buttons["face"])
    user.key(Qt.Key.Key_S)
    preset(user, "Younger")
    assert treatment()[0] == "alter"


@pytest.mark.parametrize("spared", [False, True])
def test_one_faces_cover_outlasts_reset_and_presets_also_under_sparing(user, photo, spared):
    user.drop(photo)
    user.surveyed()
    cover_solid(user)
    for step in (lambda: user.command("reset"), lambda: preset(user, "Older")):
        if spared:
            user.key(Qt.Key.Key_S)
        step()
        assert (user.session.edit.recipe.action, user.session.edit.recipe.cover) == ("cover", "solid")


def test_a_doubtful_face_that_is_spared_is_never_called_hidden(user, photo, monkeypatch):
    doubts = [Face((x, 9, 40, 40), 0.5, problem="too small", doubtful=True) for x in (9, 99)]
    monkeypatch.setattr(stage.Stage, "find", lambda *_: tuple(map(stage.Found, doubts)))
    user.drop(photo)
    user.surveyed()
    user.key(Qt.Key.Key_S)
    assert face_status(user.session.current, user.session.edit).word == "Spared"
    warnings = [text for text, _ in export_plan.warnings(user.session.pictures)]
    assert [("spared" in text, "hidden" in text) for text in warnings] == [(False, True), (True, False)]


@pytest.mark.parametrize("answer", ["Remove them", "Keep them"])
def test_an_outdated_export_is_named_with_an_offer_to_remove_it(user, folder, tmp_path, answer):
    out = tmp_path / "out"
    shutil.rmtree(folder / "later")
    (folder / "notes.txt").write_text("who is who")
    user.drop(folder)
    user.surveyed()
    user.key(Qt.Key.Key_S)
    user.command("export_all", export_to(out), press("Done"))
    assert "Passed over 1: notes.txt" in user.said[-1]
    Image.new("RGB", (8, 8)).save(out / "logo.png")
    cover_solid(user)
    user.command("export_all", export_to(out, "rename"), press(answer), press("Done"))
    assert "a.png (someone in it is recognisable)" in user.said[-2] and "logo" not in user.said[-2]
    kept = ["a.png", "b.png"] if answer == "Keep them" else []
    assert names(out) == ["0001.png", "0002.png", *kept, "logo.png"]
    assert ("Outdated exports are still there" in user.said[-1]) == bool(kept)


def test_another_face_makes_the_earlier_file_outdated(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()
    user.command("export_all", export_to(tmp_path / "out"), press("Done"))
    user.key(Qt.Key.Key_R)
    user.command("export_all", press("Export"), press("Keep them"), press("Done"))
    assert "already has a.png. Files that you keep get none of your later edits" in user.said[-2]
    assert "Wrote 2 of 3" in user.said[-1] and not user.session.current.exported


def test_an_original_under_an_outputs_name_can_be_kept_but_not_replaced(user, folder, photo, tmp_path):
    (out := tmp_path / "out").mkdir()
    (exif := Image.Exif())[ExifTags.Base.Make] = "A camera"
    Image.open(photo).save(out / "a.png", exif=exif)
    before = (out / "a.png").read_bytes()
    user.drop(folder)
    user.surveyed()
    user.command("export_all", export_to(out), press("Replace"), press("OK"))
    assert "never replaced" in user.said[-1]
    user.command("export_all", export_to(out), press("Keep them"), press("Done"))
    assert "Wrote 2 of 3" in user.said[-1] and (out / "a.png").read_bytes() == before


def test_what_an_export_dropped_can_be_read_in_full(user, photo, tmp_path):
    (exif := Image.Exif())[ExifTags.Base.Make] = "A camera"
    page = Image.open(photo)
    page.save(tmp_path / "two.tif", save_all=True, append_images=[page.rotate(90)], exif=exif)
    user.drop(tmp_path / "two.tif")
    user.rest()
    user.command("export", export_to(tmp_path / "out.png"))
    notice = user.window.notice
    assert notice.isVisible() and all(words in notice.label.text() for words in ("another picture", "EXIF"))
    assert not user.window.statusBar().currentMessage()
    user.window.context.say("Short")
    assert not notice.isVisible()


def test_a_key_beside_a_single_export_is_refused(user, photo, tmp_path):
    (out := tmp_path / "out").mkdir()
    user.drop(photo)
    user.rest()
    answers = press("Make a new"), pick(out / "a.key"), press("OK")
    user.command("export", export_to(out / "a.png", "reversible"), *answers)
    assert "is private" in user.said[-1] and names(out) == ["a.key"]


def test_a_project_is_not_saved_among_the_exports_unasked(user, photo, tmp_path):
    user.drop(photo)
    user.rest()
    user.command("export", export_to(tmp_path / "out" / "a.png"))
    user.command("save", pick(tmp_path / "out" / "day.guise"), press("Cancel"))
    assert "among the exports" in user.said[-1] and names(tmp_path / "out") == ["a.png"]
    user.command("export", export_to(tmp_path / "beside the original.png"))
    user.command("save", pick(tmp_path / "day.guise"))


def test_a_project_that_another_window_saved_is_not_replaced_unasked(user, photo, tmp_path):
    path = tmp_path / "day.guise"
    user.drop(photo)
    user.rest()
    user.command("save", pick(path))
    save_project(replace(load_project(path), pictures=()), path)
    user.key(Qt.Key.Key_R)
    user.command("save", press("Cancel"))
    assert "another window" in user.said[-1] and load_project(path).pictures == ()


def test_nothing_of_a_closed_picture_stays_in_memory(user, folder):
    def alive(*kinds):
        gc.collect()
        found = {id(face) for faces in _FOUND.values() for face in faces}
        return sum(type(each) in kinds and id(each) not in found for each in gc.get_objects())

    kinds = (stage.Stage, stage.Analysis, Facts, Picture, Face)
    caching.forget_faces()
    before = alive(*kinds)
    user.drop(folder)
    user.surveyed()
    user.wait(lambda: user.window.scores.panel and user.window.scores.panel._request.faces)
    for key in (Qt.Key.Key_W, Qt.Key.Key_D, Qt.Key.Key_G):
        user.key(key)
    user.command("choose")
    first = user.session.current
    user.command("close")
    assert not (first.facts or first.templates or first.thumbnail or first.result)
    user.command("undo")
    user.surveyed()
    assert len(first.facts) == len(first.edits) > 0
    del first
    user.command("close_all", press("Discard"))
    user.wait(
        lambda: user.window.preview.at_rest and not any(w.busy for w in user.window.findChildren(Worker))
    )
    assert alive(*kinds) <= before
    assert from_jpeg.cache_info().currsize == 0 and user.window.scores.panel._request.faces == ()
    assert not any(clear.__self__.cache_info().currsize for clear in caching._CLEARS)


def hold(slider, part):
    QTest.mousePress(slider, LEFT, NO_KEYS, knob(slider))
    QTest.mouseMove(slider, knob(slider, part))


@pytest.mark.parametrize("interruption", [QEvent.Type.WindowDeactivate, QEvent.Type.Hide])
def test_a_drag_whose_release_is_lost_does_not_keep_later_edits_from_the_other_pictures(
    user, folder, interruption
):
    user.drop(folder)
    user.surveyed()
    sidebar = user.window.sidebar
    user.click(sidebar.scope.buttons["all"])
    hold(slider := sidebar.attributes["age"].slider, 1.0)
    QApplication.sendEvent(slider, QEvent(interruption))
    user.click(sidebar.action.buttons["cover"])
    assert {(e.recipe.action, e.recipe.age.classes) for _, e in user.session.faces} == {("cover", ("old",))}


def test_a_drag_stays_with_its_face_when_a_key_selects_another(user, pair):
    user.drop(pair)
    user.rest()
    dragged, slider = user.session.selected, user.window.sidebar.identity.strength
    slider.setFocus()
    hold(slider, 0.0)
    user.key(Qt.Key.Key_BracketRight)
    QTest.mouseMove(slider, knob(slider, 0.01))  # no hand is still until it lets go
    QTest.mouseRelease(slider, LEFT)
    assert [e.face for _, e in user.session.faces if e.recipe.recognisable_by_choice] == [dragged]


def test_neither_the_wheel_nor_a_stray_letter_picks_from_a_closed_list(user, photo):
    user.drop(photo)
    user.rest()
    before, sidebar = user.session.edit.recipe, user.window.sidebar
    for box in (sidebar.cover, sidebar.identity.scheme):
        box.setFocus()
        user.key(Qt.Key.Key_N)  # the command is off while nothing needs a look
        user.key(Qt.Key.Key_End)
        at, down, phase = QPointF(5, 5), QPoint(0, -120), Qt.ScrollPhase.NoScrollPhase
        wheel = QWheelEvent(at, at, QPoint(), down, Qt.MouseButton.NoButton, NO_KEYS, phase, False)
        QApplication.sendEvent(box, wheel)
        assert user.session.edit.recipe == before
    user.key(Qt.Key.Key_Down)
    for key in (Qt.Key.Key_End, Qt.Key.Key_Return):
        QTest.keyClick(box.view(), key)
    assert user.session.edit.recipe.identity == "keep"


def test_a_cover_is_not_shown_as_chosen_for_faces_that_lack_it(user, pair):
    def down(segments):
        return [name for name, button in segments.buttons.items() if button.isChecked()]

    user.drop(pair)
    user.rest()
    sidebar = user.window.sidebar
    preset(user, "Cover")
    user.click(sidebar.scope.buttons["picture"])
    assert not down(sidebar.action) and sidebar.cover.currentData() is None and sidebar.identity.isVisible()
    user.click(sidebar.action.buttons["cover"])
    assert down(sidebar.action) == ["cover"] and sidebar.cover.currentData() is None


def test_the_panels_verdict_is_dimmed_from_an_edit_until_that_is_checked(user, photo):
    user.drop(photo)
    user.rest()
    user.wait(lambda: user.window.scores.panel and user.window.scores.panel.match.isVisible())
    match = user.window.scores.panel.match
    user.wait(match.isEnabled)
    user.slide(user.window.sidebar.identity.strength, 0.0)
    assert not match.isEnabled()
    user.wait(match.isEnabled)
    assert match.verdict.property("role") == "danger"
