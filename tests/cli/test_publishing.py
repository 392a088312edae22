"""From a reviewed list or a project to a folder, a review sheet and a summary."""

import base64
import io
import json
import os
import random
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from guise import Attempt, Entry, Face, Recipe, Region, UsageError, alter_files
from guise.core.detection import detect
from guise.core.export import batch, ledger
from guise.core.export.account import write_summary
from guise.core.export.boxes import read_boxes
from guise.core.export.digest import Digest
from guise.core.export.job import Job, Settings
from guise.core.export.project import ExportChoice, Project, SavedFace, SavedPicture
from guise.core.export.project_file import save_project
from guise.core.export.review import cut_around
from guise.core.export.single import export_photo, faces_of
from guise.core.media.files.writing import Slot
from guise.core.media.photo.photo import read_photo
from guise.core.media.video.export import VideoExport
from guise.loading import models_of
from tests import clips, stills
from tests.cli.test_alter import files, folder_of, pixels, report
from tests.cli.test_gate import refused
from tests.loaded import MODELS

pytestmark = pytest.mark.usefixtures("quick")
NAME = '<img src=x onerror="alert(1)"> Zoë & 写真'


@pytest.fixture
def pair(guise):
    """The listing of two.png, which shows two people."""
    stills.saved(Path("two.png"), np.hstack([pixels("a.png"), pixels("b.jpg")[:256]]))
    return json.loads(guise("detect two.png --json")[1])


def alter_with(guise, listing, more=""):
    Path("boxes.json").write_text(json.dumps(listing))
    return guise(f"alter two.png -o out.png --boxes boxes.json --seed 1 --overwrite --report r.json {more}")


def changed(box):
    x, y, width, height = box
    return (pixels("out.png") != pixels("two.png")).any(axis=2)[y : y + height, x : x + width].mean()


def test_boxes_that_nobody_touched_change_nothing(guise, pair):
    guise("alter two.png -o plain.png --seed 1")
    pair["files"][0]["faces"].reverse()
    assert alter_with(guise, pair)[0] == 0 and np.array_equal(pixels("out.png"), pixels("plain.png"))


@pytest.mark.parametrize("loose", [0, 25])
@pytest.mark.parametrize("action", ["alter", "cover", "spare", "dismiss"])
def test_a_face_gets_its_action_and_one_that_is_not_listed_is_altered(guise, pair, action, loose):
    first, second = pair["files"][0]["faces"]
    box = np.add(first["box"], [-loose, -loose, 2 * loose, 2 * loose]).tolist()
    pair["files"][0]["faces"] = [{"box": box, "action": action}]
    out = alter_with(guise, pair)[1]
    (entry,) = report()["files"]
    done = {"alter": "altered", "cover": "covered", "spare": "spared", "dismiss": "dismissed"}[action]
    assert [each["action"] for each in entry["dismissed"] + entry["faces"]] == [done, "altered"]
    assert changed(second["box"]) > 0.6 and (changed(first["box"]) > 0.6) == (action in ("alter", "cover"))
    assert ("Needs a look" in out) == (action in ("spare", "dismiss"))


def test_a_missed_face_and_a_region_are_covered_and_given_back(guise, pair):
    guise("key new k.key")
    pair["files"][0]["faces"].append({"box": [5, 200, 30, 30]})
    pair["files"][0]["regions"] = [{"box": [200, 190, 50, 90], "cover": "solid"}]
    out = alter_with(guise, pair, "--reversible --key-file k.key --label Altered")[1]
    assert "Faces: 2 altered, 1 covered. Regions: 1 covered." in out
    assert not np.ptp(pixels("out.png")[190:, 200:250], axis=(0, 1)).any()
    guise("restore out.png -o back.png --key-file k.key")
    assert (
        np.array_equal(pixels("back.png"), pixels("two.png")) and b"xmp" not in Path("back.png").read_bytes()
    )


def test_other_boxes_outdate_an_export(guise, pair):
    alter_with(guise, pair)
    assert "(1 earlier)" in alter_with(guise, pair, "--resume")[1]
    pair["files"][0]["regions"] = [{"box": [0, 0, 9, 9]}]
    assert "earlier" not in alter_with(guise, pair, "--resume")[1]


def test_a_name_spares_and_a_reviewers_word_beats_a_match(guise, pair):
    first, second = pair["files"][0]["faces"]
    first["action"], second["name"] = "cover", "Gra\N{COMBINING CIRCUMFLEX ACCENT}ce"
    alter_with(guise, pair, "--spare GRÂCE --spare a.png")
    assert [each["action"] for each in report()["files"][0]["faces"]] == ["covered", "spared"]


