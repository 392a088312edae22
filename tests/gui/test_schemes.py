"""The identity schemes and sparing, in the real window."""

from dataclasses import replace

import filelock
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from guise.core.domain.recipe import IDENTITIES
from guise.core.schemes.registry import registry_path
from guise.gui.dialogs.gallery import Cell, SpareDialog
from guise.gui.flows.opening import SAMPLE
from guise.gui.state import naming, review, wording
from guise.keys import KeyFile
from tests.gui.driver import export_to, pick, press
from tests.gui.test_people_and_review import click_tile


def recipes(user):
    """In `folder`'s order: the first person, the second, the second, the first, the second."""
    return [edit.recipe for _, edit in user.session.faces]


def in_registry(key_file):
    """The seeds of the faces that it knows, in the order of `recipes`."""
    records = sorted(
        (key := KeyFile(key_file)).people().records, key=lambda each: (each.picture, each.number)
    )
    return key.seeds_of(each.person for each in records)


def number(value):
    def answer(dialog):
        dialog.number.setValue(value)
        dialog.accept()

    return answer


def test_every_scheme_is_on_offer():
    assert set(wording.IDENTITIES) == set(IDENTITIES)
    assert "no protection" in wording.IDENTITIES["negate"][0]


def test_pseudonyms_follow_people_and_the_registry_corrects_them(user, folder, tmp_path):
    key = tmp_path / "story.key"
    user.drop(folder)
    user.surveyed()
    user.click(user.window.sidebar.scope.buttons["all"])
    user.choose_scheme("pseudonym", press("Cancel"))
    assert user.window.sidebar.identity.scheme.currentData() == "replace"
    user.choose_scheme("pseudonym", press("Make a new key"), pick(key), press("OK"))
    first, second, *others = (recipe.seed for recipe in recipes(user))
    assert first != second and others == [second, first, second]

    def merge(dialog):
        dialog.people.selectAll()
        dialog.merge.click()
        dialog.accept()

    user.finished()
    user.do(lambda: review.mark(user.session, user.session.faces))
    seen = recipes(user)
    user.command("people", press("Use story.key"), merge)
    assert len({recipe.seed for recipe in recipes(user)}) == 1
    marks = [edit.reviewed for _, edit in user.session.faces]
    assert marks == [old == new for old, new in zip(seen, recipes(user), strict=True)]

    def split(dialog):
        dialog.faces.show_rows(dialog.faces.rows, [0])
        dialog.split.click()
        assert dialog.people.count() == 2 and not dialog.faces.ticked
        dialog.accept()

    user.command("people", press("Use story.key"), split)
    assert len({recipe.seed for recipe in recipes(user)}) == 2

    def forget(dialog):
        dialog.forget.click()
        dialog.accept()

    user.command("people", press("Use story.key"), forget)
    for step, sizes in (("undo", [1, 4]), ("redo", [1]), ("undo", [1, 4]), ("undo", [5])):
        user.command(step)
        assert sorted(map(len, KeyFile(key).people().people.values())) == sizes
    user.command("undo")
    assert recipes(user) == seen and in_registry(key) == [recipe.seed for recipe in seen]
    user.command("people", press("Use story.key"), press("Delete the registry"), press("Delete"))
    user.command("redo", press("OK"))
    assert "left as it is" in user.said[-1]
    assert key.exists() and not registry_path(key).exists()


def test_one_button_ticks_the_likely_faces_and_no_others(qtbot):
    cells = [Cell(None, name, "") for name in "abcd"]
    qtbot.addWidget(dialog := SpareDialog(None, SAMPLE.read_bytes(), cells, ticked=[0], likely=2))
    assert dialog.go.text() == "Spare 1 face"
    dialog.tick.click()
    assert dialog.gallery.ticked == [0, 1] and dialog.go.text() == "Spare 2 faces"


