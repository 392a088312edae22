"""A video's safeguards, from the command line, with the real recogniser."""

import json
from pathlib import Path

import numpy as np
import pytest

from guise.core.export import listing
from guise.loading import models_of
from tests import clips

LINE = np.s_[100:104, 300:]


@pytest.fixture
def clip(guise, portrait):
    picture = clips.stage(clips.backdrop(), (clips.head(portrait), 60, 40))
    picture[LINE] = 255  # far from her, for strict mode to blur
    return clips.save(Path("in.mp4"), [picture] * 3)


def face_in(report):
    (face,) = json.loads(Path(report).read_text())["files"][0]["faces"]
    return face


def test_an_export_is_checked_and_strict_mode_holds(guise, clip):
    assert guise("alter in.mp4 -o out.mp4 --seed 1 --strict --report r.json")[0] == 0
    face = face_in("r.json")
    assert face["matched"] is False and face["encoded"] and face["checks"] and face["similarity"] < 0.3
    assert (
        min(clips.change(clips.load(clip)[0][0], each, LINE) for each in clips.load(Path("out.mp4"))[0]) > 10
    )


def test_a_recognisable_person_is_warned_of(guise, clip):
    _, out, err = guise("alter in.mp4 -o out.mp4 --identity-strength 0.1 --report r.json")
    assert "1 face still recognisable" in out + err and face_in("r.json")["verdict"] == "matched"


def test_a_close_one_is_warned_of(guise, clip, monkeypatch):
    for name, bar in (("catch_threshold", -0.5), ("threshold", 2)):
        monkeypatch.setattr(models_of({}).matcher, name, bar)
    _, out, err = guise("alter in.mp4 -o out.mp4 --identity average")
    assert "1 face too close to call" in out + err


def test_tracks_are_listed_and_taken_back(guise, clip):
    assert "in.mp4: 1 person\n  1: 0 to 0.08 s" in guise("detect in.mp4 --tracks")[1]
    listing = json.loads(guise("detect in.mp4 --tracks --json")[1])
    listing["files"][0]["people"][0]["Action"] = "spare"
    listing["files"][0]["regions"] = [{"box": [290, 90, 99, 30], "cover": "Solid"}]
    Path("boxes.json").write_text(json.dumps(listing))
    assert guise("alter in.mp4 -o out.mp4 --boxes boxes.json --report r.json")[0] == 0
    assert face_in("r.json")["verdict"] == "spared"
    assert max(each[LINE].max() for each in clips.load(Path("out.mp4"))[0]) < 100
    assert "1 video analysed" in guise("cache")[1] and "0 videos analysed" in guise("cache clear")[1]


def test_a_lone_box_on_a_video_is_refused(guise, clip):
    Path("boxes.json").write_text(
        json.dumps({"files": [{"input": "in.mp4", "faces": [{"box": [0, 0, 9, 9]}]}]})
    )
    status, _, err = guise("alter in.mp4 -o out.mp4 --boxes boxes.json")
    assert status == 1 and "--tracks" in err and not Path("out.mp4").exists()


@pytest.fixture
def reviewed(guise, clip):
    """Exports the clip with more fields for its person, their track and its entry."""
    listed = guise("detect in.mp4 --tracks --json")[1]

    def export(person=(), track=(), entry=(), more=""):
        (own,) = (listing := json.loads(listed))["files"]
        own["people"][0]["tracks"][0].update(track)
        own["people"][0].update(person)
        own.update(entry)
        Path("boxes.json").write_text(json.dumps(listing))
        return guise(f"alter in.mp4 -o out.mp4 --boxes boxes.json --report r.json --overwrite {more}")

    return export


COVERED = [{"first_frame": 1, "last_frame": 2, "action": "cover"}]
MOVING = {"boxes": [[0, 290, 90, 99, 30], [2, 292, 90, 99, 30]]}
TOGETHER = [MOVING | {"action": "cover"}, {"boxes": [[2, 60, 40, 99, 99]], "action": "spare"}]