def test_a_face_that_a_reviewer_keeps_from_being_spared_takes_part_in_a_scheme(guise, pair):
    pair["files"][0]["faces"][0]["action"] = "alter"
    assert alter_with(guise, pair, "--spare a.png --identity l-diverse --l 2")[0] == 0
    assert report()["achieved"]["l"] == 2 and report()["files"][0]["faces"][0]["action"] != "spared"


def test_an_action_beats_a_name(guise, pair):
    first, second = pair["files"][0]["faces"]
    first |= {"name": "Ann", "action": "cover"}
    second["name"], pair["files"][0]["people"] = "Ann", ["Ann", "of another program"]
    alter_with(guise, pair, "--spare Ann")
    assert [each["action"] for each in report()["files"][0]["faces"]] == ["covered", "spared"]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"region": [{"box": [0, 0, 9, 9]}]}, 2, "did you mean 'regions'"),
        ({"faces": [{"box": [0, 0, 9, 9], "action": "blur"}]}, 2, "two.png: face 1: the action must be"),
        ({"regions": [{"box": [0.1, 0.1, 0.5, 0.5]}]}, 2, "in pixels"),
        ({"regions": {"box": [0, 0, 9, 9]}}, 2, "must be a list"),
        ({"faces": [{"box": [0, 0, 9, 9], "regions": [{"box": [0, 0, 9, 9]}]}]}, 2, "cannot have the field"),
        ({"faces": [{"box": [0, 0, 9, 9], "cover": "solid"}]}, 2, "face 1 cannot have the field 'cover'"),
        ({"box": [0, 0, 9, 9]}, 2, "an entry cannot have the field 'box'"),
        ({"faces": [{"box": [0, 0, 9, 9], "child": "yes"}]}, 2, "face 1: child must be true or false"),
        ({"action": "cover"}, 2, "an entry cannot have the field 'action'"),
        ({"input": "tow.png"}, 2, "not clear which input"),
        ({"input": "a.png"}, 2, "none of the inputs"),
        ({"regions": [{"box": [900, 0, 9, 9]}]}, 1, "lies outside"),
        ({"sha256": "0" * 64}, 1, "has changed since"),
    ],
)
def test_boxes_that_might_leave_something_uncovered_write_nothing(guise, pair, change, status, words):
    pair["files"][0] |= change
    result, _, err = alter_with(guise, pair)
    assert (result, Path("out.png").exists()) == (status, False) and words in err


def test_regions_that_are_pasted_one_bracket_too_late_are_refused(guise, pair):
    status, _, err = alter_with(guise, pair | {"regions": [{"box": [0, 0, 9, 9]}]})
    assert (status, Path("out.png").exists()) == (2, False) and "cannot have the field 'regions'" in err


def test_boxes_find_their_files_after_a_move_and_on_another_system(guise):
    folder_of(("a.png", "one/a.png"), ("b.jpg", "two/a.png"))
    listing = {"Files": [{"input": "D:\\Shoot\\TWO\\a.png", "Regions": [{"box": ["1", 2, 3.0, 4]}]}]}
    Path("boxes.json").write_text(f"// reviewed\n{json.dumps(listing)[:-1]},}}", "utf-16")
    found = read_boxes(Path("boxes.json"), [Path("in/one/a.png"), Path("in/two/a.png")], Recipe())
    assert {path: marks.regions for path, marks in found.items()} == {
        Path("in/two/a.png"): [Region((1, 2, 3, 4))]
    }


def test_any_damage_to_boxes_is_read_or_named(pair):
    rng, odd = random.Random(1), [None, True, -1, 1e999, "", "\0", "x" * 999, [], [[]], {}, {"box": 1}]
    for _ in range(300):
        place = listing = json.loads(json.dumps(pair))
        while (
            isinstance(
                inner := place[key := rng.choice([*place] if isinstance(place, dict) else range(len(place)))],
                dict | list,
            )
            and inner
            and rng.random() < 0.8
        ):
            place = inner
        place[key] = rng.choice(odd)
        try:
            assert list(read_boxes(listing, [Path("two.png")], Recipe())) == [Path("two.png")]
        except UsageError as error:
            assert str(error).startswith("boxes")