def test_batch_schemes_say_what_they_achieved(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()
    user.choose_scheme("k-same", number(3), press("OK"))
    assert "3" in user.said[-1] and {recipe.identity for recipe in recipes(user)} == {"replace"}
    user.choose_scheme("k-same", number(2), press("OK"))
    assert "k = 2" in user.said[-1] and len({recipe.residual for recipe in recipes(user)}) == 1
    user.click(user.window.sidebar.action.buttons["cover"])
    user.command("export_all", export_to(tmp_path / "out"), press("Done"))
    assert "below k: 1 face" in user.said[-1]
    user.command("undo")
    user.command("close")
    user.command("export_all", export_to(tmp_path / "fewer"), press("Done"))
    assert "below k: 2 faces" in user.said[-1]
    user.command("undo")
    user.choose_scheme("l-diverse", number(2), press("OK"))
    assert "L = " in user.said[-1] and {recipe.identity for recipe in recipes(user)} == {"l-diverse"}
    user.rest()
    assert user.window.preview.error is None


def test_proportions_give_one_pseudonym_one_class(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()
    user.click(user.window.sidebar.scope.buttons["all"])
    user.choose_scheme("pseudonym", press("Make a new key"), pick(tmp_path / "a.key"), press("OK"))

    def sixty_forty(dialog):
        dialog.use["gender"].setChecked(True)
        dialog.shares["gender"]["female"].setValue(60)
        assert not dialog.go.isEnabled() and "110%" in dialog.problem.text()
        dialog.shares["gender"]["male"].setValue(40)
        dialog.go.click()

    user.command("proportions", sixty_forty, press("Use a.key"), press("OK"))
    assert [recipe.gender.classes[0] for recipe in recipes(user)] == [
        "male",
        "female",
        "female",
        "male",
        "female",
    ]
    assert "t = 0.000" in user.said[-1]


def test_a_person_is_spared_only_where_that_is_confirmed(user, folder, tmp_path, heads):
    user.drop(folder)
    user.surveyed()
    user.click_face(user.session.current.edits[0].face)
    everywhere = {"modifier": Qt.KeyboardModifier.ShiftModifier}
    user.key(Qt.Key.Key_S, press("Cancel"), **everywhere)
    assert {recipe.action for recipe in recipes(user)} == {"alter"}
    user.key(Qt.Key.Key_S, press("Spare 2 faces"), **everywhere)
    assert [recipe.action for recipe in recipes(user)] == ["spare", "alter", "alter", "spare", "alter"]
    user.command("undo")

    def all_but_one(dialog):
        gallery = dialog.gallery
        [number] = [n for n, cell in enumerate(gallery.rows) if cell.caption == "b.png"]
        place = gallery.visualRect(gallery.model().index(number, 0)).center()
        QTest.mouseClick(gallery.viewport(), Qt.MouseButton.LeftButton, pos=place)
        dialog.go.click()

    Image.fromarray(heads[1]).save(tmp_path / "speaker.jpg")
    user.command("spare_photo", pick(tmp_path / "speaker.jpg"), all_but_one)
    assert [recipe.action for recipe in recipes(user)] == ["alter", "spare", "alter", "alter", "spare"]


def test_a_covered_child_is_left_out_of_a_scheme(user, folder):
    user.drop(folder)
    user.surveyed()
    picture, edit = user.session.faces[0]
    picture.facts = {**picture.facts, edit.face: replace(picture.facts[edit.face], child=True)}
    user.choose_scheme("l-diverse", number(2), press("OK"))
    assert [each.identity for each in recipes(user)] == ["replace", *["l-diverse"] * 4]


def test_someone_spared_from_a_photo_does_not_become_another_spared_person(user, folder, tmp_path, heads):
    user.drop(folder)
    user.surveyed()
    session = user.session
    user.do(lambda: naming.name(session, [session.faces[n] for n in (1, 2, 4)], "Ada"))
    user.do(lambda: naming.spare_people(session, [session.faces[n] for n in (1, 2, 4)]))
    Image.fromarray(heads[0]).save(tmp_path / "speaker.jpg")
    user.command("spare_photo", pick(tmp_path / "speaker.jpg"), lambda dialog: dialog.go.click())
    assert {recipe.action for recipe in recipes(user)} == {"spare"}
    assert [session.name_of(edit) for _, edit in session.faces] == ["", "Ada", "Ada", "", "Ada"]


def test_a_guess_can_be_spared_while_its_pictures_are_read_again(user, folder):
    user.drop(folder)
    user.surveyed()
    user.key(Qt.Key.Key_W)
    user.wait(lambda: len(user.session.people) == 2)

    def change_model_and_spare():
        user.window.tools.model_loaded.emit()
        user.window.commands.spare.trigger()

    user.do(change_model_and_spare, lambda dialog: dialog.go.click())
    assert "spare" in {recipe.action for recipe in recipes(user)}


def test_people_who_were_merged_count_once_towards_k(user, folder):
    user.drop(folder)
    user.surveyed()
    user.do(lambda: naming.merge(user.session, user.session.faces[:2]))
    user.choose_scheme("k-same", number(2), press("OK"))
    assert "Achieved" not in user.said[-1] and {recipe.identity for recipe in recipes(user)} == {"replace"}


def test_a_face_that_was_merged_with_someone_takes_their_pseudonym(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()
    user.choose_scheme("pseudonym", press("Make a new key"), pick(tmp_path / "a.key"), press("OK"))
    first, faces = recipes(user)[0].seed, user.session.faces
    user.do(lambda: naming.merge(user.session, [faces[0], faces[-1]]))
    user.do(lambda: user.session.show(faces[-1][0]))
    user.choose_scheme("pseudonym", press("Use a.key"), press("OK"))
    assert [recipe.seed == first for recipe in recipes(user)] == [True, False, False, False, True]
    assert in_registry(tmp_path / "a.key") == [first, first]
    user.command("undo")
    own, other = in_registry(tmp_path / "a.key")
    assert own == first != other


def test_someone_else_gets_a_pseudonym_of_their_own_and_keeps_it(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()
    user.click(user.window.sidebar.scope.buttons["all"])
    user.choose_scheme("pseudonym", press("Make a new key"), pick(tmp_path / "a.key"), press("OK"))
    before, view = [recipe.seed for recipe in recipes(user)], user.window.people_view
    user.key(Qt.Key.Key_W)
    user.wait(lambda: len(view.list.rows) == 2)
    click_tile(user, view.list, 0)
    click_tile(user, view.faces, 2)
    user.click(view.split, press("Use a.key"))
    after = [recipe.seed for recipe in recipes(user)]
    assert after[:4] == before[:4] and after[4] not in before
    for step, seeds in (("undo", before), ("redo", after)):
        user.command(step)
        assert [recipe.seed for recipe in recipes(user)] == seeds == in_registry(tmp_path / "a.key")
    user.do(lambda: user.session.set_page("pictures"))
    user.click(user.window.sidebar.scope.buttons["all"])
    user.choose_scheme("pseudonym", press("Use a.key"), press("OK"))
    assert [recipe.seed for recipe in recipes(user)] == after


@pytest.mark.parametrize("meanwhile", ["added", "corrected"])
def test_another_run_can_use_the_registry_while_it_is_on_show(user, pair, tmp_path, meanwhile):
    key = KeyFile.make(tmp_path / "a.key")
    user.drop(pair)
    user.surveyed()
    user.click(user.window.sidebar.scope.buttons["all"])
    user.choose_scheme("pseudonym", press("Choose a key"), pick(key.path), press("OK"))

    def merge(dialog):
        dialog.people.selectAll()
        dialog.merge.click()
        with filelock.FileLock(tmp_path / ".a.key.people.lock", timeout=0):
            pass
        with key.correcting_people() as registry:
            if meanwhile == "added":
                registry.records.append(replace(first := registry.records[0], serial=9, person="ann"))
                registry.records[-1].template = -first.template
            else:
                registry.rename(registry.records[0].person, "ann")
        dialog.accept()

    user.command("people", press("Use a.key"), merge, *[press("OK")] * (meanwhile == "corrected"))
    assert "ann" in key.people().people and len(key.people().people) == 2
