"""Keeping the work: projects, the question before losing it, and what survives an error."""

import shutil
import sys
import threading
from pathlib import Path

import pytest
from PIL import ExifTags, Image
from PySide6.QtCore import Qt, QTimer

import guise
from guise import Recipe, Region
from guise.core.export.digest import Digest
from guise.core.export.project import Project, SavedFace, SavedPicture
from guise.core.export.project_file import save_project
from guise.core.media.photo.photo import read_photo
from guise.core.model_files import shipped
from guise.gui.crash import CrashReporter
from guise.gui.images import to_qimage
from guise.gui.state.video import VideoSession
from tests import clips, stills
from tests.gui.driver import PATIENCE, export_to, pick, press


def edit_two_faces(user, pair):
    user.drop(pair)
    user.rest()
    user.slide(user.window.sidebar.attributes["age"].slider, 1.0)
    user.key(Qt.Key.Key_BracketRight)
    user.key(Qt.Key.Key_S)
    count = len(user.session.current.edits)
    user.key(Qt.Key.Key_B)
    user.draw_box((10, 200, 40, 40))
    user.wait(lambda: len(user.session.current.edits) > count)
    user.rest()
    return user.after()


def test_a_project_reopens_to_the_same_pixels_from_the_recent_files(user, new_user, pair, tmp_path):
    shown = edit_two_faces(user, pair)
    user.do(user.window.close, press("Cancel"))
    assert user.window.isVisible()
    user.do(user.window.close, press("Save project"), pick(tmp_path / "day"))
    assert not user.window.isVisible() and (tmp_path / "day.guise").stat().st_size < 5000

    user = new_user()
    recent = user.window.commands.recent
    recent.aboutToShow.emit()
    user.do(recent.actions()[0].trigger)
    user.rest()
    assert (user.after() == shown).all() and not user.window.isWindowModified()


def test_the_library_exports_a_project_as_the_window_does(new_user, pair, tmp_path):
    edit_two_faces(user := new_user(), pair)
    user.key(Qt.Key.Key_E)
    user.draw_box((200, 190, 60, 40))
    user.command("export", export_to(tmp_path / "window.png"))
    user.command("save", pick(tmp_path / "day.guise"))
    (entry,) = guise.alter_files(tmp_path / "day.guise", tmp_path / "library.png").files
    assert sorted(face.action for face in entry.faces) == ["altered", "covered", "spared"]
    assert entry.output.read_bytes() == (tmp_path / "window.png").read_bytes()


@pytest.fixture
def own_model(tmp_path):
    return Path(shutil.copy(shipped("face-model.safetensors"), tmp_path / "mine.safetensors"))


def reviewed_project(photo, model=None):
    face = SavedFace((10, 200, 40, 40), Recipe(), drawn=True, reviewed=True)
    picture = SavedPicture(photo, Path(photo.name), Digest.of(read_photo(photo), photo), (face,))
    save_project(Project(Recipe(), (picture,), model), path := photo.with_suffix(".guise"))
    return path


def test_a_project_with_its_own_model_loses_nothing_to_the_one_that_loads_at_the_start(
    new_user, photo, own_model, monkeypatch
):
    opened = threading.Event()
    monkeypatch.setattr("guise.stage.warm_up", lambda: opened.wait(PATIENCE))
    (user := new_user()).drop(reviewed_project(photo, own_model))
    opened.set()
    user.rest()
    assert [edit.reviewed for edit in user.session.current.edits if edit.drawn] == [True]
    assert user.session.model_path == own_model and not user.session.modified


def test_a_project_is_not_carried_over_to_another_model_unasked(user, photo, own_model, tmp_path):
    user.drop(reviewed_project(photo))
    user.rest()
    user.command("load_model", pick(own_model), press("Cancel"))
    (video := VideoSession()).reset(tmp_path / "a.mp4", Recipe())
    video.model_path = own_model
    save_project(video.to_project(), tmp_path / "film.guise")
    user.drop(tmp_path / "film.guise", answers=[press("Cancel")])
    user.rest()
    assert user.session.model_path is None and not user.session.modified


def test_a_project_is_suggested_among_its_own_pictures(user, pair, folder, tmp_path):
    user.drop(pair)
    user.command("save", press("Save"))
    user.command("close_all")
    user.drop(folder)
    user.command("save", press("Save"))
    assert {*tmp_path.rglob("*.guise")} >= {tmp_path / "pair.guise", folder / "march.guise"}