def test_a_project_is_exported_as_the_window_would(guise, pair):
    faces = faces_of(read_photo(source := Path("two.png").absolute()), MODELS)
    recipes, attempts = [Recipe(seed=5), Recipe(action="cover", cover="solid")], [Attempt(3, 0.25), Attempt()]
    saved = [
        SavedFace(face.box, recipe, attempt=attempt, person=n)
        for n, (face, recipe, attempt) in enumerate(zip(faces, recipes, attempts, strict=True))
    ]
    digest, regions = Digest.of(read_photo(source), source), (Region((0, 0, 30, 30), "ellipse"),)
    picture = SavedPicture(source, Path("day/two.png"), digest, tuple(saved), regions)
    choice = ExportChoice(label="Altered", credit="Agency")
    project = Project(
        Recipe(), (picture, SavedPicture(Path("a.png"), Path("a.png"))), None, ("Eileen", NAME), choice
    )
    save_project(project, Path("job.guise"))
    job = Job(
        source, Path("window.png"), faces=faces, recipes=recipes, attempts=attempts, regions=picture.regions
    )
    export_photo(job, Settings(models=MODELS, label="Altered", credit="Agency"))
    assert (guise("alter job.guise -o pub --review r.html")[0], files("pub")) == (0, ["a.png", "day/two.png"])
    assert Path("pub/day/two.png").read_bytes() == Path("window.png").read_bytes()
    assert NAME in Page("r.html").text
    assert "(2 earlier)" in guise("alter job.guise -o pub --resume")[1]
    assert "1 spared" in guise("alter job.guise -o spared --spare eileen")[1]
    refused(guise, "alter job.guise -o . --format tif", "is private")
    refused(guise, "alter job.guise a.png -o more", "the only input")
    save_project(replace(project, export=ExportChoice(Path("pub"), ".webp")), Path("job.guise"))
    stills.saved(source, pixels("two.png")[:, ::-1])
    status, _, err = guise("alter job.guise -o later")
    assert (status, len(files("later"))) == (1, 1) and "has changed since" in err
    assert files("later")[0] in ("0001.webp", "0002.webp")


