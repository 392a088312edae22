from dataclasses import replace

import cv2
import numpy as np
import pytest

from guise.core.detection.attributes import Reading
from guise.core.detection.detect import find_faces
from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import UsageError
from guise.core.domain.outcome import STILL_MATCHED
from guise.core.domain.recipe import Recipe, Target
from guise.core.schemes.keys import new_key
from guise.core.schemes.plan import Options
from guise.core.tracking.offline import track_offline
from guise.core.tracking.track import LOST
from guise.core.tracking.tracker import Tracked
from guise.core.video.recipes import check_request
from tests import clips
from tests.loaded import MODELS

ROOM = clips.backdrop()


def parts_of(live, pictures):
    scenes = track_offline(clips.frames(pictures), "built-in")
    return [live.assign(s.frame.pixels, s.faces, float(s.frame.time), cut=bool(s.cut)) for s in scenes]


def assign(live, picture, now):
    faces = [Tracked(number, face) for number, face in enumerate(find_faces(picture))]
    return live.assign(picture, faces, now, cut=False)


def seeds(parts):
    """The seeds of a frame's altered faces, from left to right."""
    ordered = sorted(parts, key=lambda part: part.analysis.face.box)
    return [part.recipe.seed for part in ordered if part.action == "altered"]


def test_a_person_keeps_their_face_across_cuts_and_another_in_their_place_does_not_take_it(
    new_faces, eileen, grace
):
    shots = [(0, eileen, 60), (2, grace, 60), (3, eileen, 220)]
    pictures = [clips.stage(clips.backdrop(room), (who, x, 40)) for room, who, x in shots for _ in range(2)]
    first, _, second, _, third, _ = map(seeds, parts_of(new_faces(), pictures))
    assert first == third != second and len(first) == len(second) == 1


def test_people_who_cross_keep_their_own_faces(new_faces, eileen, grace):
    pictures = [clips.stage(ROOM, (eileen, 10 + 15 * n, 40), (grace, 255 - 15 * n, 50)) for n in range(17)]
    parts = parts_of(new_faces(), pictures)
    assert len(set(seeds(parts[0]))) == 2
    assert seeds(parts[-1]) == seeds(parts[0])[::-1]
    assert {part.action for frame in parts[:4] + parts[-3:] for part in frame} == {"altered"}


def test_a_slider_keeps_the_drawn_face_and_a_new_seed_changes_it(new_faces, eileen):
    live, picture = new_faces(), clips.stage(ROOM, (eileen, 60, 40))
    before = assign(live, picture, 0)[0].recipe
    live._tracks[0].who.person.attempt = Attempt(2, 0.5)  # as a check may leave it
    live.recipe = replace(live.recipe, age=Target(("old",)))
    (part,) = assign(live, picture, 0.04)
    assert (part.recipe, part.attempt) == (replace(before, age=Target(("old",))), Attempt(2, 0.5))
    live.recipe = replace(live.recipe, seed=2)
    assert assign(live, picture, 0.08)[0].recipe.seed != before.seed


def test_a_face_that_starts_to_match_is_covered_and_never_drawn_again(new_faces, eileen, monkeypatch):
    live, picture = new_faces(checked=True), clips.stage(ROOM, (eileen, 60, 40))

    def set_bar(similarity):
        for name in ("threshold", "catch_threshold"):
            monkeypatch.setattr(live.gallery.matcher, name, similarity)

    set_bar(0.99)
    first = assign(live, picture, 0)[0]
    assert first.action == "altered" and first.checked.matched is False
    assert assign(live, picture, 0.5)[0].checked == first.checked
    set_bar(-1.0)
    assert [assign(live, picture, now)[0].outcome.reason for now in (1.1, 1.2)] == [STILL_MATCHED] * 2
    set_bar(0.99)
    last = assign(live, picture, 1.6)[0]
    assert last.action == "altered" and (last.recipe.seed, last.attempt.draw) == (
        first.recipe.seed,
        first.attempt.draw,
    )