def test_a_damaged_project_is_named_and_left_as_it_is_and_the_open_work_stays(user, pair, tmp_path):
    path = tmp_path / "day.guise"
    user.drop(pair)
    user.rest()
    user.command("save", pick(path))
    path.write_bytes(damaged := path.read_bytes()[:-200])
    user.key(Qt.Key.Key_S)
    user.drop(path, answers=[press("OK")])
    assert "day.guise: a damaged project" in user.said[-1] and user.session.edit.recipe.action == "spare"
    user.command("save", press("Cancel"))
    assert path.read_bytes() == damaged


def test_a_spared_face_is_not_spared_in_another_picture_of_that_name(user, pair, folder, tmp_path):
    edit_two_faces(user, pair)
    user.command("save", pick(tmp_path / "day.guise"))
    user.command("close_all")
    shutil.copy(folder / "b.png", pair)
    user.drop(tmp_path / "day.guise")
    user.rest()
    assert [edit.recipe.action for edit in user.session.current.edits if not edit.drawn] == ["alter", "alter"]
    assert "has changed" in user.window.editor.bar.verdict.text()


@pytest.mark.parametrize("reopened", [True, False])
def test_what_was_hidden_stays_hidden_when_another_program_retouches_the_file(user, pair, tmp_path, reopened):
    user.drop(pair)
    user.rest()
    user.key(Qt.Key.Key_H)
    user.key(Qt.Key.Key_B)
    user.draw_box((10, 200, 40, 40))
    user.wait(lambda: len(user.session.current.edits) == 3)
    user.key(Qt.Key.Key_M)
    user.draw_box((200, 190, 60, 40))
    user.rest()
    covered = [
        pytest.approx(e.face.box, abs=1) for e in user.session.current.edits if e.recipe.action == "cover"
    ]
    regions = user.session.current.regions
    user.command("save", pick(tmp_path / "day.guise"))
    (retouched := Image.open(pair)).putpixel((0, 0), (1, 2, 3))
    retouched.save(pair)
    if reopened:
        user.drop(tmp_path / "day.guise")
    else:
        user.command("export", export_to(tmp_path / "out.png"), press("OK"))
    user.rest()
    edits = user.session.current.edits
    assert [edit.face.box for edit in edits if edit.recipe.action == "cover" and not edit.drawn] == covered
    assert (len(covered), len(regions), len(edits), user.session.current.regions) == (1, 1, 3, regions)
    user.command("export", press("Cancel"))
    assert "1 file changed after editing" in user.said[-1]


def rate(path):
    """As a photo manager does."""
    stills.with_chunks(path, {b"tEXt": b"Rating\x005"})


@pytest.mark.parametrize("way", ["left open", "opened again", "project", "autosave", "library"])
def test_every_choice_stays_when_only_the_files_tags_change(user, new_user, pair, tmp_path, way):
    shown, project, out = edit_two_faces(user, pair), tmp_path / "day.guise", tmp_path / "out.png"
    chosen = [edit.recipe for edit in user.session.current.edits]
    assert user.window.autosave.save()
    shutil.copy(user.window.autosave.path, user.window.autosave.path.with_stem("unsaved-0"))
    user.command("save", pick(project))
    rate(pair)
    if way == "opened again":
        user.drop(pair)
    elif way == "project":
        user.drop(project)
    elif way == "autosave":
        user = new_user()
        user.click(user.window.recovery.take)
    user.rest()
    if way == "library":
        guise.alter_files(project, out)
    else:
        user.command("export", export_to(out))
    assert (stills.as_viewed(out) == shown).all()
    assert [edit.recipe for edit in user.session.current.edits] == chosen and not user.session.current.note
    assert chosen[0].age and chosen[1].action == "spare"


def test_a_picture_out_of_sight_keeps_its_edits_through_new_tags(user, folder):
    user.drop(folder)
    user.surveyed()
    user.key(Qt.Key.Key_S)
    first, _, last = user.session.pictures
    user.do(lambda: user.session.show(last))
    rate(first.path)
    first.checks, first.result = {}, None  # as after an edit to all
    user.do(user.session.changed.emit)
    user.finished()
    assert user.session.pictures[0] is first and first.finished


def test_a_copyright_notice_that_was_added_since_is_exported_again(user, photo, tmp_path):
    user.drop(photo)
    user.rest()
    user.command("export", export_to(out := tmp_path / "out.png", "keep_credits"))
    (exif := Image.Exif())[ExifTags.Base.Copyright] = "Agency"
    Image.open(photo).save(photo, exif=exif)
    user.command("export", export_to(out, "keep_credits"), press("Replace"))
    assert b"Agency" in out.read_bytes()