@pytest.mark.parametrize(
    ("slip", "status", "words"),
    [
        ({"person": {"action": "spare", "span": COVERED}}, 2, "did you mean 'spans'"),
        ({"person": {"action": "spare", "last_frame": 1}}, 2, "cannot have the field 'last_frame'"),
        ({"person": {"acton": "cover"}}, 2, "did you mean 'action'"),
        ({"person": {"regions": [MOVING]}}, 2, "person 1 cannot have the field 'regions'"),
        ({"track": {"action": "spare", "spans": COVERED}}, 2, "a track of person 1 cannot have"),
        ({"track": {"action": "spare", "lastframe": 1}}, 2, "did you mean 'last_frame'"),
        ({"track": {"child": True}}, 2, "cannot have the field 'child'"),
        ({"person": {"spans": [COVERED[0] | {"end": 9}]}}, 2, "cannot have the field 'end'"),
        ({"track": {"end": "0:01"}}, 1, "end must be a number of seconds"),
        ({"track": {"end": 0.01, "last_frame": 1}}, 1, "is frame 0, but its last_frame is 1"),
        ({"entry": {"faces": [{"box": [60, 40, 99, 99], "time": 0, "child": True}]}}, 1, "by their tracks"),
        ({"entry": {"spans": COVERED}}, 2, "an entry cannot have the field 'spans'"),
        ({"entry": {"peple": []}}, 2, "did you mean 'people'"),
        ({"entry": {"regions": [{"box": [0, 0, 9, 9], "end": 1}]}}, 2, "cannot have the field 'end'"),
        ({"entry": {"regions": [{"box": [900, 0, 9, 9]}]}}, 1, "lies outside"),
        ({"person": {"tracks": [{"boxes": [[0, 900, 0, 9, 9]]}]}}, 1, "lies outside"),
        ({"person": {"tracks": TOGETHER}}, 1, "in view together"),
    ],
)
def test_a_slip_among_tracks_writes_nothing(reviewed, slip, status, words):
    result, _, err = reviewed(**slip)
    assert (result, Path("out.mp4").exists()) == (status, False) and words in err


def test_a_region_needs_only_its_boxes(reviewed):
    assert reviewed(entry={"regions": [MOVING | {"cover": "solid"}]})[0] == 0
    assert max(each[LINE].max() for each in clips.load(Path("out.mp4"))[0]) < 100


def test_a_spared_track_stays_under_a_spans_cover(reviewed):
    reviewed({"spans": COVERED}, {"action": "spare"})
    assert face_in("r.json")["frames"] == {"spared": 1, "altered": 0, "covered": 2}


@pytest.mark.parametrize(("action", "verdict"), [(None, "spared"), ("cover", "covered")])
def test_a_name_spares_unless_an_action_says_otherwise(reviewed, action, verdict):
    assert reviewed({"name": "Eileen", "action": action}, more="--spare eileen")[0] == 0
    assert face_in("r.json")["verdict"] == verdict


def test_another_part_of_a_video_is_not_outdated(guise, clip):
    Path("parts").mkdir()
    guise("alter in.mp4 -o parts/first.mp4 --trim 0-0.04")
    guise("alter in.mp4 -o parts/open.mp4 --trim 0-0.08 --identity keep")
    guise("alter in.mp4 -o parts/last.mp4 --trim 0.08-")
    guise("alter in.mp4 -o parts/ --trim 0.04- --remove-outdated --report r.json")
    assert {path.stem for path in Path("parts").iterdir()} == {"first", "open", "in"}
    assert json.loads(Path("r.json").read_text())["also_there"]["strangers"] == [str(Path("parts/open.mp4"))]


@pytest.mark.parametrize(
    ("edited", "spared"),
    [
        ({}, 3),
        ({"end": 0.05}, 2),
        ({"start": 0.05}, 1),
        ({"last_frame": 0}, 1),
        ({"start": 0.004, "end": 0.076}, 3),
    ],
)
def test_a_track_is_spared_only_within_its_edited_times_or_frames(reviewed, edited, spared):
    assert reviewed({"action": "spare"}, edited)[0] == 0
    faces = json.loads(Path("r.json").read_text())["files"][0]["faces"]
    assert sum(each["frames"]["spared"] for each in faces) == spared


@pytest.mark.parametrize("word", [{"child": True}, {"action": "covered"}])
def test_a_reviewers_word_covers_a_person(reviewed, word):
    assert reviewed(word)[0] == 0
    assert face_in("r.json")["frames"]["covered"] == 3 and face_in("r.json")["child"] == ("child" in word)


