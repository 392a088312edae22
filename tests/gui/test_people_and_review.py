"""The People and Review pages of the real window."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guise import Face, stage
from guise.gui.images import from_jpeg, to_pixels
from guise.gui.state import review
from tests.gui.driver import LEFT, NO_KEYS, pick, press, words

Key = Qt.Key


def actions(user):
    """In `folder`'s order: the first person, the second, the second, the first, the second."""
    return "".join(edit.recipe.action[0] for _, edit in user.session.faces)


def click_tile(user, tiles, row, modifier=NO_KEYS):
    middle = tiles.visualRect(tiles.model().index(row, 0)).center()
    user.do(lambda: QTest.mouseClick(tiles.viewport(), LEFT, modifier, middle))


def sizes(view):
    return [(person.name, len(person.faces)) for person in view.list.rows]


def test_people_are_named_spared_split_confirmed_and_merged_and_the_project_keeps_them(
    user, folder, tmp_path
):
    user.drop(folder)
    user.surveyed()
    user.key(Key.Key_W)
    view = user.window.people_view
    user.wait(lambda: sizes(view) == [("", 3), ("", 2)])
    click_tile(user, view.list, 0)
    user.click(view.name)
    QTest.keyClicks(view.name, "<b>Grace & sd")  # letters that are commands elsewhere
    click_tile(user, view.list, 1)
    assert sizes(view) == [("<b>Grace & sd", 3), ("", 2)] and actions(user) == "aaaaa"
    user.key(Key.Key_H)
    click_tile(user, view.list, 0)
    user.click(user.window.sidebar.action.buttons["spare"])
    assert actions(user) == "csscs"

    click_tile(user, view.faces, 2)
    user.click(view.split)
    assert actions(user) == "cssca" and [count for _, count in sizes(view)] == [2, 2, 1]
    user.wait(lambda: view.suggestions.rows)
    assert "and spares it" in words(view) and view.suggestions.rows[0].picture.path.name == "c.png"
    click_tile(user, view.suggestions, 0)
    assert actions(user) == "csscs" and sizes(view) == [("<b>Grace & sd", 3), ("", 2)]

    click_tile(user, view.list, 1, Qt.KeyboardModifier.ControlModifier)
    user.click(view.merge)
    assert sizes(view) == [("<b>Grace & sd", 5)] and actions(user) == "csscs"
    user.command("undo")
    user.command("save", pick(tmp_path / "day.guise"))
    user.command("close_all")
    user.drop(tmp_path / "day.guise")
    user.surveyed()
    user.key(Key.Key_W)
    user.wait(lambda: sizes(view) == [("<b>Grace & sd", 3), ("", 2)])


def test_a_guess_spares_only_the_faces_that_are_ticked(user, folder):
    user.drop(folder)
    user.surveyed()
    user.key(Key.Key_W)
    view = user.window.people_view
    user.wait(lambda: sizes(view) == [("", 3), ("", 2)])
    user.session.groups = dict.fromkeys(user.session.groups, 0)  # as wrong as a guess can be
    user.do(user.session.changed.emit)
    assert sizes(view) == [("", 5)]
    user.key(Key.Key_S, press("Spare "))
    assert actions(user) in ("assas", "saasa")


def test_the_sheet_is_worked_by_keyboard_and_its_marks_are_kept_until_an_edit(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()
    session, sheet = user.session, user.window.sheet
    session.show(last := session.pictures[-1])
    user.choose_scheme("keep")
    session.show(session.pictures[0])
    user.finished()
    user.key(Key.Key_D)
    assert session.current is last and len(sheet.grid.rows) == 5 and sheet.grid.hasFocus()
    user.key(Key.Key_H)
    user.finished()
    user.key(Key.Key_Space)
    assert review.progress(session) == (1, 5) and session.selected is sheet.grid.rows[1][1]
    user.key(Key.Key_Space, modifier=Qt.KeyboardModifier.ShiftModifier)
    assert "5 of 5 faces reviewed" in words(sheet)
    user.key(Key.Key_Right)
    user.key(Key.Key_R)
    assert review.progress(session) == (4, 5) and not session.current.reviewed(session.edit)
    user.key(Key.Key_Return)
    assert session.page == "pictures" and not sheet.isVisible()
    user.command("save", pick(tmp_path / "day.guise"))
    user.command("close_all")
    user.drop(tmp_path / "day.guise")
    user.finished()
    assert review.progress(session) == (4, 5)


def test_doubtful_faces_come_first_and_one_key_settles_each(user, folder, monkeypatch):
    def with_a_doubt(photo, *others, real=stage.faces_of, **options):
        return [
            *real(photo, *others, **options),
            Face((9, 200, 40, 40), 0.5, problem="too small", doubtful=True),
        ]

    monkeypatch.setattr(stage, "faces_of", with_a_doubt)
    user.drop(folder)
    user.finished()
    for key in (Key.Key_D, Key.Key_Delete, Key.Key_Space, Key.Key_Delete):
        user.key(key)
    assert [len(picture.faces) for picture in user.session.pictures] == [2, 3, 1]
    assert review.progress(user.session) == (3, 8) and not user.window.commands.review.isEnabled()


def test_the_filmstrip_and_the_lists_show_results_of_pictures_that_were_never_opened(user, folder):
    user.drop(folder)
    user.click(user.window.sidebar.scope.buttons["all"])
    user.do(lambda: user.window.controls.change("cover", {"action": "cover", "cover": "solid"}))
    user.finished()
    picture, strip = user.session.pictures[-1], user.window.editor.filmstrip
    tile = to_pixels(strip.viewport().grab(strip.visualRect(strip.model().index(2, 0))).toImage())
    after = to_pixels(from_jpeg(picture.after(picture.edits[0])))
    middle = after[len(after) // 2, len(after) // 2].astype(int)
    assert after[55:-55, 55:-55].std(axis=(0, 1)).max() < 3
    assert (np.abs(tile - middle).max(axis=2) < 6).sum() > 400


def test_a_small_result_stands_in_while_a_picture_opens_but_never_an_outdated_one(user, folder):
    user.drop(folder)
    user.finished()
    session, last = user.session, user.session.pictures[-1]
    session.show(last)
    assert user.canvas.before is None and user.canvas.sketch is from_jpeg(last.result.thumbnail)
    assert to_pixels(user.canvas.grab().toImage())[100:-100, 250:-250].std() > 30
    user.window.controls.change("cover", {"action": "cover"})
    assert user.canvas.sketch is None


def test_whom_the_keys_reach_stays_highlighted(user, pair):
    user.drop(pair)
    user.surveyed()
    for key, tiles in ((Key.Key_D, user.window.sheet.grid), (Key.Key_W, user.window.people_view.list)):
        user.key(key)
        click_tile(user, tiles, 0)
        click_tile(user, tiles, 0, Qt.KeyboardModifier.ControlModifier)
        assert tiles.picked == [tiles.rows[0]]


def test_a_click_or_an_arrow_in_the_filmstrip_or_the_face_list_selects(user, folder):
    user.drop(folder)
    user.surveyed()
    window, session = user.window, user.session
    click_tile(user, window.editor.filmstrip, 2)
    assert session.current is session.pictures[2]
    user.key(Key.Key_Left)
    assert session.current is session.pictures[1]
    window.side_panel.setCurrentWidget(window.faces)
    for row in (0, 1):
        click_tile(user, window.faces, row)
        assert session.edit is session.current.edits[row]
    user.key(Key.Key_Up)
    assert session.edit is session.current.edits[0]
