"""One analysis, and edits that are rendered from it."""

import json
import os
import random
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from guise.core.detection.attributes import Reading
from guise.core.detection.detect import find_faces
from guise.core.domain.errors import InputError
from guise.core.domain.outcome import CHILD, Outcome, Risk
from guise.core.domain.recipe import Recipe, Target
from guise.core.domain.region import Region
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader
from guise.core.render.design import design_of
from guise.core.schemes import registry
from guise.core.schemes.keys import new_key
from guise.core.schemes.plan import Options
from guise.core.tracking.track import LOST
from guise.core.video import analysis, cache, rendering
from guise.core.video.alter import alter_video
from guise.core.video.analysis import analyse_video
from guise.core.video.doubles import without_doubles
from guise.core.video.edit import Edit, Mask, Tracklet
from guise.core.video.edit_file import edit_values, read_edit
from guise.core.video.masks import with_keyframe
from guise.core.video.rendering import Stretch, VideoRenderer, moments
from guise.core.video.restoring import edit_for, listing, saved_from
from guise.core.video.tracks import TrackLog
from tests import clips
from tests.loaded import MODELS

RECIPE, CUT, LENGTH = Recipe(seed=1), 14, 20
BADGE = np.random.default_rng(0).integers(0, 255, (4, 5, 3), np.uint8).repeat(6, axis=0).repeat(6, axis=1)


def places(frame):
    """Of Eileen and Grace, who have changed sides after the cut."""
    return (20 + frame, 240) if frame < CUT else (230, 30)


@pytest.fixture(scope="module")
def film(tmp_path_factory, eileen, grace):
    pictures = [
        clips.stage(
            clips.backdrop(0 if n < CUT else 2),
            *((who, x, 30) for who, x in zip((eileen, grace), places(n), strict=True)),
            *[(BADGE, 100 + 9 * n, 170)] * (n < CUT),
        )
        for n in range(LENGTH)
    ]
    return clips.save(tmp_path_factory.mktemp("film") / "talk.mp4", pictures)


@pytest.fixture(scope="module")
def video(film):
    with VideoReader(film) as reader, analyse_video(reader, MODELS) as video:
        yield video


@pytest.fixture
def new_renderer(film, video, request):
    def make():
        renderer = VideoRenderer(film, video, MODELS, Options(), checked=False)
        request.addfinalizer(renderer.close)
        return renderer

    return make


@pytest.fixture
def edit(video):
    return Edit(RECIPE, video.tracklets)


def person_at(edit, video, frame, x):
    (track,) = [n for n, face in video.faces(frame).items() if x < face.box[0] < x + 60]
    return edit.tracklet_at(track, frame)


def actions(renderer, edit, frame):
    """Eileen's and Grace's."""
    faces = sorted(renderer.faces(edit, frame), key=lambda face: face.analysis.face.box, reverse=frame >= CUT)
    return [face.action for face in faces]


def test_people_are_linked_across_a_cut_and_no_track_crosses_it(video, edit):
    assert video.cuts == [0, CUT] and len(edit.lanes) == 2
    for lane in edit.lanes.values():
        assert [(each.first, each.last, each.sure) for each in lane] == [(0, CUT - 1, True), (CUT, 19, True)]
    assert person_at(edit, video, 0, 20).person == person_at(edit, video, CUT, 230).person


def test_any_frame_is_previewed_exactly_as_it_is_exported(
    film, video, edit, new_renderer, tmp_path, monkeypatch
):
    witness = person_at(edit, video, 0, 20).person
    edit = edit.with_person(witness, recipe=replace(RECIPE, age=Target(("old",)))).treated(
        3 - witness, "cover", (5, 9)
    )
    painted = []
    monkeypatch.setattr(
        "guise.core.media.video.copy.VideoCopy.write", lambda _, __, pixels, ___: painted.append(pixels)
    )
    saved = read_edit(json.loads(json.dumps(edit_values(saved_from(edit, video)))))
    alter_video(film, tmp_path / "out.mkv", RECIPE, MODELS, verify=False, saved=saved, export=VideoExport())
    renderer = new_renderer()
    for frame in (12, 3, 19, 9, 10, CUT):
        assert np.array_equal(renderer.show(edit, frame).frame.pixels, painted[frame])


def test_a_person_is_designed_once_for_all_their_key_frames(edit, new_renderer):
    renderer, before = new_renderer(), design_of.cache_info().misses
    for number in (0, CUT):
        renderer.show(edit, number)
    assert design_of.cache_info().misses - before == len(edit.lanes)


def test_stepping_back_decodes_nothing_again(edit, new_renderer, monkeypatch):
    renderer = new_renderer()
    renderer.show(edit, 3)
    renderer.show(edit, 9)
    monkeypatch.setattr("guise.core.media.video.track.Decoder", None)
    assert renderer.show(edit, 8).frame.time < renderer.show(edit, 9).frame.time


