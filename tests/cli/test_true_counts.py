"""What a run calls written is there and up to date, and nothing is passed over in silence."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from guise.core.export import ledger
from guise.core.export import single as export
from tests import clips
from tests.cli.test_alter import files, folder_of, pixels, report

pytestmark = pytest.mark.usefixtures("quick")


@pytest.mark.parametrize(
    "other",
    [
        "--identity keep",
        "--age old",
        "--preset cover",
        "--spare a.png",
        "--quality 50",
        "--keep-credits",
        "--no-verify",
        "--seed 2",
    ],
)
def test_resume_does_not_take_the_result_of_other_settings(guise, other):
    guise(f"alter a.png -o out.png --seed 1 {other}")
    status, out, err = guise("alter a.png -o out.png --seed 1 --resume")
    assert (status, out) == (1, "") and "other settings" in err
    assert ("recognisable" in err) == (other in ("--identity keep", "--spare a.png"))
    assert "earlier" not in guise("alter a.png -o out.png --seed 1 --resume --overwrite")[1]
    assert "(1 earlier)" in guise("alter a.png -o out.png --resume")[1]


def test_resume_does_not_take_a_changed_file_or_the_result_of_another(guise):
    line = "alter a.png -o out.png --resume"
    guise(line)
    Image.open("a.png").rotate(3).save("a.png")
    assert "before it changed" in guise(line)[2]
    Image.open("a.png").save("out.png", compress_level=1)
    assert "not known as a result" in guise(line)[2]


def test_another_pictures_export_does_not_pass_for_this_ones(guise):
    guise(line := "alter a.png -o out.png")
    assert "another picture" not in guise(line)[2]
    assert "another picture" in guise("alter b.jpg -o out.png")[2]


def test_earlier_exports_among_the_inputs_are_not_counted_as_people(guise):
    folder_of(("a.png", "a.png"), ("b.jpg", "b.jpg"))
    guise("alter in -o in/first --gender male:2")
    guise("alter in -o second --identity k-same --k 2 --report r.json")
    assert (report()["achieved"]["unnamed"], files("second")) == (2, ["a.png", "b.jpg"])


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ("--cover solid", True),
        ("--cover-area head", True),
        ("--cover solid --preset cover", False),
        ("", False),
    ],
)
def test_a_covers_style_does_not_pass_for_a_cover(guise, options, told):
    assert ("--preset cover" in guise(f"alter a.png -o out.png {options}")[1]) == told


def test_a_key_that_has_lost_its_registry_is_told(guise):
    assert "k.key.people" in guise("key new k.key")[1]
    guise(line := "alter a.png -o out.png --overwrite --identity pseudonym --key-file k.key")
    assert "k.key.people" not in guise(line)[1]
    Path("k.key").rename("moved.key")
    assert "moved.key.people" in guise(line.replace("k.key", "moved.key"))[1]


def test_an_export_is_outdated_once_a_further_detector_is_there(guise, monkeypatch, shared_data):
    guise(line := "alter a.png -o out.png --resume --matcher built-in")
    monkeypatch.setenv("GUISE_MODELS", str(shared_data / "test-models"))
    assert "other settings" in guise(line)[2]
    assert "(1 earlier)" in guise(f"{line} --detector built-in")[1]


def test_resume_wants_the_recovery_file_too(guise):
    guise("key new k.key")
    guise(line := "alter a.png -o out.png --resume --reversible --key-file k.key")
    Path("out.png.recovery").unlink()
    assert "lacks its recovery file" in guise(line)[2]


def test_without_the_ledger_the_report_vouches_for_its_own_files_only(guise):
    guise(line := "alter a.png -o out.png --resume --report r.json")
    ledger.path().unlink()
    assert "(1 earlier)" in guise(line)[1]
    shutil.copy("a.png", "out.png")
    assert guise(line)[0] == 1


def test_a_damaged_ledger_is_named_and_stops_no_export(guise):
    ledger.path().parent.mkdir(parents=True)
    ledger.path().write_bytes(b"not a database" * 20)
    status, out, _ = guise("alter a.png -o out.png")
    assert status == 0 and str(ledger.path()) in out


def test_the_ledger_holds_no_name(guise):
    folder_of(("a.png", "Eileen.png"))
    guise("alter in -o published")
    assert not any(word in ledger.path().read_bytes() for word in (b"Eileen", b"published"))


@pytest.mark.parametrize("change", ["--rename", "--format webp"])
def test_an_outdated_export_is_named_and_only_removed_on_request(guise, change):
    guise("key new k.key")
    guise("alter a.png -o pub/ --spare a.png --reversible --key-file k.key")
    guise("alter b.jpg -o pub/")
    status, out, _ = guise(line := f"alter a.png -o pub/ {change} --preset cover --resume --report r.json")
    assert (
        status == 0 and f"{Path('pub/a.png')} (someone in it is recognisable)" in out and "b.jpg" not in out
    )
    assert report()["outdated"] == [{"path": str(Path("pub/a.png")), "removed": False}]
    guise(f"{line} --remove-outdated")
    assert files("pub") == sorted(["b.jpg", Path(report()["files"][0]["output"]).name])


def test_an_export_into_the_working_folder_leaves_other_jobs_below_it_alone(guise):
    folder_of(("a.png", "day/c.png"))
    guise("alter in -o other-story")
    guise("alter in -o .")
    guise("alter in -o . --format webp --remove-outdated")
    assert (files("other-story"), files("day")) == (["day/c.png"], ["c.webp"])


def test_all_else_that_would_be_handed_on_is_named_and_never_removed(guise):
    guise("alter a.png -o pub/ --spare a.png")
    Image.open("a.png").rotate(3).save("a.png")
    shutil.copy("a.png", "pub/copy.png")
    shutil.copy("b.jpg", "pub/unknown.jpg")
    guise("key new pub/sub/k.key")
    before = files("pub")
    out = guise("alter a.png -o pub/ --rename --remove-outdated --report r.json")[1]
    found = {kind: [Path(path).name for path in paths] for kind, paths in report()["also_there"].items()}
    assert found.pop("remnants") == []
    assert found == {"private": ["k.key"], "originals": ["copy.png"], "strangers": ["a.png", "unknown.jpg"]}
    assert all(name in out for names in found.values() for name in names)
    assert files("pub") == ["0001.png", *before]


def test_no_folder_keeps_a_persons_name_once_its_outdated_exports_are_removed(guise):
    folder_of(("a.png", "Jane Doe/day 1/a.png"), ("b.jpg", "b.jpg"))
    guise("alter in -o pub")
    out = guise("alter in -o pub --rename --remove-outdated")[1]
    assert sorted(each.stem for each in Path("pub").iterdir()) == ["0001", "0002"] and "remnant" not in out


def test_old_names_and_counts_that_would_be_handed_on_are_named(guise):
    folder_of(("a.png", "Jane Doe/a.png"), ("b.jpg", "Bob Roe.jpg"))
    guise("key new k.key")
    guise("alter in -o pub --reversible --key-file k.key --summary pub/s.html")
    Path("pub/Bob Roe.jpg").unlink()
    Path("pub/Jane Doe/.DS_Store").touch()
    line = "alter in -o pub --rename --remove-outdated --spare a.png --report r.json"
    out, left = (
        guise(line)[1],
        [str(Path("pub", each)) for each in ("Jane Doe", "Bob Roe.jpg.recovery", "s.html")],
    )
    assert report()["also_there"]["remnants"] == left and all(each in out for each in left)
    guise(f"{line} --resume --summary pub/s.html")
    assert report()["also_there"]["remnants"] == left[:2]


def test_the_summary_says_what_a_schemes_figure_is_worth(guise):
    guise("alter a.png b.jpg -o pub --identity k-same --k 2 --summary s.html")
    text = Path("s.html").read_text("utf-8")
    assert "k = 2" in text and "parameters, not pictures" in text and "one person for two" in text


def test_a_picture_that_was_withdrawn_from_the_shoot_is_named_if_its_export_shows_someone(guise):
    guise("alter a.png -o pub/ --rename --spare a.png")
    out = guise("alter b.jpg -o pub/ --rename --report r.json")[1]
    assert report()["also_there"]["strangers"] == [str(Path("pub/0001.png"))] and "0001.png" in out


def test_the_summary_does_not_pass_a_clear_face_off_as_no_face(guise):
    (entry,) = json.loads(guise("detect a.png --json")[1])["files"]
    entry["faces"][0]["action"] = "dismiss"
    Path("boxes.json").write_text(json.dumps({"files": [entry]}))
    guise("alter a.png -o pub/ --boxes boxes.json --copy-faceless --summary s.html")
    assert "clear faces, which are left unaltered</th><td>1<" in Path("s.html").read_text("utf-8")


def test_a_clear_face_that_was_dismissed_counts_as_recognisable_in_an_earlier_export(guise):
    (entry,) = json.loads(guise("detect a.png --json")[1])["files"]
    entry |= {"faces": [entry["faces"][0] | {"action": "dismiss"}], "regions": [{"box": [0, 0, 9, 9]}]}
    Path("boxes.json").write_text(json.dumps({"files": [entry]}))
    guise("alter a.png -o pub/ --boxes boxes.json")
    assert "(someone in it is recognisable)" in guise("alter a.png -o pub/ --rename")[1]


def test_files_that_were_deleted_during_the_run_do_not_count(guise, monkeypatch):
    def examine(job, settings, real=export.examine):
        if job.source.name == "b.jpg":
            shutil.rmtree("pub")
        return real(job, settings)

    monkeypatch.setattr(export, "examine", examine)
    status, out, err = guise("alter a.png b.jpg -o pub --jobs 1 --report r.json")
    assert (status, files("pub")) == (1, ["b.jpg"]) and "Wrote 1 of 2" in out and "has been removed" in err
    assert [entry["status"] for entry in report()["files"]] == ["failed", "written"]


def test_a_folder_accounts_for_every_file(guise):
    folder_of(("a.png", ".hidden.png"), ("empty.png", ".IMG_1.HEIC.icloud"))
    Path("in/notes.txt").write_text("who is who")
    for suffix in (".avi", ".mp4", ".mts", ".ts"):
        clips.save(Path(f"in/a{suffix}"), [pixels("a.png")] * 3)
    status, out, _ = guise("alter in -o pub --report r.json --no-verify")
    names = {Path(entry["input"]).name: Path(entry["output"]).name for entry in report()["files"]}
    assert (status, names) == (
        0,
        {"a.avi": "a-2.mp4", "a.mp4": "a.mp4", "a.mts": "a-3.mp4", "a.ts": "a-4.mp4"},
    )
    assert ["Saved as .mp4" in str(entry["notes"]) for entry in report()["files"]] == [
        True,
        False,
        True,
        True,
    ]
    assert all(words in out for words in ("Passed over 3", "notes.txt", "a.ts is a-4.mp4"))
    passed = report()["passed_over"]
    assert [each["reason"] for each in passed] == [
        "not downloaded from iCloud",
        "hidden",
        "not a photo or video",
    ]
    assert json.loads(guise("detect in --json --jobs 1")[1])["passed_over"] == passed
