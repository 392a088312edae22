import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from guise.core.export.report import read_written
from guise.core.media.photo.photo import read_photo
from tests import clips

QUICK = "--no-verify --seed 1"


def pixels(name):
    return read_photo(Path(name)).pixels


def report():
    return json.loads(Path("r.json").read_text())


def files(folder="."):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def folder_of(*pairs):
    for source, name in pairs:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, Path("in", name))


def test_a_photo_is_altered_checked_and_reported(guise):
    before = Path("a.png").read_bytes()
    status, out, err = guise("alter a.png -o out.png --gender FEMALE:2 --age old --seed 1 --report r.json")
    assert (status, err) == (0, "")
    assert "a stronger one may" in out
    assert Path("a.png").read_bytes() == before
    (entry,) = report()["files"]
    assert report()["version"] == 1
    assert [entry[key] for key in ("input", "output", "status", "error")] == [
        "a.png",
        "out.png",
        "written",
        None,
    ]
    (face,) = entry["faces"]
    assert (face["action"], face["matched"]) == ("altered", False)
    x, y, width, height = face["box"]
    changed = (pixels("out.png") != pixels("a.png")).any(axis=2)
    assert changed[y : y + height, x : x + width].mean() > 0.7
    assert not changed[:, -20:].any()


def test_keeping_everything_gives_the_same_pixels_and_says_so(guise):
    status, out, _ = guise("alter a.png -o out.png --identity keep --report r.json")
    assert status == 0
    assert np.array_equal(pixels("out.png"), pixels("a.png"))
    assert "still recognisable" in out
    assert report()["files"][0]["faces"][0]["matched"] is True


def test_a_seed_repeats_the_result_whatever_the_files_name_and_form(guise):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels("a.png"))).save("Zoë [b] 写.JPG", "TIFF", exif=exif)
    guise(f"alter a.png -o 1.png {QUICK}")
    guise(f"alter -o 2.png {QUICK}", "Zoë [b] 写.JPG")
    guise("alter a.png -o 3.png --no-verify")
    assert np.array_equal(pixels("1.png"), pixels("2.png"))
    assert not np.array_equal(pixels("1.png"), pixels("3.png"))


def test_a_folder_goes_on_past_bad_and_faceless_files(guise):
    folder_of(
        ("a.png", "a.png"), ("b.jpg", "sub/B.JPG"), ("empty.png", "empty.png"), ("a.png", ".hidden.png")
    )
    Path("in/bad.jpg").write_bytes(Path("b.jpg").read_bytes()[:3000])
    status, _, err = guise(f"alter in -o out {QUICK} --report r.json")
    assert status == 1
    assert files("out") == ["a.png", "sub/B.JPG"]
    assert [entry["status"] for entry in report()["files"]] == ["written", "failed", "no-face", "written"]
    damaged, faceless = err.splitlines()
    assert "bad.jpg: damaged" in damaged
    assert "empty.png: no face found" in faceless