def test_a_far_frame_is_drafted_without_decoding_and_leaves_no_trace(film, edit, new_renderer, monkeypatch):
    exact = new_renderer().show(edit, 13)
    monkeypatch.setattr(rendering, "_FAR", 5 * exact.frame.pixels[..., 0].size)
    with VideoReader(film) as reader, analyse_video(reader, MODELS, keep=True) as video:
        renderer = VideoRenderer(film, video, MODELS, Options(), checked=False)
        assert renderer.is_far(edit, 13) and not renderer.is_far(edit, 2)
        with monkeypatch.context() as patch:
            patch.setattr(VideoReader, "frame_at", None)
            draft = renderer.draft(edit, 13)
        assert clips.change(draft.original.pixels, exact.original.pixels, np.s_[170:194, 217:247]) < 15
        for x in places(13):
            assert clips.change(draft.original.pixels, draft.frame.pixels, clips.features(x, 30)) > 7
        assert np.array_equal(renderer.show(edit, 13).frame.pixels, exact.frame.pixels)
        assert not renderer.is_far(edit, 12)
        renderer.close()


def test_a_reference_spares_one_person_in_every_frame_and_nobody_else(video, eileen, new_renderer):
    photo = clips.stage(clips.backdrop(), (eileen, 60, 40))
    reference = MODELS.matcher.embed([(photo, find_faces(photo)[0].keypoints)])[0]
    edit, renderer = edit_for(video, RECIPE, MODELS.matcher, references=[reference]), new_renderer()
    assert [actions(renderer, edit, n) for n in range(LENGTH)] == [["spared", "altered"]] * LENGTH


def test_doubt_means_altered_and_flagged(video, edit, new_renderer):
    later, renderer = person_at(edit, video, CUT, 230), new_renderer()
    edit = edit.treated(later.person, "spare").with_tracklets([later], sure=False)
    assert actions(renderer, edit, 0)[0] == "spared" and actions(renderer, edit, CUT)[0] == "altered"
    (flagged,) = [each for each in renderer.stretches(edit) if each.outcome.maybe_spared]
    assert (flagged.first, flagged.last, flagged.outcome.risk) == (CUT, 19, Risk.DOUBT)


def test_spans_splits_merges_and_dismissals(video, edit, new_renderer):
    hers, renderer = person_at(edit, video, 0, 20), new_renderer()
    spanned = edit.treated(hers.person, "spare", (2, 6)).treated(hers.person, "cover", (6, 7))
    assert "".join(actions(renderer, spanned, n)[0][0] for n in range(1, 9)) == "asssscca"
    split = edit.treated(hers.person, "spare").split(hers, 5)
    assert [actions(renderer, split, n)[0] for n in (4, 5, CUT)] == ["spared", "altered", "spared"]
    assert actions(renderer, split.merged(3, hers.person), 5)[0] == "spared"
    assert actions(renderer, edit.treated(hers.person, "cover").split(hers, 5), 5)[0] == "covered"
    shown = renderer.show(edit.with_tracklets([hers], dismissed=True), 0)
    assert clips.change(shown.original.pixels, shown.frame.pixels, np.s_[:, :150]) == 0
    assert max(face.outcome.risk for face in shown.faces) == Risk.EXPOSED


@pytest.mark.parametrize(("into", "asked"), [("spare", "sssaasss"), ("cover", "cccccccc")])
def test_a_part_in_which_a_spared_person_is_altered_stays_hidden_through_a_merge(into, asked):
    edit = Edit(RECIPE, (Tracklet(0, 0, 2, 1), Tracklet(1, 3, 7, 2))).treated(1, into)
    merged = edit.treated(2, "spare").treated(2, "alter", (1, 4)).merged(2, 1)
    assert "".join(merged.action_at(1, n)[0] for n in range(8)) == asked


def test_a_saved_edit_that_makes_one_person_of_two_in_view_together_opens_and_spares_neither(
    video, edit, new_renderer
):
    merged = edit.treated(1, "spare").merged(2, 1)
    saved = read_edit(json.loads(json.dumps(edit_values(saved_from(merged, video)))))
    opened, renderer = edit_for(video, RECIPE, MODELS.matcher, saved), new_renderer()
    outcomes = [face.outcome for n in (0, CUT) for face in renderer.faces(opened, n)]
    assert [(each.action, each.maybe_spared) for each in outcomes] == [("altered", True)] * 4


