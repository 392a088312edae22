"""Who is who, on made-up templates: ten frames a second, each with a view unless it has a problem."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from guise.core.analysis.keyframes import HIDDEN
from guise.core.domain.recipe import Recipe
from guise.core.tracking.track import LOST
from guise.core.tracking.tracker import CROSSING
from guise.core.video.edit import Edit
from guise.core.video.linking import DISSOLVING, UNRECOGNISED, apart_from_lookalikes, link, referenced
from guise.core.video.tracks import TrackLog

MATCHER = SimpleNamespace(threshold=0.35, catch_threshold=0.16, fair_threshold=0.4)
AXES = np.eye(4)
# `a` is something like A, `?` is a hand, `~` is smeared by a swing, and `t` is turned away.
TEMPLATES = {"A": AXES[0], "B": AXES[1], "?": AXES[2], "a": 0.42 * AXES[0] + 0.907 * AXES[3]}
TEMPLATES["~"] = AXES[3]
SHOTS = np.random.default_rng(0).integers(0, 255, (2, 1024))
PROBLEMS = {"-": LOST, "x": CROSSING, "t": "turned away", "h": HIDDEN}


def linked(*scripts, outline=lambda _: SHOTS[0]):
    logs = {}
    for script in scripts:
        log = logs[len(logs)] = TrackLog(len(script) - len(script.lstrip()), len(script) - 1, 0.9)
        for frame, sign in enumerate(script[log.first :], log.first):
            log.note(frame, PROBLEMS.get(sign))
            log.views += [frame] * (sign in TEMPLATES)
            log.smeared += [frame] * (sign == "~")
            log.templates += [TEMPLATES[sign]] if sign in TEMPLATES else []
    return Edit(Recipe(), link(logs, np.arange(max(map(len, scripts))) / 10, MATCHER, outline)), logs


def sure(script, **how):
    """For each frame, its person's number, or a dot where that is in doubt."""
    edit, _ = linked(script, **how)
    return "".join(
        str(each.person) if (each := edit.tracklet_at(0, n)).sure else "." for n in range(len(script))
    )


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("ttAAaaattttttttAA", "11111111111111111"),
        ("AAA???AAA", "111111111"),
        ("AAA--AAA", "11111111"),
        ("AAAxxAAA", "111..111"),
        ("AAA--------AAA", "111........111"),
        ("AAAA--aaa", "1111....."),
        ("AAAA--ttt", "1111....."),
        ("AAA-aa-AAA", "1111111111"),
        ("AAA-??-AAA", "111....111"),
        ("AAAAA-aaaa-AAAAA", "11111......11111"),
        ("AAAxaa-AAA", "111....111"),
        ("---AAA---", "111111111"),
        ("--t-AAAx--", "....111..."),
        ("AAA~~~", "111111"),
        ("AAA~~~" + "B" * 18, "." * 16 + "1" * 8),
        ("A" * 20 + "x" + "B" * 18, "1" * 20 + "." + "2" * 18),
        ("A" * 20 + "B" * 18, "1" * 10 + "." * 20 + "2" * 8),
    ],
)
def test_an_unbroken_track_stays_sure_and_anything_else_needs_the_recogniser(script, wanted):
    assert sure(script) == wanted


@pytest.mark.parametrize(
    ("other", "script", "last"),
    [
        pytest.param("      AAAAAA", "AAAAh-tt----", 7, id="she is back"),
        pytest.param("          AA", "AAAAh-tt----", 9, id="she is back later"),
        pytest.param("      BBBBBB", "AAAAh-tt----", 11, id="someone else"),
        pytest.param("      aaaaaa", "AAAAh-tt----", 11, id="someone like her"),
        pytest.param("BBB-xxAAAAAA", "AAAAh-tt----", 11, id="two tracks changed heads"),
        pytest.param("      AAAAAA", "AAAAt-tt----", 11, id="her mirror image"),
    ],
)
def test_no_place_is_held_for_a_face_that_has_come_out_from_behind_a_hand(other, script, last):
    edit, logs = linked(script, other)
    assert logs[0].last == edit.tracklet_at(0, last).last == last


def fading(first, last):
    """Outlines in which the frames from `first` to `last` are mixed."""
    return lambda n: SHOTS[0] + np.interp(n, (first - 1, last + 1), (0, 1)) * (SHOTS[1] - SHOTS[0])