def test_a_faceless_picture_is_written_only_on_request_and_never_passes_for_protected(guise):
    assert guise("alter empty.png -o out.png")[:2] == (3, "")
    assert not Path("out.png").exists()
    status, _, err = guise("alter empty.png -o out.png --copy-faceless --report r.json")
    assert (status, report()["files"][0]["status"]) == (0, "no-face")
    assert "empty.png: no face found; written unaltered" in err
    assert np.array_equal(pixels("out.png"), pixels("empty.png"))


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("a.png", 2, "required: -o/--output"),
        ("a.png -o a.png --overwrite", 2, "never replaced"),
        ("a.png b.jpg -o . --overwrite", 2, "never replaced"),
        ("a.png -o b.jpg --spare b.jpg --overwrite", 2, "never replaced"),
        ("a.png -o o.png --report a.png", 2, "never replaced"),
        ("a.png -o o.png --report o.png", 2, "a name of its own"),
        ("a.png -o o.png --report .", 2, "is a folder"),
        ("a.png -o o.mp4", 2, "must end in one of .jpg"),
        ("a.png -o o.png --race green", 2, "green"),
        ("a.png -o o.png --gender male:9", 2, "from 0 to 2.5"),
        ("a.png -o o.png --jobs 0", 2, "--jobs"),
        ("a.png -o o.png --overw", 2, "unrecognized"),
        ("a.png -o o.png --identity pseudonym", 2, "guise key new"),
        ("a.png -o o.png --reversible --key-file absent", 2, "no such key"),
        ("a.png -o o.png --k 3", 2, "--identity k-same"),
        ("a.png b.jpg -o out --identity k-same --k 3", 2, "people"),
        ("a.png -o b.jpg", 1, "b.jpg already exists"),
        ("absent.png -o o.png", 1, "absent.png: cannot be read"),
        ("a.png -o b.jpg/o.png --no-verify", 1, "cannot be written"),
        ("a.png empty.png -o b.jpg", 1, "cannot be used as an output folder"),
        ("a.png -o o.png --spare empty.png", 1, "empty.png: no face"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_nothing(guise, line, status, words):
    before = {name: Path(name).read_bytes() for name in files()}
    result, out, err = guise(f"alter {line}")
    assert (result, out, err.count("\n")) == (status, "", 1)
    assert words in err
    assert {name: Path(name).read_bytes() for name in files()} == before


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_name_cannot_break_the_line_or_steer_the_terminal(guise):
    assert guise("alter -o o.png", "a\n\x1b[2J.png")[2].startswith("guise: a\\n\\x1b[2J.png: cannot be read")


def test_processes_give_the_same_files_and_each_file_another_face(guise):
    folder_of(("a.png", "1.png"), ("a.png", "2.png"), ("b.jpg", "3.jpg"))
    # Apart, since this process has worked with more of OpenBLAS's threads than the command allows itself.
    alone = f"alter in/3.jpg in/2.png in/1.png -o alone {QUICK} --jobs 1"
    subprocess.run([sys.executable, Path(__file__).parents[2] / "main.py", *alone.split()], check=True)
    guise(f"alter in -o together {QUICK} --jobs 2")
    assert files("alone") == files("together") == ["1.png", "2.png", "3.jpg"]
    for name in files("alone"):
        assert np.array_equal(pixels(f"alone/{name}"), pixels(f"together/{name}"))
    assert np.abs(pixels("alone/1.png").astype(int) - pixels("alone/2.png")).mean() > 0.1


def test_resume_does_only_what_is_missing_and_keeps_the_report_whole(guise):
    folder_of(("a.png", "Anna.png"), ("b.jpg", "Grace.jpg"))
    line = "alter in -o out --no-verify --rename --format webp --report r.json"
    guise(line)
    kept, lost = (Path(entry["output"]) for entry in report()["files"])
    content = kept.read_bytes()
    lost.unlink()
    assert guise(f"{line} --resume")[0] == 0
    assert (files("out"), kept.read_bytes()) == (["0001.webp", "0002.webp"], content)
    assert [(len(each["faces"]), each.get("resumed")) for each in report()["files"]] == [(1, True), (1, None)]
    assert "Anna.png" in Path("out.names.csv").read_text("utf-8-sig")


@pytest.mark.parametrize("more", ["", "--resume --cover solid"])
@pytest.mark.parametrize("places", ["in -o out", "a.png -o out.png"])
def test_a_run_that_finds_its_exports_in_the_way_keeps_their_record(guise, quick, places, more):
    folder_of(("a.png", "a.png"), ("empty.png", "empty.png"))
    line, pages = f"alter {places} --report r.json --summary s.html --review v.html", "s.html v.html"
    guise(line)
    before, first = [Path(page).read_bytes() for page in pages.split()], report()["files"][:1]
    status, _, err = guise(f"{line} {more}")
    assert [Path(page).read_bytes() for page in pages.split()] == before
    assert status == 1 and "s.html: tells of the earlier export" in err
    assert (report()["files"][0]["status"], report()["earlier"]) == ("failed", first)


@pytest.mark.parametrize("more", ["", "--resume --l 3"])
def test_a_repeated_run_keeps_what_its_report_says_was_achieved(guise, quick, more):
    guise(line := "alter a.png b.jpg -o out --identity l-diverse --l 2 --proportions old=1 --report r.json")
    first = report()["achieved"]
    for _ in range(2):
        status, out, _ = guise(f"{line} {more}")
        assert (status, report()["achieved"]) == (1, first) and "Achieved" not in out
    guise(line.replace(" b.jpg -o out", " -o out/"))
    assert "achieved" not in report()


def test_a_report_keeps_the_entries_of_exports_that_a_later_run_leaves(guise, quick):
    folder_of(("a.png", "a.png"))
    guise(line := "alter in -o out --report r.json")
    first = report()["files"]
    for name in ("b.png", "c.png"):
        folder_of(("a.png", name))
        assert guise(line)[0] == 1 and report()["earlier"][:1] == first
    assert [each["status"] for each in report()["files"]] == ["failed", "failed", "written"]
    os.utime("out/a.png", (later := Path("r.json").stat().st_mtime + 9, later))  # retouched
    folder_of(("a.png", "d.png"))
    guise(line)
    assert [Path(each["output"]).name for each in report()["earlier"]] == ["b.png", "c.png"]


@pytest.mark.parametrize(
    ("output", "status"),
    [("other.png", "no-face"), ("out.png --overwrite", "no-face"), ("out.png", "failed")],
)
def test_a_script_that_uses_one_report_again_reads_this_runs(guise, quick, output, status):
    guise("alter a.png -o out.png --report r.json")
    guise(f"alter empty.png -o {output} --report r.json")
    assert [(each["input"], each["status"]) for each in report()["files"]] == [("empty.png", status)]


def test_resume_does_not_take_a_copy_of_the_original_for_a_result(guise):
    shutil.copy("a.png", "out.png")
    assert guise("alter a.png -o out.png --resume")[0] == 1


def test_a_resumed_copy_still_says_that_it_is_unaltered(guise):
    guise("alter empty.png -o out.png --copy-faceless")
    assert "written unaltered" in guise("alter empty.png -o out.png --copy-faceless --resume")[2]
    assert guise("alter empty.png -o out.png --resume")[0] == 1


def test_a_version_1_report_opens_but_does_not_vouch_for_a_file(guise):
    shutil.copy(Path(__file__).with_name("report-1.json"), "r.json")
    (entry,) = read_written(Path("r.json")).values()
    assert (entry.output, entry.concerns) == (Path("out.png"), ["1 face covered (too small)"])
    Path("empty.png").rename("out.png")  # older than the report, as its export would be
    status, _, err = guise("alter a.png -o out.png --resume --report r.json")
    assert (status, report()["files"][0]["status"]) == (1, "failed") and "already exists" in err
    Path("r.json").write_text(json.dumps(report() | {"version": 2}))
    assert "newer Guise" in guise("alter a.png -o out.png --resume --report r.json")[2]


def test_a_wrong_suffix_in_a_folder_does_not_cost_the_transparency(guise):
    Path("in").mkdir()
    image = Image.open("a.png")
    image.putalpha(200)
    image.save("in/a.jpg", "PNG")
    guise(f"alter in -o out {QUICK}")
    assert (read_photo(Path("out/a.jpg")).alpha == 200).all()


def test_a_spared_person_stays_and_the_other_is_altered(guise):
    status, out, _ = guise(f"alter a.png b.jpg -o out --spare a.png {QUICK} --report r.json")
    assert (status, [each["faces"][0]["action"] for each in report()["files"]]) == (0, ["spared", "altered"])
    assert np.array_equal(pixels("out/a.png"), pixels("a.png"))
    assert "a.png: 1 face spared" in out


def test_a_pseudonym_follows_the_key_and_not_the_seed(guise):
    Path("people.csv").write_text("file,person\na.png,Eileen\n")
    guise("key new one")
    guise("key new two")
    options = "--no-verify --identity pseudonym --people people.csv"
    for number, key in enumerate(("one", "one", "two")):
        guise(f"alter a.png -o {number}.png {options} --key-file {key}")
    assert np.array_equal(pixels("0.png"), pixels("1.png"))
    assert not np.array_equal(pixels("0.png"), pixels("2.png"))


def test_a_reversible_export_is_restored_exactly(guise):
    guise("key new key")
    guise(f"alter a.png -o out.png {QUICK} --reversible --key-file key")
    assert guise("restore out.png -o back.png --key-file key")[0] == 0
    assert np.array_equal(pixels("back.png"), pixels("a.png"))
    guise(f"alter a.png -o out.png {QUICK} --overwrite")
    assert not Path("out.png.recovery").exists()


@pytest.mark.parametrize(
    ("options", "achieved"),
    [
        ("--identity k-same --k 2 --people people.csv", {"k": 2, "people": 2, "groups": 1, "unnamed": 0}),
        ("--identity l-diverse --l 2", {"l": 2}),
        ("--proportions female=0.75,male=0.25", {"t": {"gender": 0.25}}),
    ],
)
def test_the_report_gives_what_a_scheme_achieved(guise, options, achieved):
    Path("people.csv").write_text("file,person\na.png,Eileen\nb.jpg,Grace\n")
    status, out, _ = guise(f"alter a.png b.jpg -o out {QUICK} --report r.json {options}")
    assert (status, report()["achieved"]) == (0, {**achieved, "faces_left_out": 0})
    assert "Achieved" in out


def test_a_video_goes_beside_the_photos_and_its_voice_is_mentioned(guise):
    folder_of(("b.jpg", "b.jpg"))
    clips.save(Path("in/a.mp4"), [pixels("a.png")] * 4, beep_at=0)
    status, out, _ = guise(f"alter in -o out {QUICK} --format png --report r.json")
    assert (status, files("out")) == (0, ["a.mp4", "b.png"])
    assert "a voice identifies" in out
    assert [report()["files"][0][key] for key in ("frames", "sound", "covered_spans")] == [4, True, []]
    guise(f"alter in/a.mp4 -o quiet.mkv {QUICK} --mute --spare a.png --report r.json")
    (entry,) = report()["files"]
    assert (entry["sound"], entry["faces"][0]["action"]) == (False, "spared")
    assert json.loads(guise("detect in/a.mp4 --json")[1])["files"][0]["faces"][0]["time"] == 0
    assert guise("alter in/a.mp4 -o a.jpg")[0] == 2


def test_an_option_that_came_to_nothing_is_printed_and_saved(guise):
    out = guise("alter a.png -o out.png --spare b.jpg --report r.json")[1]
    assert (
        "Nobody was spared" in out
        and "Nobody was spared" in json.loads(Path("r.json").read_text())["notes"][-1]
    )


@pytest.mark.parametrize(("side", "refused"), [(120, True), (40, False)])
def test_a_row_without_a_face_never_names_the_neighbour_of_a_covered_one(guise, side, refused):
    """The row may mean the face that is turned away. Only a much smaller one is taken for a bystander's."""
    Image.open("a.png").crop((0, 0, 400, 256)).save("two.png")
    drawn = {"input": "two.png", "faces": [{"box": [270, 60, side, side]}]}
    Path("boxes.json").write_text(json.dumps({"files": [drawn]}))
    guise("key new k.key")
    line = "alter two.png -o out.png --identity pseudonym --key-file k.key --people t.csv --boxes boxes.json"
    Path("t.csv").write_text("file,person\ntwo.png,witness\n")
    assert ("say which" in guise(line)[2]) == refused
    assert ("witness" in guise("people list --key-file k.key")[1]) != refused
    Path("t.csv").write_text("file,person,face\ntwo.png,witness,1\n")
    assert guise(line, "--overwrite")[0] == 0