@pytest.mark.parametrize(("lost_from", "sure"), [(8, True), (9, False)])
def test_a_merge_is_doubted_in_every_shot_unless_only_a_lost_faces_place_was_shared(lost_from, sure):
    hers, theirs = Tracklet(0, 0, 10, 1), (Tracklet(1, 8, 15, 2), Tracklet(2, 30, 40, 2))
    logs = [TrackLog(0, 10, starts=[0, lost_from], problems=[None, LOST])]
    logs += [TrackLog(each.first, each.last, starts=[each.first], problems=[None]) for each in theirs]
    video = SimpleNamespace(tracklets=(hers, *theirs), logs=logs)
    merged = without_doubles(Edit(RECIPE, video.tracklets).merged(2, 1), video, video.tracklets)
    assert [each.sure for each in merged.lanes[1]] == [True, sure, sure]


@pytest.mark.parametrize("copy", [0.97, 0.999])
def test_the_halves_of_a_split_get_two_pseudonyms(film, video, edit, tmp_path, monkeypatch, copy):
    monkeypatch.setattr(registry, "COPY", copy)  # whether the halves pass for one photograph
    new_key(key := tmp_path / "story.key")
    whole, hers = replace(edit, recipe=Recipe(identity="pseudonym")), person_at(edit, video, CUT, 230)

    def seeds(edit, *people):
        renderer = VideoRenderer(film, video, MODELS, Options(key_file=key), checked=False)
        return [renderer.person(edit, each).recipe.seed for each in people]

    before, split = seeds(whole, hers.person), whole.split(hers, CUT)
    later, earlier = seeds(split, 3, hers.person)
    assert later != earlier and seeds(split, hers.person, 3) == [earlier, later]
    assert seeds(split.merged(3, hers.person), hers.person) == before
    assert len(registry.registry_of(key).people) == (1 if copy < 0.99 else 2)


def test_a_child_is_covered_in_all_their_frames(edit, new_renderer, monkeypatch):
    chances = iter([1.0, 1.0, 0.0] * 99)
    monkeypatch.setattr(Reading, "child", property(lambda _: next(chances)))
    renderer = new_renderer()
    assert {face.outcome.reason for n in range(LENGTH) for face in renderer.faces(edit, n)} == {CHILD}


def test_random_edits_come_back_from_their_file(video, edit):
    chance = random.Random(1)
    for _ in range(25):
        tracklet, person = chance.choice(edit.tracklets), chance.choice(list(edit.lanes))
        edit = chance.choice(
            [
                edit.split(tracklet, chance.randint(tracklet.first, tracklet.last)),
                edit.merged(tracklet.person, person),
                edit.treated(person, chance.choice(["spare", "cover"]), chance.choice([None, (3, 16)])),
                edit.with_tracklets([tracklet], dismissed=chance.random() < 0.5, sure=chance.random() < 0.5),
            ]
        )
        edit = without_doubles(edit, video)
        saved = read_edit(json.loads(json.dumps(edit_values(saved_from(edit, video)))))
        again = edit_for(video, RECIPE, MODELS.matcher, saved)
        for frame in range(LENGTH):
            for track in video.faces(frame):
                one, other = (
                    replace(each.tracklet_at(track, frame), first=0, last=0) for each in (edit, again)
                )
                assert one == other and edit.person(one.person) == again.person(one.person)


def test_a_reviewed_listing_leaves_no_face_out(video, new_renderer):
    values = listing(video, MODELS)
    assert values["people"][0]["apparent"].keys() == {"gender", "race", "age"}
    missed = {"boxes": [[2, 150, 20, 30, 30], [6, 190, 20, 30, 30]]}
    values["people"] = [values["people"][0] | {"action": " Spare"}, {"person": 9, "tracks": [missed]}]
    edit = edit_for(video, RECIPE, MODELS.matcher, read_edit(values))
    assert sorted(actions(new_renderer(), edit, 4)) == ["altered", "spared"]
    assert edit.regions_at(4)[0].box[0] == pytest.approx(170, abs=6) and not edit.regions_at(7)
    with pytest.raises(InputError, match="another video"):
        edit_for(video, RECIPE, MODELS.matcher, read_edit(values | {"fingerprint": "0"}))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"people": [{"action": "spair", "tracks": []}]}, "not 'spair'"),
        ({"people": [{"tracks": [{"boxes": [[0, 0, 0, 9, 9]], "sure": "false"}]}]}, "true or false"),
        ({"people": [{"tracks": [{"boxes": [[-1, 0, 0, 9, 9]]}]}]}, "whole number"),
        ({"regions": [{"box": [0, 0, 0, 9]}]}, "no size"),
        ({"people": [{}]}, "'tracks' is missing"),
    ],
)
def test_a_slip_in_a_file_is_named(values, words):
    with pytest.raises(InputError, match=words):
        read_edit(values)