class Page(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.tags, self.text, self.images = [], "", []
        self.cards = []  # the images and the texts of each figure
        self.feed(Path(name).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "figure":
            self.cards.append(([], []))
        if tag == "img":
            content = base64.b64decode(dict(attributes)["src"].removeprefix("data:image/jpeg;base64,"))
            self.images.append(np.asarray(Image.open(io.BytesIO(content))))
            self.cards[-1][0].append(self.images[-1])

    def handle_data(self, data):
        self.text += data
        if self.cards:
            self.cards[-1][1].append(data)


def test_the_review_shows_every_face_as_saved_with_the_worst_first(guise, pair):
    first, second = pair["files"][0]["faces"]
    first |= {"action": "cover", "name": NAME}
    second["action"] = "dismiss"
    Path("boxes.json").write_text(json.dumps(pair))
    clips.save(Path("c.mp4"), [pixels("a.png")] * 2)
    line = "alter two.png empty.png c.mp4 -o pub --boxes boxes.json --cover solid --review r.html --resume"
    guise(line)
    page = Page("r.html")
    kinds = [each["class"] for tag, each in page.tags if tag == "figure"]
    assert (kinds[0], len(kinds), len(page.images)) == ("exposed", 6, 9)
    ((before, after),) = (images for images, texts in page.cards if NAME in texts)
    assert np.ptp(after[80:110, 80:110]) < 20 < np.ptp(before[80:110, 80:110])
    assert not {"script", "link"} & {tag for tag, _ in page.tags} and not any(
        "onerror" in each for _, each in page.tags
    )
    assert os.name == "nt" or Path("r.html").stat().st_mode & 0o077 == 0
    guise(line)
    assert len(Page("r.html").images) == 9
    refused(guise, "alter a.png -o o.png --summary r.html", "is a review sheet")
    refused(guise, "alter a.png -o o.png --summary s.html --review s.html", "a name of its own")


def test_the_review_has_short_names_and_does_not_call_what_was_dismissed_hidden(guise, pair, monkeypatch):
    def with_a_doubt(pixels, real=detect.find_faces, **options):
        return [*real(pixels, **options), Face((9, 200, 40, 40), 0.5, problem="too small", doubtful=True)]

    monkeypatch.setattr(detect, "find_faces", with_a_doubt)
    pair["files"][0]["faces"].append({"box": [9, 200, 40, 40], "action": "dismiss"})
    Path("boxes.json").write_text(json.dumps(pair))
    guise(
        "alter --boxes boxes.json --preset cover --review r.html -o",
        Path("pub/two.png").absolute(),
        Path("two.png").absolute(),
    )
    text = Page("r.html").text
    assert "Dismissed (1)" in text and "Hidden (2)" in text
    assert "two.png → two.png" in text and str(Path.cwd()) not in text


def test_the_cut_of_a_face_at_the_edge_does_not_reach_over_its_neighbour():
    columns = np.broadcast_to(np.arange(250, dtype=np.uint8)[:, None], (200, 250, 3))
    assert cut_around(columns, (-40, 50, 100, 100), 1.5).max() <= 86
    assert cut_around(columns, (190, 50, 100, 100), 1.5).min() >= 164


def test_the_summary_has_true_counts_and_nothing_private(guise, pair):
    folder_of(("two.png", "Eileen.png"), ("empty.png", "Eileen2.png"))
    Path("in/Eileen3.jpg").write_bytes(b"\xff\xd8")
    pair["files"][0] |= {"input": "in/Eileen.png", "regions": [{"box": [137, 211, 43, 29]}]}
    pair["files"][0]["faces"][0] |= {"name": "Eileen", "action": "spare"}
    Path("Eileen.json").write_text(json.dumps(pair))
    line = (
        "alter in -o pub --boxes Eileen.json --seed 987654321 --caption Eileen --age old --summary pub/s.html"
    )
    assert "private" not in guise(line)[1] + guise(f"{line} --resume")[1]
    page = Page("pub/s.html")
    counts = (
        "Files written1",
        "Files that failed1",
        "Faces2",
        "on purpose1",
        "not checked1",
        "regions covered1",
    )
    assert all(each in page.text for each in (*counts, "old, at intensity 1.5")) and not page.images
    assert not any(
        each in Path("pub/s.html").read_text("utf-8")
        for each in ("Eileen", "987654321", "137", str(Path.cwd()))
    )


def test_the_summary_gives_the_classes_that_were_dealt(guise):
    guise("alter a.png -o out.png --proportions male=1 --summary s.html")
    assert "gendermale, at" in Page("s.html").text


def test_a_child_is_covered_unless_asked(guise, monkeypatch):
    monkeypatch.setattr("guise.core.detection.attributes.Reading.child", 1.0)
    assert json.loads(guise("detect a.png --json")[1])["files"][0]["faces"][0]["child"] is True
    guise("alter a.png -o face.png --report r.json")
    assert "child" in report()["files"][0]["faces"][0]["reason"]
    guise("alter a.png -o head.png --cover-area HEAD")
    face, head = ((pixels(name) != pixels("a.png")).any(axis=2).sum() for name in ("face.png", "head.png"))
    assert head > 1.2 * face and "1 altered" in guise("alter a.png -o new.png --children alter")[1]


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".mkv"])
def test_a_video_says_that_it_was_altered_where_it_can(guise, suffix):
    clips.save(Path("c.mp4"), [pixels("a.png")] * 2)
    out = guise(f"alter c.mp4 -o out{suffix} --preset cover --credit Agency")[1]
    held = all(each in Path(f"out{suffix}").read_bytes() for each in (b"Agency", b"humanEdits"))
    assert (held, "cannot hold" in out) == (suffix != ".mkv", suffix == ".mkv")
    assert guise(f"detect out{suffix}")[0] == 0


