"""Edits and their history, without a window."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guise.core.domain.attempt import Attempt
from guise.core.domain.changes import changed, settings_of
from guise.core.domain.face import Face
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe, Target
from guise.core.domain.region import Region
from guise.core.export.digest import Digest
from guise.core.export.project import Project, SavedFace, SavedPicture
from guise.gui.state import editing, export_plan, naming, navigation, regions, review
from guise.gui.state.picture import Picture
from guise.gui.state.session import Session
from guise.gui.state.wording import face_status
from guise.plans import Check, Found, Result

OLD = {"age": Target(("old",))}


def face(x=0, **options):
    return Face((x, 0, 50, 50), 0.9, **options)


def session_of(*pictures):
    """Each argument is a picture's faces, or None for one that is still to be searched."""
    session = Session()
    session.add(Picture(Path(f"{number}.jpg"), Path(f"{number}.jpg")) for number in range(len(pictures)))
    for picture, faces in zip(session.pictures, pictures, strict=True):
        picture.size = 300, 200
        if faces is not None:
            session.set_found(picture, tuple(map(Found, faces)))
    return session


def test_the_state_needs_no_qt():
    modules = ", ".join(
        f"guise.gui.state.{path.stem}" for path in Path(editing.__file__).parent.glob("[!_]*.py")
    )
    script = f"import sys, {modules}; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[3]).returncode == 0


def test_each_face_gets_a_seed_of_its_own():
    session = session_of([face(), face(60)], [face()])
    assert len({edit.recipe.seed for _, edit in session.faces}) == 3


@pytest.mark.parametrize(
    ("scope", "aged"),
    [("face", "x..."), ("person", "x..x"), ("picture", "xx.."), ("all", "xx.x")],
)
def test_a_scope_reaches_its_faces_but_not_the_spared(scope, aged):
    faces = [face(), face(60), face(120), face()]
    session = session_of(faces[:3], faces[3:])
    session.groups = dict(zip(faces, (0, 1, 2, 0), strict=True))
    editing.spare(session, session.faces[2:3])
    session.set_scope(scope)
    editing.change(session, "age", OLD)
    assert "".join("x" if edit.recipe.age else "." for _, edit in session.faces) == aged


def test_an_edit_to_all_reaches_faces_that_are_found_later_and_undo_takes_it_back():
    session = session_of([face()], None)
    session.set_scope("all")
    editing.change(session, "age", OLD)
    session.set_found(session.pictures[1], (Found(face()),))
    assert session.pictures[1].edits[0].recipe.age == OLD["age"]
    session.undo()
    assert not any(edit.recipe.age for _, edit in session.faces)


def test_an_edit_to_all_reaches_a_projects_faces_before_they_are_found_again():
    kept, spared = (SavedFace(face().box, each) for each in (Recipe(identity="keep"), Recipe(action="spare")))
    session = Session()
    session.reset(
        Project(Recipe(), (SavedPicture(Path("a.jpg"), Path("a.jpg"), Digest("sum"), (kept, spared)),))
    )
    session.set_scope("all")
    editing.change(session, "reset", settings_of(Recipe()))
    saved = [each.recipe for each in session.to_project().pictures[0].faces]
    session.set_found(session.current, (Found(face(), kept), Found(face(), spared)))
    assert [edit.recipe for edit in session.current.edits] == saved
    assert [(recipe.identity, recipe.action) for recipe in saved] == [
        ("replace", "alter"),
        ("replace", "spare"),
    ]


def test_a_picture_dropped_later_starts_protected():
    session = session_of([face()])
    session.set_scope("all")
    editing.change(session, "keep", {"identity": "keep", "cover": "solid"})
    session.add([Picture(Path("late.jpg"), Path("late.jpg"))])
    session.set_found(session.current, (Found(face()),))
    assert (session.edit.recipe.identity, session.edit.recipe.cover) == ("replace", "solid")


def test_leaving_a_pseudonym_drops_its_seed():
    pseudonym = Recipe(identity="pseudonym", seed=7)
    assert changed(pseudonym, OLD).seed == 7
    assert changed(pseudonym, {"identity": "replace"}).seed != 7


def test_an_edit_goes_on_from_the_face_that_the_check_drew_and_is_checked_again():
    session = session_of([face()])
    picture, edit = session.current, session.edit
    outcome = Outcome(edit.face.box, "altered", similarity=0.1, matched=False)
    picture.note_checks({edit.face: Check(edit.recipe, Attempt(2), outcome)})
    assert picture.shown(edit).draw == 2 and face_status(picture, edit).word == "Altered"
    editing.change(session, "age", OLD)
    assert session.edit.attempt.draw == 2 and face_status(picture, session.edit).word == "Checking…"


