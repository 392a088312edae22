import contextlib
import json
import threading
from dataclasses import replace

import av
import numpy as np
import pytest

from guise.core.domain.errors import Cancelled, InputError, OutputError
from guise.core.domain.outcome import STILL_MATCHED, Verdict
from guise.core.domain.recipe import Recipe
from guise.core.export.report import NO_FACE, WRITTEN, Entry
from guise.core.media.video.copy import VOICE_NOTES, VideoCopy
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.track import PictureTrack
from guise.core.schemes.plan import Options
from guise.core.video import alter as altering
from guise.core.video.alter import alter_video
from guise.core.video.analysis import analyse_video
from guise.core.video.rendering import VideoRenderer
from tests import clips, containers
from tests.loaded import MODELS

ROOM = clips.backdrop()


def alter(source, output, **more):
    return alter_video(source, output, Recipe(seed=1), MODELS, **{"verify": False} | more)


@pytest.fixture
def clip(tmp_path, eileen):
    return clips.save(
        tmp_path / "in.mp4", [clips.stage(ROOM, (eileen, 60 + n, 40)) for n in range(4)], beep_at=0.08
    )


@pytest.mark.parametrize("start", [-70, 60])
def test_a_cover_that_was_asked_for_needs_a_look_only_where_the_face_is_unclear(tmp_path, eileen, start):
    pictures = [clips.stage(ROOM, (eileen, min(start + 20 * n, 70), 40)) for n in range(25)]
    source = clips.save(tmp_path / "in.mp4", pictures)
    report = alter_video(source, tmp_path / "out.mp4", Recipe(action="cover"), MODELS)
    unclear = sum(span.end - span.start for span in report.spans[:-1])
    assert report.spans[-1].reasons == ["by choice"] and bool(unclear) == (start < 0)
    expected = [f"a face is covered for {unclear:.1f} s in 1 span"] * bool(unclear)
    assert Entry(source, None, WRITTEN, details=report.details).concerns == expected


def test_every_frame_is_changed_at_the_face_and_nowhere_else(tmp_path, eileen):
    places, times = range(-70, 90, 20), [0, 40, 60, 200, 240, 300, 330, 360]
    pictures = [clips.stage(ROOM, (eileen, x, 40)) for x in places]
    source = clips.save(tmp_path / "in.mov", pictures, times, beep_at=0.2)
    steps = []
    report = alter(source, tmp_path / "out.mp4", progress=steps.append)
    (before, _), (after, shown_at) = clips.load(source), clips.load(tmp_path / "out.mp4")
    assert shown_at == pytest.approx([time / 1000 for time in times])
    assert clips.beep_time(tmp_path / "out.mp4") == pytest.approx(0.2, abs=0.005)
    for x, old, new in zip(places, before, after, strict=True):
        assert clips.change(old, new, clips.features(x, 40)) > 7
        assert clips.change(old, new, np.s_[:, 280:]) < 2
    (face,), (span,) = report.faces, json.loads(json.dumps(report.details))["covered_spans"]
    assert face.action == "altered" and sum(face.details["frames"].values()) == 8
    assert (
        span["start"] == 0
        and span["end"] == times[face.details["frames"]["covered"]] / 1000
        and span["reasons"]
    )
    assert report.notes == [VOICE_NOTES["keep"]]
    assert steps == sorted(steps)
    assert steps[-1] == pytest.approx(1)


def test_mute_drops_the_sound(clip, tmp_path):
    assert alter(clip, tmp_path / "out.mkv", export=VideoExport(sound="mute")).notes == []
    with av.open(str(tmp_path / "out.mkv")) as container:
        assert not container.streams.audio


def test_a_video_with_no_face_is_written_only_on_request(tmp_path):
    source = clips.save(tmp_path / "in.mp4", [ROOM[:64, :64]] * 2)
    assert not alter(source, tmp_path / "out.mp4").written
    assert list(tmp_path.iterdir()) == [source]
    assert alter(source, tmp_path / "out.mp4", copy_faceless=True).written
    assert len(clips.load(tmp_path / "out.mp4")[0]) == 2


def test_a_faceless_video_with_a_disguised_voice_is_not_called_unaltered(tmp_path):
    source, output = clips.save(tmp_path / "in.mp4", [ROOM[:64, :64]] * 2, beep_at=0), tmp_path / "out.mp4"
    report = alter(source, output, copy_faceless=True, export=VideoExport(sound="disguise"))
    (concern,) = Entry(source, output, NO_FACE, details=report.details).concerns
    assert concern == "no face found; written with its picture unaltered"


def test_cancelling_leaves_no_file_and_no_thread(clip, tmp_path):
    steps, threads = [], set(threading.enumerate())
    with pytest.raises(Cancelled, match="nothing was saved"):
        alter(
            clip,
            tmp_path / "out.mp4",
            progress=steps.append,
            cancelled=lambda: bool(steps) and steps[-1] > 0.5,
        )
    assert list(tmp_path.iterdir()) == [clip]
    assert set(threading.enumerate()) <= threads


