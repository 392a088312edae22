"""A video's safeguards, from the command line, with the real recogniser."""

import json
from pathlib import Path

import numpy as np
import pytest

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