@pytest.mark.parametrize(
    "setting",
    [{"identity": "keep"}, {"identity": "negate"}, {"identity": "scale"}, {"identity_strength": 0.5}],
)
def test_no_match_never_reads_as_protection_for_settings_that_give_none(setting):
    session = session_of([face()])
    editing.change(session, "identity", setting | OLD)
    picture, edit = session.current, session.edit
    assert face_status(picture, edit).tone == "danger"
    outcome = picture.outcome(edit).checked(0.0, match=0.4, close=0.2, encoded=True)
    picture.note_checks({edit.face: Check(edit.recipe, Attempt(), outcome)})
    assert face_status(picture, edit).tone == "danger"
    assert export_plan.warnings([picture]) == [("1 face not protected by these settings.", "danger")]


def test_a_cover_has_its_reason():
    session = session_of([face(problem="turned away")])
    assert str(face_status(session.current, session.edit)) == "Covered: turned away"


def test_review_visits_doubts_until_they_are_settled_and_an_empty_picture_once():
    session = session_of([face()], [], [face(), face(60, doubtful=True)])
    visited = []
    for _ in range(3):
        navigation.next_to_review(session)
        visited.append(session.pictures.index(session.current))
    assert visited == [1, 2, 2] and session.selected.doubtful
    review.settle(session, is_face=True)
    assert not any(picture.needs_a_look for picture in session.pictures)


def mark(session, faces):
    for picture in session.pictures:
        outcomes = {e.face: Check(e.recipe, e.attempt, picture.outcome(e)) for e in picture.faces}
        picture.note_checks(outcomes)
        picture.result = Result(picture.plan, b"jpeg", {edit.face: b"jpeg" for edit in picture.edits})
    review.mark(session, faces)


STEPS = (
    lambda session: editing.change(session, "age", OLD),
    lambda session: editing.change(session, "cover", {"action": "cover"}, dragging=True),
    lambda session: editing.spare(session, editing.in_scope(session)[:1]),
    lambda session: review.settle(session, is_face=False),
    lambda session: session.current and editing.add_face(session, session.current, face(200), (200, 0, 9, 9)),
    lambda session: session.current and session.remove(session.current),
    lambda session: session.set_scope("all"),
    lambda session: navigation.step_picture(session, 1),
    lambda session: navigation.step_face(session, 1),
    editing.another_face,
    lambda session: regions.add(session, Region((5, 5, 20, 20))),
    lambda session: regions.drag(session, (1, 0), (9, 9)),
    regions.remove,
    lambda session: naming.name(session, session.chosen, "Ada"),
    lambda session: naming.merge(session, session.faces[:2]),
    lambda session: naming.split(session, session.chosen),
    lambda session: naming.spare_people(session, session.faces[1:]),
    lambda session: mark(session, session.chosen),
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(STEPS), max_size=12))
def test_any_steps_can_be_undone_and_redone(steps):
    session = session_of([face(), face(60)], [face()], None)
    first = session.to_project()
    for step in steps:
        step(session)
    last = session.to_project()
    while session.history.undo_label:
        session.undo()
    assert session.to_project() == first
    while session.history.redo_label:
        session.redo()
    assert session.to_project() == last


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(STEPS[:-1]), max_size=4))
def test_a_mark_only_stays_on_a_face_that_no_edit_has_touched(steps):
    session = session_of([face(), face(60)], [face()])
    mark(session, session.faces)
    seen = {edit.face: edit.recipe for _, edit in session.faces}
    for step in steps:
        step(session)
    for picture in session.pictures:
        for edit in filter(picture.reviewed, picture.edits):
            assert edit.recipe == seen[edit.face] and not edit.dismissed
            assert not picture.regions or edit.face.box[0] > 50


def test_a_mark_needs_a_result_and_does_not_pass_to_a_face_that_a_later_check_draws():
    session = session_of([face()])
    picture = session.current
    assert not review.mark(session, session.faces) and picture.unreviewed == 1
    mark(session, session.faces)
    assert picture.unreviewed == 0
    picture.note_export([Attempt(1)], [picture.outcome(session.edit)])
    assert picture.unreviewed == 1 and not session.to_project().pictures[0].faces[0].reviewed


def test_a_mark_in_a_picture_that_is_still_to_be_searched_is_cleared_by_an_edit_to_all():
    saved = SavedPicture(
        Path("a.jpg"), Path("a.jpg"), Digest("sum"), (SavedFace(face().box, Recipe(), reviewed=True),)
    )
    session = Session()
    session.reset(Project(Recipe(), (saved,)))
    session.set_scope("all")
    editing.change(session, "age", OLD)
    assert not session.to_project().pictures[0].faces[0].reviewed