@pytest.mark.parametrize("middle", ["AAAAAABBBBBB", "AAAA----BBBB", "ttAAAABBBBtt"])
def test_a_dissolve_is_covered_and_in_doubt_for_just_as_long_as_it_lasts(middle):
    script, outline = "A" * 5 + middle + "B" * 5, fading(5, 16)
    assert sure(script, outline=outline) == "1" * 5 + "." * 12 + "2" * 5
    log = linked(script, outline=outline)[1][0]
    assert {log.run_at(n)[1] for n in range(5, 17)} - {LOST} == {DISSOLVING}


def test_a_dissolve_of_three_seconds_or_with_no_end_in_sight_is_in_doubt_throughout():
    assert sure("A" * 25 + "B" * 25, outline=fading(10, 39)) == "1" * 10 + "." * 30 + "2" * 10
    assert sure("A" * 8 + "B" * 18, outline=fading(-3, 12))[:14] == "." * 13 + "1"


def wiping(frame):
    """From the left, with a soft edge."""
    return SHOTS[0] + np.clip((frame - 12) / 4 - np.linspace(0, 3, 1024), 0, 1) * (SHOTS[1] - SHOTS[0])


@pytest.mark.parametrize("outline", [wiping, fading(4, 6)])
def test_a_wipe_or_a_fade_at_another_time_leaves_a_second_of_doubt_each_way(outline):
    assert sure("A" * 20 + "B" * 18, outline=outline) == "1" * 10 + "." * 20 + "2" * 8


def test_what_may_be_a_hand_is_covered_and_a_cover_does_not_blink():
    problems = [problem for _, _, problem in linked("AAAAAA???AAAAAAtAtAAtAAAAAA")[1][0].runs()]
    assert problems == [None, UNRECOGNISED, None, "turned away", None]


def test_two_in_view_together_are_two_people_and_a_reference_spares_one():
    edit, logs = linked("AAAA", "  AAAA")
    assert len(edit.lanes) == 2 and len(referenced(edit.lanes, logs, [AXES[0]], MATCHER)) == 1


def spared(reference, *scripts):
    """For each track, its signs in the frames in which a reference spares it."""
    edit, logs = linked(*scripts)
    edit = apart_from_lookalikes(edit, logs, reference, MATCHER)
    people, signs = referenced(edit.lanes, logs, [reference], MATCHER), [""] * len(scripts)
    for each in (each for number in people for each in edit.lanes[number] if each.sure):
        signs[each.track] += scripts[each.track][each.first : each.last + 1]
    return len(people), signs


def test_a_reference_spares_its_person_who_was_taken_for_a_lookalike():
    scripts = "aaa", "   AAAAAA", "         aa"
    assert len(linked(*scripts)[0].lanes) == 1
    assert spared(TEMPLATES["a"], *scripts) == (1, ["aaa", "", "aa"])
    assert spared(TEMPLATES["A"], *scripts) == (1, ["", "AAAAAA", ""])


def test_a_reference_lifts_no_other_doubt():
    assert spared(TEMPLATES["a"], "aaaxx-t", "       AAAAAA") == (1, ["aaa", ""])
    assert spared(TEMPLATES["a"], "aaa" + "B" * 18, " " * 21 + "A" * 20) == (0, ["", ""])
    assert spared(TEMPLATES["A"] * 0.59 + TEMPLATES["a"] * 0.59, "AAAA--aaa") == (1, ["AAAA"])


def test_a_likeness_that_strangers_of_some_race_reach_spares_nobody(monkeypatch):
    (edit, logs), reference = linked("AAAA"), 0.65 * AXES[0] + 0.76 * AXES[1]
    assert referenced(edit.lanes, logs, [reference], MATCHER)
    monkeypatch.setattr(MATCHER, "fair_threshold", 0.7)
    assert not referenced(edit.lanes, logs, [reference], MATCHER)


def test_every_frame_has_one_tracklet_and_a_stranger_is_never_surely_someone_else():
    chance = random.Random(0)
    for _ in range(200):
        script = "".join(chance.choice("AB-xt") * chance.choice([1, 3, 20, 30]) for _ in range(6))
        edit, _ = linked(script)
        assert [n for each in edit.tracklets for n in range(each.first, each.last + 1)] == [
            *range(len(script))
        ]
        for lane in edit.lanes.values():
            runs = "".join(script[each.first : each.last + 1] for each in lane if each.sure)
            assert not ("A" * 20 in runs and "B" * 20 in runs), script
