"""The real window, from a drop to the saved files."""

import shutil
import socket

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt

from guise.core.export import single as export
from guise.core.model_files import shipped
from guise.core.protect.pipeline import render
from guise.core.tables import read_table
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.state import naming
from guise.gui.state.wording import picture_status
from tests.gui.driver import export_to, pick, press


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def listing(rows):
    """An answer to the summary, which puts its rows in `rows`."""

    def answer(dialog):
        items = map(dialog.list.topLevelItem, range(dialog.list.topLevelItemCount()))
        rows.update({item.text(0).replace("\\", "/"): item.text(1) for item in items})
        dialog.accept()

    return answer


def test_from_drop_to_file_the_export_is_what_the_preview_showed(new_user, photo, tmp_path, monkeypatch):
    def refuse(*_):
        raise AssertionError("the window reached for the network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    user, original = new_user(), photo.read_bytes()  # with the real check, whatever it decides
    user.drop(photo)
    user.rest()
    user.slide(user.window.sidebar.attributes["gender"].slider, 0.9)
    user.rest()
    assert user.window.isWindowModified()
    user.click(user.window.toolbar.export, export_to(tmp_path / "out.png"))

    stage, (faces, recipes, attempts) = (
        user.window.loader.stage,
        zip(*user.window.preview.shown.faces, strict=True),
    )
    assert recipes[0].gender.classes == ("male",)
    assert (
        pixels(tmp_path / "out.png") == render(stage.pixels, stage.analyses(faces), recipes, attempts)
    ).all()
    assert np.abs(pixels(tmp_path / "out.png") - pixels(photo).astype(int)).mean() > 0.5
    assert photo.read_bytes() == original
    assert "recognisable" not in user.said[0] and not user.window.isWindowModified()


def test_the_original_is_refused_as_an_output_and_another_file_is_asked_about(user, photo, tmp_path):
    original, taken = photo.read_bytes(), tmp_path / "taken.jpg"
    taken.write_bytes(b"someone's work")
    user.drop(photo)
    user.rest()
    user.command("export", export_to(photo), press("OK"))
    assert "never replaced" in user.said[-1] and photo.read_bytes() == original
    user.command("export", export_to(taken), press("Cancel"))
    assert taken.read_bytes() == b"someone's work"
    user.command("export", export_to(taken / "inside.jpg"), press("OK"))
    assert "cannot be written" in user.said[-1]
    user.command("export", export_to(taken), press("Replace"))
    assert Image.open(taken).format == "JPEG"


def test_all_are_exported_past_bad_files_and_the_summary_lists_what_needs_a_look(user, folder, tmp_path):
    (folder / "broken.jpg").write_bytes(b"not a picture")
    (folder / "notes.txt").write_text("ignored")
    Image.new("RGB", (64, 64), "grey").save(folder / "wall.png")
    user.drop(folder)
    user.surveyed()
    user.key(Qt.Key.Key_S)
    rows = {}
    user.click(user.window.toolbar.export, export_to(tmp_path / "out"), listing(rows))
    assert files(tmp_path / "out") == ["a.png", "b.png", "later/c.png"]
    assert list(rows) == ["broken.jpg", "wall.png", "a.png"]
    assert "no face found" in rows["wall.png"] and "1 face spared" in rows["a.png"]
    states = [picture_status(picture).word for picture in user.session.pictures]
    assert states == ["1 spared", "2 hidden", "Failed", "1 hidden", "No face"]
    assert [picture.exported for picture in user.session.pictures] == [True, True, False, True, False]


def test_names_are_neutral_unless_told_otherwise(user, folder, tmp_path):
    user.drop(folder)
    user.surveyed()

    def answer(dialog):
        dialog.format.setCurrentText("WebP")
        dialog.place.setText(str(tmp_path / "out"))
        dialog.go.click()

    user.command("export_all", answer, press("Done"))
    assert files(tmp_path / "out") == ["0001.webp", "0002.webp", "0003.webp"]
    assert len(list(read_table(tmp_path / "out.names.csv", ("new_name", "original")))) == 3


def test_the_project_keeps_the_export_choices_and_a_new_job_starts_without_them(
    user, folder, photo, tmp_path
):
    out, offered = tmp_path / "for the desk" / "out", []

    def fill(dialog):
        for name, text in (
            ("label", "Faces altered"),
            ("caption", "<b>March</b> & rally"),
            ("credit", "Desk"),
        ):
            dialog.texts[name].setText(text)
        export_to(folder)(dialog)

    def look(dialog):
        offered.append(dialog.choice)
        dialog.reject()

    user.drop(folder)
    user.surveyed()
    user.command("export_all", fill, press("OK"))
    assert "never replaced" in user.said[-1]
    user.command("export_all", export_to(out), press("Done"))
    xmp = Image.open(out / "a.png").info["xmp"].decode()
    assert "DigitalSourceType" in xmp and "&lt;b&gt;March&lt;/b&gt; &amp; rally" in xmp and "Desk" in xmp
    assert (pixels(out / "a.png")[-12:] != pixels(folder / "a.png")[-12:]).any()
    user.command("save", pick(tmp_path / "day.guise"))
    user.command("close_all")
    user.drop(photo, folder / "a.png")
    user.command("export_all", look)
    user.command("export", look)
    user.drop(tmp_path / "day.guise")
    user.command("export_all", look)
    fresh, single, kept = offered
    assert not fresh.place.is_relative_to(out.parent) and fresh.rename and not fresh.caption
    assert single.place == tmp_path / "picture-1.png"
    assert (kept.place, kept.rename, kept.caption) == (out, False, "<b>March</b> & rally")


def test_the_review_sheet_and_the_summary_lie_beside_the_folder_and_only_one_has_names(
    user, folder, tmp_path
):
    user.drop(folder)
    user.surveyed()
    naming.name(user.session, user.session.chosen, "<i>Ada</i>")
    user.command("export_all", export_to(tmp_path / "out"), press("Done"))
    user.command("export_all", export_to(tmp_path / "out", "review", "summary"), press("Done"))
    review, summary = ((tmp_path / f"out.{page}.html").read_text("utf-8") for page in ("review", "summary"))
    assert (
        "&lt;i&gt;Ada" in review and review.count('alt="before"') == 5 and "out.review.html" in user.said[-1]
    )
    assert "Ada" not in summary and "a.png" not in summary and len(files(tmp_path / "out")) == 3


def test_a_cancelled_export_goes_on_with_what_is_left(user, photo, tmp_path, monkeypatch):
    many, out, written = tmp_path / "many", tmp_path / "out", []
    many.mkdir()
    for number in range(6):
        shutil.copy(photo, many / f"{number}.png")
    user.drop(many)
    user.surveyed()
    write, dialogs = export.write_photo, []
    work = ProgressDialog.work
    monkeypatch.setattr(
        ProgressDialog, "work", lambda self, *a, **k: dialogs.append(self) or work(self, *a, **k)
    )
    monkeypatch.setattr("guise.core.export.workers.usable_cores", lambda: 1)
    monkeypatch.setattr("guise.core.export.workers._BACKLOG", 1)

    def write_and_cancel(photo, path, **options):
        write(photo, path, **options)
        written.append(path.name)
        if len(written) == 2:
            dialogs[-1].cancel.set()

    monkeypatch.setattr(export, "write_photo", write_and_cancel)
    user.command("export_all", export_to(out), press("Done"))
    assert "Stopped with 4 pictures to go" in user.said[-1] and len(files(out)) == 2
    user.command("export_all", press("Export"), press("Done"))
    assert "Wrote 6 of 6" in user.said[-1] and sorted(written) == files(many)


def test_files_that_are_kept_count_only_if_they_are_this_pictures_result(user, folder, tmp_path):
    out, rows = tmp_path / "out", {}
    user.drop(folder)
    user.surveyed()
    user.command("export_all", export_to(out), press("Done"))
    user.command("close_all")
    shutil.copy(folder / "b.png", out)
    before = {name: (out / name).read_bytes() for name in files(out)}
    user.drop(folder)
    user.surveyed()
    user.click(user.window.sidebar.action.buttons["cover"])
    user.command("export_all", export_to(out), press("Keep them"), listing(rows))
    assert {name: (out / name).read_bytes() for name in files(out)} == before
    assert "Wrote 1 of 3 files (1 earlier); 2 failed" in user.said[-1]
    assert "other settings" in rows["a.png"] and "not known as a result" in rows["b.png"]
    assert [picture.exported for picture in user.session.pictures] == [False, False, True]


def test_a_file_that_changed_is_not_exported_with_its_old_boxes(user, photo, pair, tmp_path):
    user.drop(photo)
    user.rest()
    shutil.copy(pair, photo)
    user.command("export", export_to(tmp_path / "out.png"), press("OK"))
    assert "has changed" in user.said[-1] and not (tmp_path / "out.png").exists()
    user.rest()
    assert len(user.session.current.faces) == 2


def test_a_folder_that_holds_the_key_is_refused(user, folder, tmp_path):
    (out := tmp_path / "out").mkdir()
    user.drop(folder)
    user.surveyed()
    user.command(
        "export_all", export_to(out, "reversible"), press("Make a new"), pick(out / "a.key"), press("OK")
    )
    assert "a.key" in user.said[-1] and files(out) == ["a.key"]


def test_a_reversible_export_is_restored_with_its_key_only(user, photo, tmp_path):
    out, back, key = tmp_path / "out.png", tmp_path / "back.png", tmp_path / "desk.key"
    user.drop(photo)
    user.rest()
    user.command("export", export_to(out, "reversible"), press("Make a new key"), pick(key))
    assert (pixels(out) != pixels(photo)).any()
    user.command("restore", pick(out), press("Use desk.key"), pick(back))
    assert (pixels(back) == pixels(photo)).all()
    user.command("restore", pick(out), press("Make a new key"), pick(tmp_path / "other.key"), press("OK"))
    assert "another key" in user.said[-1]


def test_the_users_face_model_is_kept_out_of_the_folder_to_hand_on(user, folder, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "mine.safetensors").write_bytes(shipped("face-model.safetensors").read_bytes())
    user.command("load_model", pick(out / "mine.safetensors"))
    user.wait(lambda: user.session.model_path)
    user.drop(folder)
    user.command("export_all", export_to(out), press("OK"))
    assert "is private" in user.said[-1] and files(out) == ["mine.safetensors"]


def test_the_originals_format_is_offered_under_a_suffix_that_can_be_written(user, photo):
    def there_and_back(dialog):
        for index in (1, 0):
            dialog.format.setCurrentIndex(index)
            dialog.format.activated.emit(index)
        dialog.go.click()

    user.drop(photo.rename(photo.with_name("interview.smith")))
    user.command("export", there_and_back)
    assert photo.with_name("picture-1.png").exists()