def test_a_cover_under_a_spared_face_outlasts_the_project():
    session = session_of([face()])
    editing.toggle(session, "cover")
    editing.toggle(session, "spare")
    session.reset(project := session.to_project())
    session.set_found(session.current, (Found(face(), project.pictures[0].faces[0]),))
    editing.toggle(session, "spare")
    assert session.edit.recipe.action == "cover"


@pytest.mark.parametrize(
    "steps",
    [
        [lambda session: editing.toggle(session, "spare")],
        [lambda session: editing.change(session, "alter", {"action": "alter"})],
        [lambda session: editing.toggle(session, "cover")] * 2,
        [lambda session: naming.split(session, session.chosen)],
    ],
)
def test_a_face_that_is_no_longer_spared_is_hidden(steps):
    session = session_of([face()])
    for_all(session, identity="keep", **OLD)
    editing.toggle(session, "spare")
    for_all(session, identity="replace")
    for step in steps:
        step(session)
    assert not session.current.outcome(session.edit).recognisable and session.edit.recipe.age == OLD["age"]


def test_a_spared_face_that_joins_someone_goes_back_under_its_cover():
    session = session_of([face()], [face()])
    for action in ("cover", "spare"):
        editing.toggle(session, action)
    naming.confirm(session, session.faces[1:], session.faces[0])
    assert session.edit.recipe.action == "cover"


def test_a_guess_never_spares_a_face_that_is_found_later():
    session = session_of([first := face()], None)
    session.groups = {first: 0}
    naming.spare_people(session, session.faces)
    session.set_found(session.pictures[1], (Found(later := face()),))
    session.groups = {first: 0, later: 0}
    session.set_page("people")
    assert [edit.face for _, edit in editing.in_scope(session)] == [first]
    naming.merge(session, session.faces)
    assert [edit.recipe.action for _, edit in session.faces] == ["spare", "alter"]


def for_all(session, **settings):
    session.set_scope("all")
    editing.change(session, "all", settings)
    session.set_scope("face")


def test_an_earlier_edit_to_all_takes_no_cover_off_a_file_that_has_changed():
    session = session_of([face(), face(60)])
    for_all(session, action="alter", cover="blur", identity="keep")
    editing.change(session, "cover", {"action": "cover", "cover": "solid"})
    session.renew(session.current, "changed")
    saved = session.to_project().pictures[0].faces[0]
    session.set_found(session.current, (Found(face(), session.current.saved.faces[0]), Found(face(60))))
    covered, stranger = (edit.recipe for edit in session.current.edits)
    assert {(each.action, each.cover) for each in (saved.recipe, covered)} == {("cover", "solid")}
    assert stranger.identity == "replace"


@pytest.mark.parametrize("searched", [True, False])
def test_undo_neither_exposes_a_picture_that_was_dropped_later_nor_closes_one(searched):
    session = session_of([face()], [face()])
    for_all(session, identity="keep")
    session.remove(again := session.pictures[1])
    editing.change(session, "age", OLD)
    session.add([again, late := Picture(Path("late.jpg"), Path("late.jpg"))])
    if searched:
        session.set_found(late, (Found(face()),))
    session.undo()
    if not searched:
        session.set_found(late, (Found(face()),))
    assert late.edits[0].recipe.identity == "replace" and again in session.pictures


def test_a_missed_face_starts_protected():
    session = session_of([face()])
    for_all(session, identity="keep", **OLD)
    editing.add_face(session, session.current, face(200), (200, 0, 50, 50))
    assert (session.edit.recipe.identity, session.edit.recipe.age) == ("replace", OLD["age"])


def test_an_edit_to_all_holds_for_a_dismissed_face_and_a_closed_picture_that_come_back():
    session = session_of([face(doubtful=True)], [face()])
    review.settle(session, is_face=False)
    session.remove(closed := session.pictures[1])
    for_all(session, action="cover")
    assert session.current.unreviewed == 0
    review.settle(session, is_face=True)
    session.add([closed])
    assert [edit.recipe.action for _, edit in session.faces] == ["cover", "cover"]


def test_an_edit_to_all_holds_for_a_face_whose_box_is_dismissed():
    session = session_of([face()])
    editing.add_face(session, session.current, face(problem="no clear face"), (0, 0, 50, 50))
    for_all(session, action="cover")
    review.settle(session, is_face=False)
    assert [edit.recipe.action for _, edit in session.faces] == ["cover"]


def test_a_box_that_takes_the_place_of_a_cover_has_its_style():
    session = session_of([face()])
    editing.change(session, "cover", {"action": "cover", "cover": "solid", "cover_area": "head"})
    editing.add_face(session, session.current, face(problem="no clear face"), (0, 0, 50, 50))
    assert [(edit.recipe.cover, edit.recipe.cover_area) for _, edit in session.faces] == [("solid", "head")]