def test_a_face_that_comes_nearer_is_checked_before_its_time(new_faces, eileen, monkeypatch):
    live, picture = new_faces(checked=True), clips.stage(ROOM, (eileen, 60, 40))
    for name in ("threshold", "catch_threshold"):
        monkeypatch.setattr(live.gallery.matcher, name, 0.8)
    nearer = cv2.resize(picture, None, fx=1.5, fy=1.5)
    frames = [(picture, 0), (picture, 0.2), (nearer, 0.4), (nearer, 0.6)]
    assert len({assign(live, *frame)[0].checked.similarity for frame in frames}) == 2


def test_a_face_that_only_just_passes_is_covered(new_faces, eileen, monkeypatch):
    live, picture = new_faces(checked=True), clips.stage(ROOM, (eileen, 60, 40))
    matcher = live.gallery.matcher
    monkeypatch.setattr(matcher, "id", "another")  # whose templates cannot steer
    close = matcher.threshold - 0.02
    original, altered = np.array([[1, 0], [close, np.sqrt(1 - close**2)]]) @ np.eye(2, 512)
    monkeypatch.setattr(
        matcher, "embed", lambda faces: np.array([original if p is picture else altered for p, _ in faces])
    )
    assert assign(live, picture, 0)[0].outcome.reason == STILL_MATCHED


def test_a_face_on_the_edge_of_being_alterable_does_not_blink(new_faces, eileen):
    live, picture = new_faces(), clips.stage(ROOM, (eileen, 60, 40))
    (clear,) = find_faces(picture)
    faces = {"A": clear, "c": replace(clear, problem="turned away")}
    seen = [
        live.assign(picture, [Tracked(1, faces[each])], n / 4, cut=False)
        for n, each in enumerate("AAAAcAcAcAAAAA")
    ]
    assert "".join(part.action[0] for (part,) in seen) == "aaaacaccccccca"


@pytest.fixture
def hand_scene(eileen):
    """A picture, the same with skin over the whole face, and a track that stays on either."""
    picture = clips.stage(ROOM, (eileen, 60, 40))
    (face,) = find_faces(picture)
    x, y, width, height = map(round, face.box)
    skin = np.median(picture[y : y + height, x : x + width], axis=(0, 1)).tolist()
    hand = cv2.rectangle(picture.copy(), (x - 20, y - 20), (x + width + 20, y + height + 20), skin, -1)
    return picture, hand, [Tracked(1, face)]


@pytest.fixture
def unseen_by_the_parser(monkeypatch):
    """The patch of skin then stands for a face: an adult's, whatever the reader makes of it."""
    monkeypatch.setattr("guise.core.analysis.analysis._LEAST_VISIBLE", 0)
    monkeypatch.setattr(Reading, "child", 0.0)


@pytest.mark.usefixtures("unseen_by_the_parser")
def test_a_hand_that_the_mesh_stays_on_is_covered_and_leaves_the_new_face_as_it_was(new_faces, hand_scene):
    live, (picture, hand, track) = new_faces(checked=True), hand_scene
    frames = [(picture, 0), (hand, 0.5), (hand, 1.2), (picture, 1.3)]
    first, *hidden, last = (live.assign(each, track, now, cut=False)[0] for each, now in frames)
    assert [part.action for part in hidden] == ["covered"] * 2
    assert last.action == "altered" and last.recipe == first.recipe
    assert np.array_equal(last.analysis.residual, first.analysis.residual)


def test_a_face_that_something_hides_stays_covered(new_faces, hand_scene):
    live, (picture, hand, track) = new_faces(), hand_scene
    parts = [live.assign(hand if n else picture, track, n / 2, cut=False)[0] for n in range(12)]
    assert [part.outcome.reason for part in parts] == [None] + ["hidden"] * 11


@pytest.mark.usefixtures("unseen_by_the_parser")
def test_a_lasting_change_of_looks_is_covered_only_once(new_faces, hand_scene):
    live, (picture, changed, track) = new_faces(), hand_scene
    parts = [live.assign(changed if n else picture, track, n / 2, cut=False)[0] for n in range(12)]
    assert "".join(part.action[0] for part in parts) == "acccaaaaaaaa"
    assert {part.person for part in parts} == {1}