def test_a_failure_halfway_keeps_the_earlier_output(clip, tmp_path, monkeypatch):
    (tmp_path / "out.mp4").write_bytes(b"earlier")
    monkeypatch.setattr("guise.core.video.alter.paint", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        alter(clip, tmp_path / "out.mp4")
    assert (tmp_path / "out.mp4").read_bytes() == b"earlier" and len(list(tmp_path.iterdir())) == 2


def test_the_original_is_never_replaced(clip):
    with pytest.raises(OutputError, match="original"):
        alter(clip, clip)


@pytest.mark.parametrize("x", [-60, 0, 600])
def test_a_face_at_the_seam_of_a_360_degree_video_is_one_face(tmp_path, eileen, x):
    picture = clips.stage(clips.backdrop(size=(720, 360)), (eileen, 300, 100))
    source = clips.save(tmp_path / "in.mp4", [np.roll(picture, x - 300, axis=1)] * 2)
    (face,) = alter(containers.make_spherical(source), tmp_path / "out.mp4").faces
    assert face.details["frames"]["altered"] == 2
    assert (face.box[0] + face.box[2] / 2 - x) % 720 == pytest.approx(60, abs=15)
    before, after = (
        np.roll(clips.load(path)[0][1], 300 - x, axis=1) for path in (source, tmp_path / "out.mp4")
    )
    for half in (np.s_[146:182, 343:360], np.s_[146:182, 360:377]):
        assert clips.change(before, after, half) > 7


def test_a_face_in_a_frame_of_another_shape_is_altered(tmp_path, eileen):
    upright, wide = (
        clips.stage(clips.backdrop(size=size), (eileen, 6, 40)) for size in ((136, 216), (480, 216))
    )
    report = alter(containers.join(tmp_path / "in.ts", [upright] * 2, [wide] * 2), tmp_path / "out.mp4")
    frames = clips.load(tmp_path / "out.mp4")[0]
    assert clips.change(upright, frames[1][:, 172:308], clips.features(6, 40)) > 7
    assert clips.change(wide, frames[3], clips.features(6, 40)) > 7
    assert all(words in " ".join(report.notes) for words in ("Saved as .mp4", "changes size"))


def test_the_verdict_is_on_the_saved_frames_and_one_that_matches_is_covered(tmp_path, eileen, monkeypatch):
    pictures = [clips.stage(ROOM, (eileen, 60 + n, 40)) for n in range(24)]
    source, paint = clips.save(tmp_path / "in.mp4", pictures, range(0, 2400, 100)), altering.paint

    def forgetful(frame, faces, *more, **options):
        """Leaves her as she is for half a second, unless she is covered."""
        forgets = 1 <= frame.time < 1.5 and faces[0].action == "altered"
        shown = paint(frame, faces, *more, **options)
        return replace(shown, frame=frame) if forgets else shown

    monkeypatch.setattr(altering, "paint", forgetful)
    report = alter(source, tmp_path / "out.mp4", verify=True)
    (face,), (span,) = report.faces, report.spans
    assert face.encoded and face.checks >= 4 and face.verdict == Verdict.CLEAR
    assert span.first_frame <= 10 and span.last_frame >= 14 and span.reasons == [STILL_MATCHED]
    for n, saved in enumerate(clips.load(tmp_path / "out.mp4")[0]):
        assert clips.change(pictures[n], saved, clips.features(60 + n, 40)) > 7


def test_a_trimmed_part_with_a_label_is_altered_and_checked(tmp_path, eileen, grace):
    pictures = [clips.stage(ROOM, (eileen, 60, 40))] * 3 + [
        clips.stage(clips.backdrop(2), (grace, 200, 40))
    ] * 3
    source = clips.save(tmp_path / "in.mp4", pictures, range(0, 6000, 1000))
    report = alter(
        source, tmp_path / "out.mp4", verify=True, export=VideoExport(trim=(4, 9)), label="Altered"
    )
    (face,), saved = report.faces, clips.load(tmp_path / "out.mp4")[0]
    assert len(saved) == face.checks == 2 and face.box[0] > 200 and not face.matched
    assert saved[0][-3:, :3].max() < 10


@pytest.mark.parametrize(
    "spoil",
    [
        lambda old: replace(old, time=2 * old.time),
        lambda old: replace(old, pixels=old.pixels[:, ::-1].copy()),
    ],
    ids=["times", "pictures"],
)
def test_other_frames_than_were_analysed_are_not_saved(clip, tmp_path, monkeypatch, spoil):
    frames = VideoCopy.frames
    monkeypatch.setattr(VideoCopy, "frames", lambda copy: map(spoil, frames(copy)))
    with pytest.raises(InputError, match="differs between two readings"):
        alter(clip, tmp_path / "out.mp4")
    assert list(tmp_path.iterdir()) == [clip]


@pytest.fixture
def misleading(tmp_path, eileen, monkeypatch):
    """She comes in at frame 12, at 0.48 s. A seek gives the pictures from there on the times of others."""
    source = clips.save(tmp_path / "in.mp4", [ROOM] * 12 + [clips.stage(ROOM, (eileen, 60, 40))] * 4)

    def seek(track, time, stack, hurry_until):
        frames = list(track._read(track._open(stack)))
        return (replace(each, picture=frames[-1].picture) for each in frames)

    monkeypatch.setattr(PictureTrack, "_seek", seek)
    return source


def test_a_part_is_saved_from_the_right_pictures_where_a_seek_gives_wrong_ones(misleading, tmp_path, eileen):
    alter(misleading, tmp_path / "out.mp4", export=VideoExport(trim=(0.4, 0.56)))
    saved, face = clips.load(tmp_path / "out.mp4")[0], clips.features(60, 40)
    assert len(saved) == 4 and clips.change(ROOM, saved[0], np.s_[:, :]) < 3
    assert all(clips.change(clips.stage(ROOM, (eileen, 60, 40)), each, face) > 7 for each in saved)


def test_the_preview_has_the_right_picture_where_a_seek_gives_a_wrong_one(misleading):
    with (
        VideoReader(misleading) as reader,
        analyse_video(reader, MODELS) as video,
        contextlib.closing(VideoRenderer(misleading, video, MODELS, Options())) as renderer,
    ):
        assert clips.change(ROOM, renderer.frame(10).pixels, np.s_[:, :]) < 3