@pytest.mark.parametrize(("action", "verdict"), [(None, "covered"), ("alter", "unchecked")])
def test_only_an_action_lifts_a_childs_cover(reviewed, monkeypatch, action, verdict):
    monkeypatch.setattr("guise.core.analysis.keyframes.is_child", lambda _: True)
    reviewed({"action": action}, more="--no-verify")
    assert face_in("r.json")["verdict"] == verdict


def test_a_match_that_was_overruled_is_not_denied(reviewed):
    for _ in range(2):
        out = reviewed({"action": "cover"}, more="--spare a.png --resume")[1]
        assert "overrules" in out and "sure match" not in out
    assert "(1 earlier)" in out


def test_a_listed_child_is_taken_back_without_a_second_search(guise, clip, monkeypatch):
    monkeypatch.setattr("guise.core.detection.attributes.Reading.child", 1.0)
    Path("boxes.json").write_text(listed := guise("detect in.mp4 --json")[1])
    assert json.loads(listed)["files"][0]["faces"][0]["child"]
    monkeypatch.delattr(listing, "faces_of")
    assert guise("alter in.mp4 -o out.mp4 --boxes boxes.json --no-verify")[0] == 0


def test_a_matte_is_outdated_with_its_video(guise, clip):
    guise("alter in.mp4 -o out/old.mp4 --matte out/old-matte.mp4 --identity keep")
    out = guise("alter in.mp4 -o out/ --matte out/matte.mp4 --remove-outdated")[1]
    assert {path.stem for path in Path("out").iterdir()} == {"in", "matte"}
    assert "old-matte.mp4 (someone" not in out


def test_a_video_is_not_done_once_its_person_has_another_id(guise, clip):
    guise("key new k.key")
    keyed = "--identity pseudonym --key-file k.key --no-verify --resume --overwrite"
    guise(f"alter in.mp4 -o out.mp4 {keyed}")
    person = guise("people list --key-file k.key")[1].split()[0]
    guise(f"alter b.jpg -o out.jpg {keyed}")
    assert "(1 earlier)" in guise(f"alter in.mp4 -o out.mp4 {keyed}")[1]
    assert guise(f"people rename {person} Eileen --key-file k.key")[0] == 0
    assert "Wrote 1 of 1 file." in guise(f"alter in.mp4 -o out.mp4 {keyed}")[1]
    assert guise("people list --key-file k.key")[1].split()[0] == "eileen"


def test_lookalikes_in_view_together_get_two_pseudonyms(guise, portrait, portrait2, monkeypatch):
    monkeypatch.setattr("guise.core.schemes.registry.same_person_bar", lambda *_: -0.9)
    heads = (clips.head(portrait), 30, 40), (clips.head(portrait2), 220, 40)
    clips.save(Path("in.mp4"), [clips.stage(clips.backdrop(), *heads)] * 3)
    guise("key new k.key")
    assert (
        "2 altered" in guise("alter in.mp4 -o out.mp4 --identity pseudonym --key-file k.key --no-verify")[1]
    )
    assert len(json.loads(guise("people list --key-file k.key --json")[1])["people"]) == 2


def test_a_batch_of_videos_and_photos_has_l_identities_in_all(guise, portrait, monkeypatch):
    heads = [(clips.head(portrait), left, 40) for left in (20, 260)]
    for name in "xyz":
        clips.save(Path(f"{name}.mp4"), [clips.stage(clips.backdrop(), *heads)] * 3)
    drawn, model = [], type(models_of({}).face_model)
    draw = model.draw_identity
    monkeypatch.setattr(model, "draw_identity", lambda *given: drawn.append(given[1:3]) or draw(*given))
    command = "alter a.png x.mp4 y.mp4 z.mp4 -o out --identity l-diverse --l 2 --no-verify --jobs 1"
    assert guise(command)[0] == 0
    assert len(drawn) == 7 and len(set(drawn)) == 2
    assert all(one != other for one, other in zip(drawn[1::2], drawn[2::2], strict=True))
    assert guise(f"{command} --resume")[2].count("other settings") == 4  # or there would be two more