def test_a_mask_is_tracked_both_ways_to_the_cut_and_corrected_by_a_keyframe(film, video):
    def off(mask, frame):
        return np.abs(np.subtract(mask.at(frame).box, (100 + 9 * frame, 170, 30, 24))).max()

    with VideoReader(film) as reader:
        mask = with_keyframe(Region((154, 170, 30, 24)), 6, (154, 170, 30, 24), video, reader)
        assert (mask.first, mask.last) == (0, CUT - 1) and max(off(mask, n) for n in range(CUT)) < 3
        corrected = with_keyframe(mask, 10, (185, 165, 40, 34), video, reader)
    assert corrected.keys == (6, 10) and corrected.at(10).box == pytest.approx((185, 165, 40, 34))
    assert np.allclose(corrected.boxes[:7], mask.boxes[:7]) and corrected.at(13).box[2] > 36


def test_a_mask_stays_on_a_badge_while_someone_passes_before_it(tmp_path):
    coat = np.random.default_rng(1).integers(0, 255, (30, 10, 3), np.uint8).repeat(7, 0).repeat(7, 1)
    room, box = clips.stage(clips.backdrop(), (BADGE, 130, 100)), (130, 100, 30, 24)
    source = clips.save(tmp_path / "in.mp4", [clips.stage(room, (coat, 9 * n, 0)) for n in range(30)])
    with VideoReader(source) as reader, analyse_video(reader, MODELS) as video:
        mask = with_keyframe(Region(box), 0, box, video, reader)
    assert mask.last == 29 and np.allclose(mask.boxes, box, atol=6)


def test_a_mask_keeps_up_with_a_small_fast_thing_and_does_not_leap_to_its_twin(tmp_path):
    thing, room = cv2.resize(BADGE, (15, 12), interpolation=cv2.INTER_AREA), clips.backdrop()
    places = [(40, 100), (40, 100), (75, 104), (115, 98), (80, 90), (80, 90)]
    room = clips.stage(room, (thing, 80, 155))
    pictures = [*(clips.stage(room, (thing, *each)) for each in places), room]
    source, box = clips.save(tmp_path / "in.mp4", pictures), (37, 97, 21, 18)
    with VideoReader(source) as reader, analyse_video(reader, MODELS) as video:
        mask = with_keyframe(Region(box), 0, box, video, reader)
    assert np.allclose(np.array(mask.boxes)[:, :2] + 3, [*places, places[-1]], atol=3)


def test_a_keyframe_brings_back_a_mask_that_strayed_off_the_edge_but_not_one_cut_short(film, video):
    boxes = [(100 + 9 * n, 170, 30, 24) for n in range(4)]
    cut, strayed = (
        Mask(Region(boxes[0]), 0, (*boxes[:3], end), (0,)) for end in (boxes[3], (-20, 9, 30, 24))
    )
    with VideoReader(film) as reader:
        ends = [with_keyframe(each, 2, boxes[2], video, reader).last for each in (cut, strayed)]
    assert ends == [3, CUT - 1]


def test_the_cache_is_private_spares_a_second_pass_and_can_be_cleared(tmp_path, eileen, monkeypatch):
    source = clips.save(tmp_path / "a.mp4", [clips.stage(clips.backdrop(), (eileen, 60, 40))] * 2)
    passes, record = [], analysis._record
    monkeypatch.setattr(analysis, "_record", lambda *given: passes.append(record(*given)))

    def analysed(**how):
        with VideoReader(source) as reader, analyse_video(reader, MODELS, **how) as video:
            return len(passes), video.tracklets

    tracklets = analysed()[1]
    assert not cache.stored()
    assert [analysed(keep=True), analysed()] == [(2, tracklets)] * 2
    ((path, status),) = cache.stored().items()
    assert os.name == "nt" or not (status.st_mode | path.parent.stat().st_mode) & 0o077
    content = path.read_bytes()
    assert b"proxy 1" in content and list(path.parent.iterdir()) == [path]
    assert not any(plain in content for plain in (b"JFIF", b"cuts", b"x264"))  # portraits, index, small copy
    path.write_bytes(content[: len(content) // 2] + bytes(len(content) // 2))
    assert analysed(keep=True) == (3, tracklets)
    cache.clear()
    assert not any(cache.folder().iterdir())


def test_the_review_goes_to_where_a_doubtful_face_shows_and_not_to_its_empty_place():
    tracklet, doubtful = Tracklet(0, 0, 40, 1), Outcome((0, 0, 9, 9), "covered", doubtful=True)
    spans = (0, 9, True), (10, 12, False), (13, 20, True), (30, 40, True)
    stretches = [Stretch(tracklet, first, last, doubtful, lost=lost) for first, last, lost in spans]
    assert [each.first for each in moments(stretches)] == [10, 30]
    beside = Stretch(Tracklet(1, 5, 15, 1), 5, 15, doubtful)  # the same person's, on a passing hand
    assert [each.first for each in moments([*stretches, beside])] == [5, 10, 30]