def test_only_the_referenced_person_is_spared_even_if_the_track_slips(new_faces, eileen, grace):
    live = new_faces()
    hers, others = (clips.stage(ROOM, (who, 60, 40)) for who in (eileen, grace))
    reference = live.gallery.matcher.embed([(hers, find_faces(hers)[0].keypoints)])[0]
    live.options = Options(references=[reference])
    assert assign(live, hers, 0)[0].action == "spared"
    assert assign(live, others, 0.04)[0].action == "altered"
    twice = clips.stage(ROOM, (eileen, 60, 40), (eileen, 220, 40))
    live.restart()
    assert sorted(part.action for part in assign(live, twice, 9)) == ["altered", "spared"]


def test_a_pseudonym_follows_the_key_and_not_the_run(new_faces, eileen, tmp_path):
    picture = clips.stage(ROOM, (eileen, 60, 40))
    for name in "ab":
        new_key(tmp_path / name)
    one, again, other = (
        seeds(
            assign(
                new_faces(Recipe(identity="pseudonym"), options=Options(key_file=tmp_path / name)), picture, 0
            )
        )
        for name in "aab"
    )
    assert one == again != other
    live = new_faces(Recipe(identity="pseudonym"), options=Options(key_file=tmp_path / "a"))
    assign(live, picture, 0)
    live.options = Options(key_file=tmp_path / "b")
    assert seeds(assign(live, picture, 0.04)) == other


def test_l_diverse_takes_one_of_the_stored_identities(new_faces, eileen):
    live = new_faces(Recipe(identity="l-diverse", seed=4), options=Options(diversity=3))
    residual = assign(live, clips.stage(ROOM, (eileen, 60, 40)), 0)[0].recipe.residual
    assert any(np.allclose(residual, MODELS.face_model.draw_identity(4, number)) for number in range(3))


@pytest.mark.parametrize(("identity", "words"), [("k-same", "batch of photos"), ("pseudonym", "need a key")])
def test_what_cannot_be_done_is_refused(identity, words):
    with pytest.raises(UsageError, match=words):
        check_request(Recipe(identity=identity), MODELS.face_model, Options())


def test_sparing_someone_who_has_left_does_not_pass_to_a_stranger_who_is_taken_for_them(
    new_faces, eileen, grace, monkeypatch
):
    live, (hers, others) = new_faces(), (clips.stage(ROOM, (who, 60, 40)) for who in (eileen, grace))
    number = assign(live, hers, 0)[0].person
    known = live._tracks[0].who.person
    assign(live, ROOM, 1)
    live.own = {number: Recipe(action="spare")}
    monkeypatch.setattr(live.gallery, "recognise", lambda *_: known)
    assert [assign(live, others, now)[0].action for now in (2, 2.04, 2.08)] == ["altered"] * 3
    assign(live, ROOM, 3)
    assert assign(live, hers, 4)[0].action == "spared"


def test_someone_who_is_chosen_is_spared_while_unbroken_and_a_stranger_after_a_gap_is_not(
    new_faces, eileen, grace
):
    live, (hers, others) = new_faces(), (clips.stage(ROOM, (who, 60, 40)) for who in (eileen, grace))
    live.own = {assign(live, hers, 0)[0].person: Recipe(action="spare")}
    (face,) = find_faces(hers)

    def action(problem, now):
        return live.assign(hers, [Tracked(0, replace(face, problem=problem))], now, cut=False)[0].action

    assert [action(None, 1), action("turned away", 2), action(LOST, 3)] == ["spared", "spared", "covered"]
    assert "spared" not in {assign(live, others, now)[0].action for now in (4, 5, 6, 7, 8)}
    assert assign(live, hers, 9)[0].action == "spared"


def test_someone_who_has_looked_like_a_child_stays_covered(new_faces, eileen, monkeypatch):
    live, picture, actions = new_faces(), clips.stage(ROOM, (eileen, 60, 40)), []
    for now, bar in enumerate((0, 1, 0, 1)):
        monkeypatch.setattr("guise.core.detection.attributes.CHILD_BAR", bar)
        actions.append(assign(live, picture, now)[0].action)
    assert actions == ["covered"] * 4