@pytest.mark.parametrize(
    "more", ["", "--rename", "--format jpg --quality 40", "--preset cover --cover-area head"]
)
def test_an_export_in_no_list_is_replaced_and_an_untagged_original_is_not(guise, more):
    line = f"alter a.png -o pub/ --overwrite {more}"
    guise(line)
    ledger.path().unlink()
    assert guise(line)[0] == 0
    (output,), own = Path("pub").iterdir(), pixels("a.png")
    resaved = pixels(stills.saved(Path("resaved.jpg"), own, quality=50))
    for original in (pixels("b.jpg")[:256], np.roll(own, 9, axis=1), own // 4 * 3, own[:200], resaved):
        stills.saved(output, original)
        refused(guise, line, "an original is never replaced")


def test_a_retouched_version_beside_its_source_is_an_original(guise):
    retouched = pixels("a.png").copy()
    retouched[200:240, 20:60] = 0
    stills.saved(Path("a.tif"), retouched)
    refused(guise, "alter a.png -o ./ --format tif --overwrite", "an original is never replaced")


def test_a_script_may_keep_a_result_and_its_report_in_a_temporary_folder(guise, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    (boxes := scratch / "boxes.json").write_text('{"files": [{"input": "a.png"}]}')
    status, out, _ = guise(
        "alter a.png -o", scratch / "a.png", "--report", scratch / "r.json", "--boxes", boxes
    )
    assert status == 0 and "do not hand it on" in out


def test_the_times_of_numbered_files_do_not_tell_the_inputs_order(guise):
    Path("in").mkdir()
    for number in range(8):
        shutil.copy("empty.png", f"in/{number}.png")
    guise("alter in -o pub --rename --copy-faceless --jobs 1 --seed 1 --report r.json")
    times = [Path("pub", name).stat().st_mtime_ns for name in files("pub")]
    inputs, outputs = ([each[key] for each in report()["files"]] for key in ("input", "output"))
    assert times == sorted(times) and inputs == sorted(inputs) and outputs != sorted(outputs)


@pytest.mark.parametrize("trim", [None, (3, 4)])
def test_the_summary_claims_no_more_than_was_done(tmp_path, trim):
    settings = Settings(models=MODELS, video=VideoExport(trim, sound="disguise", voice_spans=((1, 2),)))
    job = Job(Path("in.mp4"), Path("out.mp4"), Recipe(identity="average", identity_strength=2))
    entry = Entry(job.source, job.output, "written", details={"sound": True})
    write_summary(Slot.at(page := tmp_path / "s.html"), [entry], [job], settings, [])
    text = Page(page).text
    assert "unchanged" in text and ("disguised" in text) == (trim is None) and "strength" not in text


@pytest.mark.parametrize(
    ("options", "idle"),
    [
        ("--intensity 2", True),
        ("--intensity 2 --age old:1", True),
        ("--intensity 2 --preset older", False),
        ("--intensity 2 --proportions old=1", False),
        ("--identity-strength 2 --identity average", True),
        ("--identity-strength 2", False),
    ],
)
def test_a_strength_that_acts_on_nothing_is_told(guise, options, idle):
    status, said, _ = guise(f"alter a.png -o out.png --no-verify {options}")
    assert status == 0 and (f"{options.split()[0]} had no effect" in said) == idle


def test_a_name_spares_however_it_is_spaced(pair):
    pair["files"][0]["faces"][0]["name"] = "Ann\N{NO-BREAK SPACE}Lee"
    (entry,) = alter_files("two.png", "out.png", boxes=pair, spare="ann  lee ").files
    assert [each.action for each in entry.faces] == ["spared", "altered"]


def test_strict_mode_does_not_pass_for_having_blurred_a_photo(guise):
    assert "blurred nothing in 1 photo" in guise("alter a.png -o out.png --strict")[1]


def test_what_a_name_did_to_other_faces_is_said_but_not_published(guise):
    stills.saved(Path("c.png"), pixels("a.png")[:, ::-1] // 2)
    guise("key new k.key")
    guise(line := "alter a.png c.png -o out --identity pseudonym --key-file k.key --overwrite")
    Path("t.csv").write_text("file,person\na.png,Eileen")
    out = guise(f"{line} --people t.csv --summary s.html")[1]
    assert "with a pseudonym: 1." in out and "'eileen'" in out and "eileen" not in Path("s.html").read_text()


@pytest.mark.parametrize("change", ["dismissed", "added"])
def test_a_table_counts_faces_as_detect_printed_them(guise, pair, change):
    faces = pair["files"][0]["faces"]
    if change == "added":
        faces.append({"box": [5, 200, 30, 30]})
    faces[0]["action"] = "dismiss" if change == "dismissed" else "cover"
    guise("key new k.key")
    Path("t.csv").write_text("file,person,face\ntwo.png,Grace,2")
    assert alter_with(guise, pair, "--identity pseudonym --key-file k.key --people t.csv")[0] == 0
    assert report()["achieved"] == {"pseudonyms": 1, "unnamed": 0, "faces_left_out": 0}


@pytest.mark.parametrize(("more", "action"), [("", "covered"), ("--children alter", "altered")])
def test_a_reviewer_can_say_that_a_face_is_a_childs(guise, pair, more, action):
    pair["files"][0]["faces"][0]["child"] = True
    alter_with(guise, pair, more)
    faces = report()["files"][0]["faces"]
    assert [(each["child"], each["action"]) for each in faces] == [(True, action), (False, "altered")]


def test_only_an_action_lifts_a_childs_cover(guise, pair, monkeypatch):
    monkeypatch.setattr("guise.core.analysis.analysis.is_child", lambda _: True)
    pair["files"][0]["faces"][0]["action"] = "alter"
    alter_with(guise, pair)
    assert [each["action"] for each in report()["files"][0]["faces"]] == ["altered", "covered"]


def test_a_covered_child_counts_towards_no_scheme_and_enters_no_registry(guise, pair):
    pair["files"][0]["faces"][0]["child"] = True
    status, _, err = alter_with(guise, pair, "--identity k-same --k 2")
    assert status == 2 and "these pictures have 1" in err
    guise("key new k.key")
    alter_with(guise, pair, "--identity pseudonym --key-file k.key")
    (person,) = json.loads(guise("people list --key-file k.key --json")[1])["people"]
    assert [each["face"] for each in person["faces"]] == [2]


def test_a_match_is_not_denied_where_it_was_overruled_or_not_written(guise, pair):
    pair["files"][0]["faces"][0]["action"] = "cover"
    out = alter_with(guise, pair, "--spare a.png")[1]
    assert "overrules" in out and "sure match" not in out
    status, out, _ = guise("alter two.png -o out.png --spare a.png")
    assert status == 1 and "sure match" not in out


def test_a_scheme_with_too_few_people_names_the_files_that_it_could_not_count(guise):
    guise("alter a.png -o out/")
    status, _, err = guise("alter a.png b.jpg -o out --identity k-same --k 2")
    assert status == 2 and "without 1 file" in err and "already exists" in err


def test_a_stopped_scheme_is_not_overstated_nor_promised_to_go_on(guise, monkeypatch):
    monkeypatch.setattr(batch, "export_all", lambda jobs, how, *_, **__: [export_photo(jobs[0], how)])
    status, _, err = guise("alter a.png b.jpg -o out --identity l-diverse --l 2 --summary s.html")
    assert status == 130 and "--overwrite starts again" in err
    assert "in the end covered or not written" in Path("s.html").read_text()


def test_a_reversible_project_is_not_silently_exported_without_recovery(guise):
    picture = SavedPicture(Path("a.png").absolute(), Path("a.png"))
    save_project(Project(Recipe(), (picture,), export=ExportChoice(reversible=True)), Path("p.guise"))
    status, _, err = guise("alter p.guise -o out.png")
    assert status == 2 and "--no-reversible" in err
    assert guise("alter p.guise -o out.png --no-reversible")[0] == 0
    guise("key new k.key")
    assert guise("alter p.guise -o two.png --key-file k.key")[0] == 0
    assert [each.name for each in Path().glob("*.recovery")] == ["two.png.recovery"]


@pytest.mark.parametrize("mark", [{"child": True}, {"action": "spare"}, {"box": [0, 0, 20, 20]}])
def test_resume_skips_a_photo_in_which_a_face_got_no_pseudonym(guise, pair, mark):
    pair["files"][0]["faces"][0] |= mark
    Path("boxes.json").write_text(json.dumps(pair))
    guise("key new k.key")
    command = "alter two.png -o out.png --boxes boxes.json --identity pseudonym --key-file k.key --resume"
    assert guise(command)[0] == 0 and "(1 earlier)" in guise(command)[1]


def test_score_takes_nobody_else_for_a_face_under_a_large_cover(guise, monkeypatch):
    monkeypatch.setattr(models_of({}).matcher, "threshold", 2)  # her twin is then no more than a lookalike
    stills.saved(Path("two.png"), twins := np.hstack([pixels("a.png")] * 2))
    twins[:, :256] = 0
    stills.saved(Path("out.png"), twins)
    faces = json.loads(guise("score two.png out.png --json")[1])["faces"]
    assert [each["similarity"] > 0.5 for each in faces] == [False, True]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
@pytest.mark.parametrize("names", [["a.png "], ["a.png", "a.png ", " a.png"]])
def test_boxes_find_a_file_whose_name_has_a_space_at_an_end(tmp_path, monkeypatch, names):
    monkeypatch.chdir(tmp_path)
    for name in names:
        Path(name).write_text(name)
    listing = {"files": [{"input": name, "sha256": f"{number}"} for number, name in enumerate(names)]}
    marks = read_boxes(listing, [*map(Path, names)], Recipe())
    assert [marks[Path(name)].digest for name in names] == [Digest(f"{n}") for n in range(len(names))]
