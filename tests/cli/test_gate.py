"""No run loses a file, or leaves a private one among those to hand on."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw

from guise import template_files
from guise.core.export import ledger
from guise.core.export import single as export
from guise.core.schemes import recovery
from guise.core.schemes.keys import load_key
from tests import clips, stills
from tests.cli.test_alter import files, folder_of, pixels, report

pytestmark = pytest.mark.usefixtures("quick")
links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
KEYED = "--reversible --key-file k.key"


def contents():
    return {name: Path(name).read_bytes() for name in files()}


def refused(guise, line, words):
    before = contents()
    status, _, err = guise(line)
    assert status in (1, 2) and words in err, err
    assert contents() == before


@pytest.mark.parametrize("more", ["", "--overwrite", "--resume"])
def test_a_report_only_replaces_a_report(guise, more):
    guise("key new k.key")
    guise(f"alter a.png -o old.png {KEYED} --report r.json")
    load_key(Path("k.key")).seal(Path("k.key.people"), "registry", b"{}")
    Path("notes.json").write_text('{"version": 1, "files": []}')
    for name in ("b.jpg", "k.key", "k.key.people", "old.png.recovery", "notes.json"):
        refused(guise, f"alter a.png -o new.png --report {name} {more}", "choose another name")
    assert guise(f"alter a.png -o new.png --report r.json {more}")[0] == 0
    assert report()["files"][0]["output"] == "new.png"


def test_an_export_never_replaces_a_key_or_a_recovery_file(guise):
    guise("key new k.jpg")
    guise("alter a.png -o out.png --reversible --key-file k.jpg")
    shutil.copy("out.png.recovery", "kept.png")
    refused(guise, "alter a.png -o k.jpg --overwrite", "is a key")
    refused(guise, "alter a.png -o kept.png --overwrite", "is a recovery file")
    refused(guise, "restore out.png -o kept.png --key-file k.jpg --overwrite", "is a recovery file")


@pytest.mark.parametrize(
    "options",
    [
        "-o pub/ --rename --report pub/r.json",
        "-o pub/ --report pub/../pub/deep/r.json",
        "-o pub/a.png --report pub/r.json",
        "-o new/a.png --review new/r.html",
        "-o pub/ --review pub/r.html",
        "-o pub/a.png --reversible --key-file pub/k.key",
        "-o pub/a.png --identity pseudonym --key-file k.key --people pub/people.csv",
        pytest.param("-o pub/ --reversible --key-file link.key", marks=links),
    ],
)
def test_a_private_file_among_those_to_hand_on_is_refused(guise, options):
    guise("key new pub/k.key")
    guise("key new k.key")
    Path("pub/people.csv").write_text("file,person\na.png,Eileen\n")
    if "link" in options:
        Path("link.key").symlink_to("pub/k.key")
    refused(guise, f"alter a.png {options}", "is private")


def test_a_private_file_that_is_saved_among_exports_later_is_named(guise):
    assert "among the exports" not in guise("key new keys/k.key")[1]
    guise("alter a.png -o pub/ --reversible --key-file keys/k.key")
    assert "among the exports" in guise("restore pub/a.png -o pub/back/ --key-file keys/k.key")[1]
    assert "among the exports" in guise("key new pub/k.key")[1]


@links
def test_a_report_is_written_through_a_link(guise):
    guise("alter a.png -o old.png --report r.json")
    Path("latest.json").symlink_to("r.json")
    guise("alter a.png -o new.png --report latest.json")
    assert report()["files"][0]["output"] == "new.png"


@pytest.mark.parametrize("more", ["", "--overwrite", KEYED, f"{KEYED} --overwrite", "--resume"])
def test_a_recovery_file_outlives_the_move_of_its_export(guise, more):
    guise("key new k.key")
    guise(f"alter a.png -o out.png {KEYED}")
    Path("out.png").rename("sent.png")
    refused(guise, f"alter b.jpg -o out.png {more}", "belongs to another export")


def test_overwriting_with_another_picture_keeps_the_recovery_file_for_copies_of_the_first(guise):
    guise("key new k.key")
    guise(f"alter a.png -o out.png {KEYED}")
    shutil.copy("out.png", "sent.png")
    assert "was kept" in guise("alter b.jpg -o out.png --overwrite")[1]
    assert guise("restore sent.png -o back.png --key-file k.key --recovery-file out.png.recovery")[0] == 0


def test_one_twin_exported_alone_leaves_the_others_export(guise):
    guise("key new k.key")
    Path("in").mkdir()
    shutil.copy("b.jpg", "in/IMG_1.jpg")
    stills.raw(Path("in/IMG_1.DNG"), pixels("a.png"))
    assert guise(f"alter in -o out/ {KEYED}")[0] == 0
    before = {path: path.read_bytes() for path in Path("out").glob("IMG_1.*")}
    assert guise("alter in/IMG_1.DNG -o out/ --overwrite")[0] == 0
    assert len(before) == 2 and before == {path: path.read_bytes() for path in before}
    assert [path.name for path in Path("out").glob("IMG_1-2*")] == ["IMG_1-2.jpg"]


@pytest.mark.parametrize("inputs", ["in", "in/x.png"])
def test_a_twin_keeps_its_name_when_the_other_goes(guise, inputs):
    folder_of(("a.png", "x.png"), ("b.jpg", "x.jpg"))
    guise("alter in -o out/ --format jpg")
    before = Path("out/x.jpg").read_bytes()
    Path("in/x.jpg").unlink()
    assert guise(f"alter {inputs} -o out/ --format jpg --overwrite")[0] == 0
    assert files("out") == ["x-2.jpg", "x.jpg"] and Path("out/x.jpg").read_bytes() == before


@pytest.mark.parametrize("inputs", ["in", "in/x.jpg"])
def test_and_when_one_comes(guise, inputs):
    folder_of(("a.png", "x.png"))
    guise("alter in -o out/ --format jpg")
    folder_of(("b.jpg", "x.jpg"))
    assert guise(f"alter {inputs} -o out/ --format jpg --overwrite")[0] == 0
    assert [pixels(f"out/{name}").shape for name in ("x.jpg", "x-2.jpg")] == [
        pixels(name).shape for name in ("a.png", "b.jpg")
    ]


def test_or_when_a_file_comes_that_has_its_number(guise):
    folder_of(("a.png", "x.png"), ("b.jpg", "x.jpg"))
    guise("alter in -o out/ --format jpg")
    folder_of(("b.jpg", "x-2.jpg"))
    assert guise("alter in/x-2.jpg -o out/ --overwrite --format jpg")[0] == 0
    assert files("out") == ["x-2-2.jpg", "x-2.jpg", "x.jpg"]


def test_an_output_folder_that_cannot_be_listed_is_named(guise):
    refused(guise, f"alter a.png -o {'x' * 300}/", "cannot be used as an output folder")


def test_twins_that_are_copies_keep_their_names(guise):
    folder_of(("a.png", "x.png"), ("a.png", "x.tif"), ("a.png", "x-2.png"))
    for _ in range(2):
        assert guise("alter in -o out/ --format png --overwrite --report r.json")[0] == 0
        names = {Path(each["input"]).name: Path(each["output"]).name for each in report()["files"]}
        assert names == {"x.png": "x.png", "x-2.png": "x-2.png", "x.tif": "x-3.png"}


@pytest.mark.parametrize("step", ["writing", "moving"])
def test_an_export_stays_until_both_new_files_are_whole(guise, monkeypatch, step):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def move(part, place, real=Path.replace):
        return full() if place == Path("out.png.recovery") else real(part, place)

    guise("key new k.key")
    guise(f"alter a.png -o out.png {KEYED}")
    monkeypatch.setattr(
        *((recovery, "write_recovery", full) if step == "writing" else (Path, "replace", move))
    )
    refused(guise, f"alter b.jpg -o out.png {KEYED} --overwrite", "No space")


def test_an_original_in_the_output_folder_is_never_replaced(guise):
    folder_of(("a.png", "a.png"), ("empty.png", "best/a.png"))
    refused(guise, "alter in -o in/best --overwrite", "an original is never replaced")
    Path("in/best/a.png").unlink()
    assert [guise("alter in -o in/best --overwrite")[0] for _ in range(2)] == [0, 0]


def test_an_original_elsewhere_is_known_by_its_tags_or_as_an_earlier_input(guise):
    def filmed(container, _):
        container.metadata["creation_time"] = "2024-05-01T10:00:00Z"

    (exif := Image.Exif())[ExifTags.Base.Make] = "A camera"
    Path("card").mkdir()
    Image.open("empty.png").save("card/b.jpg", exif=exif)
    Image.open("a.png").rotate(2).save("card/a.png")
    clips.save(Path("card/c.mp4"), [pixels("a.png")] * 2, prepare=filmed)
    clips.save(Path("c.mp4"), [pixels("a.png")] * 2)
    guise("alter card/a.png -o once.png")
    for name in ("a.png", "b.jpg", "c.mp4"):
        refused(guise, f"alter {name} -o card --overwrite", "an original is never replaced")
    for name in ("a.png", "b.jpg", "c.mp4"):
        refused(guise, f"alter {name} -o card/{name} --overwrite", "an original is never replaced")
    shutil.copy("card/a.png", "a.png")
    assert guise("alter a.png -o card --overwrite")[0] == 0  # a mere copy of the input is no loss


def test_a_raw_file_is_an_original_under_any_name(guise):
    stills.raw(Path("scan.tif"), pixels("a.png"))
    refused(guise, "alter a.png -o scan.tif --overwrite", "an original is never replaced")


@pytest.mark.parametrize("more", ["", "--rename", "--resume"])
def test_an_export_that_was_retouched_is_kept_wherever_it_was_moved(guise, more):
    guise(f"alter a.png -o pub/ {more}")
    (export,), retouched = Path("pub").iterdir(), pixels(Path("pub", *files("pub"))).copy()
    retouched[-20:, :40] = 0
    Image.fromarray(retouched).save(export)
    refused(guise, f"alter a.png -o pub/ --overwrite {more}", "edited since")
    shutil.copytree("pub", "moved")
    if more != "--rename":
        refused(guise, f"alter a.png -o moved/ --overwrite {more}", "edited since")


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("b.jpg", {"comment": "Created with GIMP"}),
        (
            "b.jpg",
            {"xmp": stills.xmp('xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:CreatorTool="Editor"')},
        ),
        ("a.png", {b"tEXt": b"Software\0An editor"}),
        ("a.png", {b"sRGB": b"\0"}),
    ],
)
def test_without_the_list_an_editors_mark_tells_that_it_was_retouched(guise, name, mark):
    for _ in range(2):
        assert guise(f"alter {name} -o pub/ --overwrite --keep-credits --credit Ann")[0] == 0
        ledger.path().unlink()
    if (export := Path("pub", name)).suffix == ".png":
        stills.with_chunks(export, mark)
    else:
        stills.saved(export, pixels(export), quality=95, **mark)
    refused(guise, f"alter {name} -o pub/ --overwrite", "edited since")


@pytest.mark.parametrize("more", ["", "--overwrite"])
def test_of_two_runs_for_one_name_the_second_is_refused(guise, monkeypatch, more):
    def overtaken(job, settings, real=export.examine):
        job.output.write_bytes(b"the other run's")
        return real(job, settings)

    monkeypatch.setattr(export, "examine", overtaken)
    status, _, err = guise(f"alter a.png -o out.png {more}")
    assert (status, Path("out.png").read_bytes()) == (1, b"the other run's") and "another run" in err


def test_templates_that_another_run_wrote_meanwhile_are_kept(guise, monkeypatch):
    def overtaken(*arguments, real=template_files.photos_and_videos):
        Path("t.npz").write_bytes(b"the other run's")
        return real(*arguments)

    monkeypatch.setattr(template_files, "photos_and_videos", overtaken)
    assert (guise("templates a.png -o t.npz")[0], Path("t.npz").read_bytes()) == (1, b"the other run's")


def test_a_face_model_is_not_replaced_by_another_kind_of_model(guise):
    shutil.copy(Path(__file__).parents[2] / "models" / "face-model.safetensors", "own.safetensors")
    refused(guise, "train pfrnet labels.csv -o own.safetensors --overwrite", "is a face model")
    refused(guise, "alter a.png -o . --format jpg --model own.safetensors", "is private")


def test_a_name_is_held_while_it_is_written_and_freed_by_a_kill(guise):
    script = (
        "import pathlib, sys; from guise.core.media.files.writing import atomic_output\n"
        "with atomic_output(pathlib.Path('pub/a.png')): print(flush=True); sys.stdin.read()"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as other:
        other.stdout.readline()
        assert "another run is writing" in guise("alter a.png -o pub/")[2]
        assert any(".part" in name for name in files("pub"))
        other.kill()
    assert (guise("alter a.png -o pub/")[0], files("pub")) == (0, ["a.png"])


@pytest.mark.parametrize(
    ("delimiter", "encoding", "afterwards"),
    [(",", "utf-8", "utf-8"), (";", "cp1251", "cp1251"), ("\t", "utf-16", "utf-8-sig")],
)
def test_what_the_user_adds_to_the_table_of_names_stays(guise, delimiter, encoding, afterwards):
    folder_of(("a.png", "a.png"))
    guise("alter in -o pub --rename")
    header, row = Path("pub.names.csv").read_text("utf-8-sig").replace(",", delimiter).splitlines()
    edited = f"Caption{delimiter}{header}\nжизнь{delimiter}{row}\n"
    Path("pub.names.csv").write_text(edited, encoding)
    folder_of(("b.jpg", "b.jpg"))
    assert guise("alter in -o pub --rename --resume")[0] == 0
    added = delimiter.join(("", "0002.jpg", str(Path("in/b.jpg").absolute())))
    assert Path("pub.names.csv").read_text(afterwards) == f"{edited}{added}\n"


@links
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_key_has_one_registry_by_whatever_link_it_is_reached(guise, link):
    guise("key new k.key")
    link(Path("other.key"), "k.key")
    for name in ("k", "other"):
        guise(f"alter a.png -o {name}.png --identity pseudonym --key-file {name}.key --no-verify")
    assert [name for name in files() if name.endswith(".people")] == ["k.key.people"]
    assert Path("k.png").read_bytes() == Path("other.png").read_bytes()


@links
def test_a_registry_that_was_begun_beside_a_link_is_taken_in(guise):
    guise("key new k.key")
    shutil.copy("k.key", "link.key")
    for photo, name in (("a.png", "k"), ("b.jpg", "link")):
        guise(f"alter {photo} -o {name}.png --identity pseudonym --key-file {name}.key")
    Path("link.key").unlink()
    Path("link.key").symlink_to("k.key")
    listing = guise("people list --key-file link.key")[1]
    assert "a.png" in listing and "b.jpg" in listing and not Path("link.key.people").exists()


def test_one_photo_is_restored_into_a_folder(guise):
    guise("key new k.key")
    guise(f"alter a.png -o out.png {KEYED}")
    assert guise("restore out.png -o back/ --key-file k.key")[0] == 0
    assert (pixels("back/out.png") == pixels("a.png")).all()


@pytest.mark.skipif(os.name == "nt", reason="Windows limits the whole path")
def test_a_name_that_leaves_no_room_for_a_recovery_file_is_written(guise):
    shutil.copy("a.png", name := "x" * 251 + ".png")
    assert guise(f"alter {name} -o pub/")[0] == 0 and files("pub") == [name]


def test_a_resumed_batch_goes_on_past_a_file_that_may_be_an_original(guise):
    """A face that fills its picture leaves nothing by which to know an export that is in no list."""
    folder_of(("a.png", "a.png"), ("b.jpg", "b.jpg"))
    Path("pub").mkdir()
    before = stills.saved(Path("pub/a.png"), pixels("a.png")[::-1]).read_bytes()
    refused(guise, "alter in -o pub --overwrite", "an original is never replaced")
    status, _, err = guise("alter in -o pub --resume --overwrite")
    assert status == 1 and "an original is never replaced" in err
    assert files("pub") == ["a.png", "b.jpg"] and Path("pub/a.png").read_bytes() == before


@pytest.mark.parametrize("more", ["", "--resume"])
@pytest.mark.parametrize(("seconds_newer", "receipts"), [(-9, []), (9, []), (-9, ["0"])])
def test_the_report_vouches_for_such_a_file_until_it_is_saved_again(guise, seconds_newer, receipts, more):
    folder_of(("a.png", "a.png"))
    guise("alter in -o elsewhere")
    Path("pub").mkdir()
    output = stills.saved(Path("pub/a.png"), np.full_like(pixels("a.png"), 128))
    entry = {"input": str(Path("in/a.png")), "output": str(output), "status": "written", "error": None}
    entry |= {"receipts": receipts} if receipts else {}
    Path("r.json").write_text(json.dumps({"version": 1, "complete": False, "check": None, "files": [entry]}))
    os.utime(output, (Path("r.json").stat().st_mtime + seconds_newer,) * 2)
    refused(guise, "alter in -o pub --overwrite", "an original is never replaced")
    status, _, err = guise(f"alter in -o pub --overwrite --report r.json {more}")
    kept = seconds_newer > 0 or bool(receipts)
    assert (status != 0, "an original is never replaced" in err, np.ptp(pixels(output)) == 0) == (kept,) * 3


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize(("shared", "status"), [("corners", 0), ("a logo", 1)])
def test_it_knows_the_export_of_a_tight_crop_by_its_corners(guise, portrait, name, shared, status):
    Path("in").mkdir()
    Path("pub").mkdir()
    source = Image.open(stills.saved(Path("in", name), portrait[50:200, 150:300], quality=90))
    painted = Image.new("1", source.size, shared == "a logo")
    if shared == "corners":
        ImageDraw.Draw(painted).ellipse((-12, -12, 162, 162), 1)
    else:
        ImageDraw.Draw(painted).rectangle((0, 0, 25, 25), 0)
    other = Image.fromarray(np.asarray(source)[::-1])
    Image.composite(other, source, painted).save(Path("pub", name), quality=95)
    refused(guise, "alter in -o pub --overwrite", "an original is never replaced")
    assert guise("alter in -o pub --resume --overwrite")[0] == status
