"""Hiding badges, plates and tattoos in the real window."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtCore import Qt

from guise.gui.state.regions import GRIPS, LEAST_SIDE, WHOLE, dragged
from guise.gui.state.wording import picture_status
from tests.gui.driver import export_to, pick

Key = Qt.Key


@pytest.fixture
def plate(tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)).save(
        tmp_path / "plate.png"
    )
    return tmp_path / "plate.png"


def drag(user, start, end):
    user.drag(user.canvas, *(user.canvas.to_widget(point).toPoint() for point in (start, end)))


def test_each_shape_is_covered_whole_in_the_export_and_kept_by_the_project(user, plate, tmp_path):
    user.drop(plate)
    user.rest()
    for key, box in (
        (Key.Key_M, (10, 10, 50, 30)),
        (Key.Key_E, (100, 10, 80, 60)),
        (Key.Key_P, (20, 150, 150, 0)),
    ):
        user.key(key)
        user.draw_box(box)
    user.key(Key.Key_Escape)
    picture = user.session.current
    assert [region.shape for region in picture.regions] == ["box", "ellipse", "brush"]
    assert not picture.faces and picture_status(picture).word == "3 regions"
    user.command("save", pick(tmp_path / "day.guise"))
    user.command("close_all")
    user.drop(tmp_path / "day.guise")
    user.command("export", export_to(tmp_path / "out.png"))
    kept = (np.asarray(Image.open(tmp_path / "out.png")) == np.asarray(Image.open(plate))).all(axis=2)
    assert not (kept[11:39, 11:59].any() or kept[25:55, 120:160].any() or kept[146:154, 20:170].any())
    assert kept[80:130].all() and kept[10:14, 100:104].all()


def test_a_region_is_moved_resized_restyled_and_deleted_with_undo(user, photo):
    user.drop(photo)
    user.rest()
    picture, plain = user.session.current, user.after()
    user.key(Key.Key_M)
    user.draw_box((10, 190, 40, 40))
    drag(user, (30, 210), (60, 220))
    assert picture.regions[0].box == pytest.approx((40, 200, 40, 40), abs=2)
    drag(user, (80, 240), (120, 250))
    assert picture.regions[0].box == pytest.approx((40, 200, 80, 50), abs=3)
    left = picture.regions[0].box[0]
    user.key(Key.Key_Left)
    assert picture.regions[0].box[0] < left
    user.do(lambda: user.window.sidebar.cover.activated.emit(2))
    user.rest()
    assert picture.regions[0].cover == "solid" and picture.edits[0].recipe.cover == "blur"
    hidden = user.after()
    for _ in range(2):
        user.key(Key.Key_Delete)
    user.rest()
    assert len(picture.faces) == 1 and (user.after() == plain).all() and (hidden != plain).any()
    user.command("undo")
    user.rest()
    assert (user.after() == hidden).all()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([WHOLE, *GRIPS]), st.integers(-500, 500), st.integers(-500, 500))))
def test_no_drag_loses_a_region(drags):
    box = (10.0, 10.0, 30.0, 30.0)
    for grip, *by in drags:
        box = dragged(box, grip, by, (100, 80))
        assert min(box[2:]) >= LEAST_SIDE
        assert box[0] < 100 and box[1] < 80 and box[0] + box[2] > 0 and box[1] + box[3] > 0


def test_no_key_changes_faces_while_the_sidebar_shows_a_region(user, pair):
    user.drop(pair)
    user.rest()
    user.click(user.window.sidebar.scope.buttons["all"])
    user.key(Qt.Key.Key_M)
    user.draw_box((10, 200, 40, 40))
    before = [edit.recipe for _, edit in user.session.faces]
    user.key(Qt.Key.Key_R)
    assert [edit.recipe for _, edit in user.session.faces] == before
