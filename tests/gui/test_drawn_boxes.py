import numpy as np
from PySide6.QtCore import Qt

from guise.gui.images import to_pixels
from guise.gui.state import wording

Key = Qt.Key


def tally(picture):
    return wording.picture_status(picture).detail


def draw(user, box):
    count = len(user.session.current.edits)
    user.key(Key.Key_B)
    user.draw_box(box)
    user.wait(lambda: len(user.session.current.edits) > count)
    user.rest()


def test_a_box_around_two_faces_deals_with_all_that_it_holds_once(user, pair):
    user.drop(pair)
    user.rest()
    picture = user.session.current
    draw(user, (60, 30, 400, 180))
    assert tally(picture) == "1 covered" and len(picture.faces) == 1
    before, after = to_pixels(user.canvas.before), user.after()
    scale = after.shape[1] / 512
    inside = np.s_[round(40 * scale) : round(200 * scale), round(70 * scale) : round(450 * scale)]
    assert np.abs(np.diff(after[inside].astype(int), axis=1)).max() < 8 < np.ptp(before[inside])

    user.command("dismiss")  # without the box, its faces are dealt with again
    user.rest()
    assert tally(picture) == "2 altered, 1 dismissed"


def test_a_box_on_a_face_that_was_found_does_not_alter_it_twice(user, pair):
    user.drop(pair)
    user.rest()
    draw(user, (335, 55, 100, 115))
    assert tally(user.session.current) == "2 altered" and len(user.session.current.faces) == 2


def test_the_review_sheet_gets_a_face_back_when_its_box_is_undone(user, pair):
    user.drop(pair)
    user.rest()
    found = {edit.face for edit in user.session.current.faces}
    draw(user, (335, 55, 100, 115))
    user.key(Key.Key_D)
    user.command("undo")
    assert {face for _, face in user.window.sheet.grid.rows} == found