def test_boxes_that_a_crop_has_left_outside_are_dropped():
    inside, outside = Region((0, 0, 9, 9)), Region((200, 0, 9, 9))
    faces = tuple(SavedFace(each.box, Recipe(action="cover")) for each in (inside, outside))
    saved = SavedPicture(Path("a"), Path("a"), Digest("old"), faces, (inside, outside))
    now = saved.on(Digest("new"), (100, 100))
    assert ([face.box for face in now.faces], now.regions) == ([inside.box], (inside,))


def test_an_unexpected_error_is_shown_and_logged_and_the_work_survives(
    user, new_user, pair, tmp_path, monkeypatch
):
    shown, log = edit_two_faces(user, pair), tmp_path / "guise.log"
    for hook in ("sys.excepthook", "threading.excepthook"):
        monkeypatch.setattr(hook, sys.excepthook)  # so that they are put back
    CrashReporter(log, user.window.keep_work, user.window).install()
    secret = "0.123, 0.456"

    def fault():
        raise ValueError(secret)

    user.do(lambda: QTimer.singleShot(0, fault), press("OK"))
    assert "still open" in user.said[-1] and str(log) in user.said[-1]
    assert "ValueError" in log.read_text() and "fault" in log.read_text() and secret not in log.read_text()
    assert (user.after() == shown).all()

    # A copy under another name has no lock, like the file of a window whose process has gone.
    shutil.copy(user.window.autosave.path, user.window.autosave.path.with_stem("unsaved-0"))
    user = new_user()
    user.drop(pair)  # as when Guise is started with a file
    assert user.window.recovery.isVisible()
    user.click(user.window.recovery.take)
    user.rest()
    assert (user.after() == shown).all() and user.window.isWindowModified()
    assert not (user.window.commands.recover.isVisible() or user.window.recovery.isVisible())


def test_unsaved_work_on_a_video_is_recovered(user, new_user, portrait, tmp_path):
    clip = clips.save(tmp_path / "a.mp4", [clips.stage(clips.backdrop(), (clips.head(portrait), 70, 40))] * 2)
    video = user.window.video
    user.drop(clip)
    user.wait(lambda: video.session.video)
    video.session.commit("strict mode", strict=True)
    assert user.window.commands.undo.text() == "&Undo strict mode" and video.autosave.save()
    shutil.copy(video.autosave.path, left := video.autosave.path.with_stem("unsaved-0"))
    user = new_user()
    user.click(user.window.recovery.take)
    session = user.window.video.session
    assert session.source == clip and session.state.strict and session.work_at_risk
    assert not left.exists() and user.window.video.autosave.path.exists()


def test_no_recovery_is_promised_for_a_pasted_picture(user, heads):
    user.do(lambda: user.window.opener.open_image(to_qimage(heads[0].copy())))
    user.rest()
    user.key(Qt.Key.Key_H)
    assert not user.window.keep_work() and not user.window.autosave.path.exists()


def test_an_export_does_not_stand_in_for_saving_a_project(user, pair, tmp_path):
    user.drop(pair)
    user.rest()
    user.command("spare")
    user.command("save", pick(tmp_path / "day.guise"))
    user.command("cover")
    user.command("export", export_to(tmp_path / "out.png"))
    assert user.window.isWindowModified()
    user.command("close_all", press("Save project"))
    assert "not been saved in day.guise" in user.said[-1]
    user.drop(tmp_path / "day.guise")
    user.rest()
    assert sorted(edit.recipe.action for _, edit in user.session.faces) == ["alter", "cover"]


def test_a_picture_without_a_face_does_not_make_exported_work_unsaved(user, folder, tmp_path):
    Image.new("RGB", (64, 64), "grey").save(folder / "wall.png")
    user.drop(folder)
    user.surveyed()
    user.command("cover")
    user.command("export_all", export_to(tmp_path / "out"), press("Done"))
    assert not user.window.isWindowModified()


def test_discarded_work_leaves_no_copy(user, pair):
    user.drop(pair)
    user.rest()
    user.command("cover")
    autosave = user.window.autosave
    autosave._timer.start(0)
    user.wait(autosave.path.exists)
    user.command("close_all", press("Discard"))
    user.wait(lambda: not autosave._timer.isActive())
    assert not autosave.path.exists()
