"""From sliders to targets, and from the pane to the picture."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guise.gui.state import axes
from guise.gui.state.viewport import Viewport

quickly = settings(max_examples=40, derandomize=True, deadline=None)
RACES = ("black", "east-asian", "south-asian", "white")


@quickly
@given(st.floats(-2.5, 2.5))
def test_a_lean_shows_where_it_was_put(lean):
    classes = ("female", "male")
    target = axes.lean_target(lean, classes)
    assert axes.lean_of(axes.shares_of(target), classes, target.intensity) == pytest.approx(lean)


@quickly
@given(st.floats(0, 1))
def test_an_age_shows_where_it_was_put(position):
    target = axes.mix_target(axes.shares_at(position, axes.AGES), 1.5)
    assert axes.position_of(axes.shares_of(target), axes.AGES) == pytest.approx(position, abs=0.005)


def test_raising_one_share_lowers_the_others_in_proportion():
    shares = axes.with_share({"black": 0.6, "white": 0.2, "east-asian": 0.2}, RACES, "east-asian", 0.6)
    assert shares == pytest.approx({"black": 0.3, "east-asian": 0.6, "south-asian": 0, "white": 0.1})
    assert axes.with_share({"white": 1}, RACES, "white", 0.4)["black"] == pytest.approx(0.2)


@quickly
@given(st.floats(1, 20), st.floats(0, 800), st.floats(0, 600))
def test_zooming_keeps_the_point_under_the_pointer(factor, x, y):
    view = Viewport((4000, 3000), (800, 600))
    under = view.to_picture((x, y))
    view.zoom_by(factor, (x, y))
    assert view.to_pane(under) == pytest.approx((x, y), abs=1)


def test_panning_and_boxes_stop_at_the_edges():
    view = Viewport((4000, 3000), (800, 600))
    view.zoom_by(5)
    view.pan(9999, 9999)
    assert view.origin == (0, 0)
    assert view.box_between((100, 50), (-40, -40)) == (0, 0, 100, 50)
