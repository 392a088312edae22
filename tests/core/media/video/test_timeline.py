"""Edit lists, joined recordings, odd timestamps and damage."""

import random
import re
import struct
from fractions import Fraction
from unittest import mock

import av
import numpy as np
import psutil
import pytest

from guise.core.domain.errors import Cancelled, InputError
from guise.core.media.video.reader import VideoReader
from tests import clips, containers
from tests.containers import copy, distance, pictures, read


@pytest.mark.parametrize("codec", ["aac", "pcm_s16le"])
def test_nothing_is_left_of_what_an_edit_list_cuts_out(tmp_path, codec):
    seconds = np.arange(96_000) / 48_000
    cut = ((seconds > 0.61) & (seconds < 1.19)) | (seconds > 1.61)
    wave = np.sin(2 * np.pi * 880 * seconds) * np.where(cut, 0.8, np.where(seconds >= 1.4, 0.1, 0))
    shown = pictures(50)
    source = containers.save(
        tmp_path / "in.mov",
        shown,
        options={"g": "25", "bf": "0"},
        tones=[(codec, wave)],
        movie_timescale="1000",
    )
    for track, (rate, lead) in enumerate([(12_800, 0), (48_000, 1024 * (codec == "aac"))]):
        edits = struct.pack(">8I", 0, 2, 600, lead, 1 << 16, 400, lead + rate * 12 // 10, 1 << 16)
        containers.put_box(source, b"moov/trak/edts", b"elst", edits, track=track)
    output = copy(source, tmp_path / "out.mov")
    frames, times = clips.load(output)
    assert distance(frames, shown[:15] + shown[30:40]) < 5 and times[-1] == pytest.approx(0.96)
    (heard,) = containers.waves(output)
    assert np.abs(heard).max() < 0.2
    assert np.flatnonzero(np.abs(heard) > 0.05)[0] / 48_000 == pytest.approx(0.8, abs=0.025)


def edited(path, edits, codec):
    """Frame n has a tone of 400 + 200 (n // 5) Hz. An edit is frames to show, the first, a speed."""
    seconds = np.arange(96_000) / 48_000
    wave = 0.5 * np.sin(2 * np.pi * (400 + 200 * np.floor(seconds * 5)) * seconds)
    options = {"g": "20", "bf": "3", "b_strategy": "0", "sc_threshold": "0"}
    containers.save(path, pictures(50), options=options, tones=[(codec, wave)], movie_timescale="25")
    for track, (ticks, lead) in enumerate([(512, 1024), (1920, 1024 * (codec == "aac"))]):
        entries = (
            struct.pack(">Iii", count, -1 if first is None else lead + first * ticks, int(speed * 65_536))
            for count, first, speed in edits
        )
        content = struct.pack(">2I", 0, len(edits)) + b"".join(entries)
        containers.put_box(path, b"moov/trak/edts", b"elst", content, track=track)
    return path


@pytest.mark.parametrize("seed", range(4))
def test_any_edit_list_plays_as_it_says_with_nothing_in_its_gaps(tmp_path, seed):
    firsts = random.Random(seed).choices(range(0, 50, 5), k=4)
    firsts.insert(1 + seed % 3, None)
    source = edited(tmp_path / "in.mov", [(5, first, 1) for first in firsts], ["aac", "pcm_s16le"][seed % 2])
    due = {5 * n + k: first + k for n, first in enumerate(firsts) if first is not None for k in range(5)}
    output, shown = copy(source, tmp_path / "out.mov"), pictures(50)
    frames, times = clips.load(output)
    assert times == pytest.approx([number / 25 for number in due])
    assert max(distance(frame, shown[number]) for frame, number in zip(frames, due.values(), strict=True)) < 7
    parts = containers.waves(output)[0][:48_000].reshape(5, -1)[:, 480:-480]
    heard = [np.abs(np.fft.rfft(part, 48_000)).argmax() if part.max() > 0.02 else None for part in parts]
    assert heard == pytest.approx([None if first is None else 400 + 40 * first for first in firsts], abs=5)
    with VideoReader(source) as reader:
        assert reader.seconds == 1 and distance(next(reader.frames(0.9)).pixels, shown[due[22]]) < 7


def test_slow_motion_and_a_held_frame_show_no_more_than_their_edits(tmp_path):
    source, shown = edited(tmp_path / "in.mov", [(5, 0, 1), (10, 5, 0.5), (10, 30, 0)], "aac"), pictures(50)
    frames = read(source)
    assert distance([frame.pixels for frame in frames], shown[:10] + shown[30:31]) < 5
    assert [frame.duration * 25 for frame in frames] == [1] * 5 + [2] * 5 + [10]
    assert len(containers.waves(copy(source, tmp_path / "out.mov"))[0]) < 0.23 * 48_000


def test_slides_in_a_broadcast_format_are_all_kept(tmp_path):
    def slow(packet):
        packet.pts, packet.dts = packet.pts * 300, packet.dts * 300
        return packet

    shown = [np.roll(pictures(1)[0], step, axis=1) for step in range(8)]
    source = containers.save(tmp_path / "a.ts", shown, options={"bf": "0"}, alter=slow)
    assert [frame.time for frame in read(source)] == list(range(0, 96, 12))


@pytest.mark.parametrize("clocks", [(0, 0), (0, 500), (900, 3)])
def test_joined_recordings_play_one_after_the_other_in_step(tmp_path, clocks):
    seconds = np.arange(19_200) / 48_000
    waves = [0 * seconds, np.sin(2 * np.pi * 880 * seconds) * (seconds >= 0.2) * 0.5]
    shown, source = pictures(20), tmp_path / "in.ts"
    parts = [
        containers.save(
            source, shown[10 * n : 10 * n + 10], tones=[("aac", waves[n])], output_ts_offset=str(clocks[n])
        ).read_bytes()
        for n in range(2)
    ]
    source.write_bytes(b"".join(parts))
    output = copy(source, tmp_path / "out.mp4")
    frames, times = clips.load(output)
    assert (
        distance(frames, shown) < 5
        and times[0] < 0.1
        and 0.039 < min(np.diff(times)) <= max(np.diff(times)) < 0.07
    )
    assert clips.beep_time(output) - (times[10] - times[0]) == pytest.approx(0.2, abs=0.005)
    assert "joined" in containers.notes(source)
    with VideoReader(source) as reader:
        assert reader.seconds == pytest.approx(0.8, abs=0.03)
        assert distance(next(reader.frames(reader.start + 0.63)).pixels, shown[15]) < 5


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_repeated_timestamps_lose_nothing(tmp_path, suffix):
    clean = clips.save(tmp_path / "clean.mkv", pictures(20), beep_at=0.6)
    with av.open(str(clean)) as old, av.open(str(tmp_path / "in.mkv"), "w") as new:
        streams, before = [new.add_stream_from_template(each, opaque=True) for each in old.streams], {}
        for packet in filter(lambda each: each.size, old.demux()):
            seen = before.setdefault(packet.stream_index, [])
            packet.pts = packet.dts = seen[-1] if len(seen) == 5 else packet.pts
            seen.append(packet.pts)
            packet.stream = streams[packet.stream_index]
            new.mux(packet)
    output = copy(tmp_path / "in.mkv", tmp_path / f"out{suffix}")
    assert distance(clips.load(output)[0], pictures(20)) < 5
    assert clips.beep_time(output) == pytest.approx(0.6, abs=0.005)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
@pytest.mark.parametrize(("codec", "rate"), [("mp2", 16_000), ("pcm_u8", 11_025), ("pcm_s16le", 5_000)])
def test_sound_at_an_unusual_rate_is_kept(tmp_path, codec, rate, suffix):
    source = containers.save(tmp_path / "in.mkv", pictures(12), tones=[(codec, 440)], sample_rate=rate)
    assert containers.pitches(copy(source, tmp_path / f"out{suffix}")) == [440]


@pytest.mark.parametrize(("name", "codec"), [("a.mov", "pcm_s24le"), ("a.mkv", "flac"), ("a.mp4", "alac")])
def test_lossless_sound_stays_lossless(tmp_path, name, codec):
    source = containers.save(tmp_path / name, pictures(), tones=[(codec, 440)])
    assert np.array_equal(
        containers.waves(copy(source, tmp_path / f"b{source.suffix}")), containers.waves(source)
    )


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mkv", "libx264"),
        ("a.mkv", "mjpeg"),
        ("a.webm", "libvpx-vp9"),
        ("a.mp4", "libx264"),
        ("a.avi", "mjpeg"),
        ("a.ts", "libx264"),
        ("a.gif", None),
    ],
)
def test_a_hole_is_told_with_its_place(tmp_path, name, codec):
    shown = pictures(50)
    source = containers.save(tmp_path / name, shown, codec) if codec else clips.save(tmp_path / name, shown)
    with av.open(str(source)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    content = bytearray(source.read_bytes())
    content[places[25] + 40 : places[30]] = bytes(places[30] - places[25] - 40)
    source.write_bytes(content)
    with pytest.raises(InputError, match=r"damaged (from|at) (0\.[89]|1\.[01]) s"):
        copy(source, tmp_path / "out.mp4")
    assert list(tmp_path.iterdir()) == [source]


def test_a_hole_that_cannot_be_told_from_a_pause_is_noted(tmp_path):
    source = containers.save(tmp_path / "a.wmv", pictures(50), "wmv2", options={"g": "1"})
    assert not containers.notes(source)
    content = bytearray(source.read_bytes())
    with av.open(str(source)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    content[places[20] : places[35]] = bytes(places[35] - places[20])
    source.write_bytes(content)
    assert "no pictures from 0.8 s" in containers.notes(source)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.avi", "mpeg4", {}),
        ("a.ts", "libx264", {}),
        ("a.mxf", "mpeg2video", {}),
        ("a.webm", "libvpx-vp9", {"live": "1"}),
    ],
)
@pytest.mark.parametrize("fault", ["blank end", "part missing"])
def test_no_loss_of_pictures_goes_unmentioned(tmp_path, name, codec, options, fault):
    sound = {"a.webm": "libopus", "a.mxf": "pcm_s16le"}.get(name, "mp2")
    source = containers.save(tmp_path / name, pictures(50), codec, tones=[(sound, 440)], **options)
    with av.open(str(source)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    content = source.read_bytes()
    rest = bytes(len(content) - places[20]) if fault == "blank end" else content[places[32] :]
    source.write_bytes(content[: places[20]] + rest)
    try:
        said = containers.export(source, tmp_path / "out.mp4")
    except InputError as error:
        said = str(error)
    assert "damaged" in said or "cut short" in said


def test_a_gif_with_broken_code_in_whole_blocks_is_damaged(tmp_path):
    source = clips.save(tmp_path / "a.gif", pictures(10))
    with av.open(str(source)) as container:
        at = [packet.pos for packet in container.demux(video=0)][6] - 12
    content = bytearray(source.read_bytes())
    content[at - 300 : at - 288] = b"\xff" * 12
    source.write_bytes(content)
    with pytest.raises(InputError, match=r"damaged at 0\.2 s"):
        read(source)


def test_the_first_reading_of_a_long_file_can_be_cancelled(tmp_path):
    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        VideoReader(clips.save(tmp_path / "a.mp4", pictures()), go_on=cancel)


def test_a_capture_that_begins_and_ends_anywhere_is_read(tmp_path):
    source = containers.save(
        tmp_path / "a.ts", pictures(40), options={"g": "10", "bf": "0", "sc_threshold": "0"}
    )
    with av.open(str(source)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    source.write_bytes(source.read_bytes()[places[5] : places[35] + 188])
    assert distance([frame.pixels for frame in read(source)], pictures(35)[10:]) < 5
    assert "inside a picture" in containers.notes(source)


@pytest.mark.parametrize(
    ("name", "words"),
    [("a.gif", "after the GIF's end"), ("a.mp4", "not play with the rest"), ("a.ts", "cannot be read")],
)
def test_what_is_appended_and_does_not_play_is_left_out_and_told(tmp_path, name, words):
    source, shown = tmp_path / name, pictures(40)
    if name == "a.ts":  # in another codec
        parts = [
            containers.save(source, shown[:20]).read_bytes(),
            containers.save(source, shown[20:], "mpeg2video").read_bytes(),
        ]
    else:
        parts = [clips.save(source, each).read_bytes() for each in (shown[:20], shown[20:])]
    source.write_bytes(parts[0])
    assert not containers.notes(source)
    source.write_bytes(b"".join(parts))
    assert len(read(source)) in (19, 20) and words in containers.notes(source)


def test_pictures_that_a_broadcast_lacks_are_noted(tmp_path):
    def skip(packet):
        packet.pts = packet.dts = packet.pts + (packet.pts * packet.time_base > 0.3) / packet.time_base // 1
        return packet

    source = containers.save(tmp_path / "a.ts", pictures(30), options={"bf": "0"}, alter=skip)
    assert "no pictures from 0.3 s to 1.3 s" in containers.notes(source)


def test_a_gif_without_its_trailer_is_whole(tmp_path):
    source = clips.save(tmp_path / "a.gif", pictures(3))
    source.write_bytes(source.read_bytes()[:-1])
    assert len(read(source)) == 3


def said_of(source):
    try:
        return containers.notes(source)
    except InputError as error:
        return str(error)


def packets_in(source):
    """The positions and sizes of its pictures."""
    with av.open(str(source)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


X265 = {"x265-params": "log-level=none:keyint=20", "preset": "ultrafast"}
OPEN_ENDED = [
    ("a.ts", "libx264", {}),
    ("a.m2ts", "libx265", {"options": X265}),
    ("a.webm", "libvpx", {"live": "1"}),
    ("a.ogv", "libvpx", {}),
    ("a.flv", "libx264", {"flvflags": "no_duration_filesize"}),
    ("a.wmv", "wmv2", {}),
    ("a.mjpeg", "mjpeg", {}),
    ("a.y4m", "rawvideo", {}),
]


@pytest.mark.parametrize(("name", "codec", "options"), OPEN_ENDED)
def test_a_recording_that_states_no_length_is_still_known_to_be_cut(tmp_path, name, codec, options):
    source = containers.save(tmp_path / name, pictures(30), codec, **options)
    assert not said_of(source)
    content, chance = source.read_bytes(), random.Random(0)
    for _ in range(4):
        source.write_bytes(content[: int(chance.uniform(0.55, 0.85) * len(content)) | 1])
        assert any(words in said_of(source) for words in ("cut short", "damaged"))


def test_a_cut_between_a_broadcasts_packets_shows_in_its_sound_or_its_order(tmp_path):
    source = containers.save(tmp_path / "a.ts", pictures(30), tones=[("mp2", 440)])
    with av.open(str(source)) as container:
        last = [packet.pos for packet in container.demux(audio=0) if packet.pos][-2]
    source.write_bytes(source.read_bytes()[: last + 188])
    assert "cut short" in said_of(source)
    containers.save(source, pictures(30), options={"bf": "3", "b_strategy": "0", "sc_threshold": "0"})
    source.write_bytes(source.read_bytes()[: packets_in(source)[22][0]])
    assert "no pictures from 0.8 s" in said_of(source)


def test_a_browsers_webm_whose_clusters_state_no_size_is_known_to_be_cut(tmp_path):
    source = containers.save(tmp_path / "a.webm", pictures(30), "libvpx", live="1")
    content = bytearray(source.read_bytes())
    for cluster in re.finditer(b"\x1f\x43\xb6\x75", bytes(content)):
        at = cluster.end()
        length = 9 - content[at].bit_length()
        content[at : at + length] = ((2 << 7 * length) - 1).to_bytes(length)
    source.write_bytes(content)
    assert not said_of(source)
    source.write_bytes(content[:-20])
    assert "cut short at 1.2 s" in said_of(source)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.h264", "libx264", {}), ("a.hevc", "libx265", X265), ("a.mp4", "libx265", X265)],
)
def test_zeros_inside_a_picture_are_damage_though_it_decodes(tmp_path, name, codec, options):
    source = containers.save(tmp_path / name, pictures(30), codec, options=options)
    assert not said_of(source)
    content, (position, size) = bytearray(source.read_bytes()), packets_in(source)[25]
    content[position + size - 24 : position + size - 4] = bytes(20)
    source.write_bytes(content)
    assert re.search(r"damaged from (0\.9|1\.[01]) s", said_of(source))


def test_pictures_that_hevc_drops_are_told_but_not_those_before_a_key_frame(tmp_path):
    options = X265 | {"x265-params": "log-level=none:keyint=20:scenecut=0:b-adapt=0:repeat-headers=1"}
    source = containers.save(tmp_path / "a.hevc", pictures(60), "libx265", options=options)
    content, places = source.read_bytes(), [position for position, _ in packets_in(source)]
    with av.open(str(source)) as container:
        key = [packet.pos for packet in container.demux() if packet.is_keyframe][1]
    source.write_bytes(content[key:])
    assert len(read(source)) == 40 and not said_of(source)
    source.write_bytes(content[: places[25]] + content[places[26] :])
    assert re.search(r"near (0\.[89]|1\.\d) s cannot be decoded", said_of(source))


@pytest.mark.parametrize(("name", "codec"), [("a.ogv", "libvpx"), ("a.flv", "flv")])
@pytest.mark.parametrize("filler", [b"", b"\0"])
def test_a_break_in_the_chain_of_pages_or_tags_is_damage(tmp_path, name, codec, filler):
    source = containers.save(tmp_path / name, pictures(75), codec)
    content, at = source.read_bytes(), packets_in(source)[40][0] + 2
    source.write_bytes(content[:at] + filler * 60 + content[at + 60 :])
    assert "is damaged from" in said_of(source)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.gif"])
@pytest.mark.parametrize("remember", [False, True])
def test_scrubbing_in_any_order_gives_the_frames_of_the_export_and_closes_its_files(tmp_path, name, remember):
    shown = moving(45)
    options, source = {"g": "20", "bf": "3", "b_strategy": "0"}, tmp_path / name
    clips.save(source, shown) if name == "a.gif" else containers.save(source, shown, options=options)
    frames, opened = read(source), len(psutil.Process().open_files())
    with VideoReader(source, remember=remember) as reader:
        for number in [*random.Random(0).choices(range(45), k=12), 30, 31, 31, 33, 44, 0]:
            found = reader.frame_at(float(frames[number].time))
            assert found.time == frames[number].time and np.array_equal(found.pixels, frames[number].pixels)
        assert (reader.frame_at(-1).time, reader.frame_at(99).time) == (frames[0].time, frames[-1].time)
        assert len(psutil.Process().open_files()) <= opened + 4


def test_a_jump_that_is_broken_off_misplaces_no_later_one(tmp_path):
    options = {"g": "50", "bf": "3", "b_strategy": "0"}
    frames = read(source := containers.save(tmp_path / "a.mp4", moving(45), options=options))
    with VideoReader(source) as reader:
        with pytest.raises(Cancelled):
            reader.frame_at(float(frames[44].time), mock.Mock(side_effect=[None, None, Cancelled]))
        assert reader.frame_at(float(frames[13].time)).time == frames[13].time


def moving(count):
    return [np.roll(pictures(1)[0], 2 * step, axis=1) for step in range(count)]


def dropping(packet):
    """As a busy recorder, which misses three frames in each ten."""
    if packet.stream.type == "video":
        packet.pts = packet.dts = packet.pts + packet.pts // 7 * 3
    return packet


@pytest.mark.parametrize(
    ("name", "codec", "more"),
    [
        ("dropped.avi", "mpeg4", {"alter": dropping, "tones": [("mp2", np.zeros(150_000))]}),
        ("false-keys.mov", "msmpeg4", {"alter": containers.as_key}),
        ("all-keys.avi", "msvideo1", {"pix_fmt": "rgb555le", "alter": containers.as_key}),
        ("few-timestamps.mpg", "libx264", {}),
        ("av1.mp4", "libsvtav1", {"options": {"g": "20", "preset": "12"}}),
        ("fields.mov", "prores", {"pix_fmt": "yuv422p10le", "options": {"flags": "+ildct"}}),
    ],
)
def test_a_seek_finds_the_frames_and_times_of_a_reading_from_the_start(tmp_path, name, codec, more):
    more = {"options": {"g": "7"}, "effect": ("setfield", "tff") if codec == "prores" else None} | more
    frames = read(source := containers.save(tmp_path / name, moving(50), codec, **more))
    with VideoReader(source) as reader:
        for wanted in frames[::-3]:
            for found in (reader.frame_at(float(wanted.time)), next(reader.frames(float(wanted.time)))):
                assert found.time == wanted.time and np.array_equal(found.pixels, wanted.pixels)


def test_a_still_scene_is_trimmed_from_a_file_that_marks_no_key_frames(tmp_path):
    source = containers.save(tmp_path / "a.mov", pictures(1) * 50, "rpza", pix_fmt="rgb555le")
    saved = clips.load(copy(source, tmp_path / "out.mp4", trim=(1, 1.2)))[0]
    assert distance(saved, [read(source)[0].pixels] * 5) < 5


def test_a_palette_that_only_the_first_frame_holds_is_known_later(tmp_path):
    palette = np.random.default_rng(0).integers(0, 255, (256, 4), np.uint8) | np.uint8([255, 0, 0, 0])
    with av.open(str(source := tmp_path / "a.avi"), "w") as container:
        track = container.add_stream("rawvideo", 25, width=96, height=64, pix_fmt="pal8")
        for picture in moving(20):
            container.mux(track.encode(av.VideoFrame.from_ndarray((picture[..., 0].copy(), palette), "pal8")))
    with VideoReader(source) as reader:
        assert np.array_equal(reader.frame_at(0.6).pixels, read(source)[15].pixels)


def test_what_matroska_holds_before_zero_is_cut_off(tmp_path):
    def early(packet):
        packet.pts, packet.dts = (each - int(0.2 / packet.time_base) for each in (packet.pts, packet.dts))
        return packet

    source = containers.save(tmp_path / "a.mkv", pictures(15), alter=early, avoid_negative_ts="disabled")
    assert [frame.time for frame in read(source)] == [Fraction(n, 25) for n in range(10)]
    assert distance([frame.pixels for frame in read(source)], pictures(15)[5:]) < 5


def test_a_copy_that_begins_between_key_frames_is_read_from_the_first(tmp_path):
    whole = containers.save(tmp_path / "whole.webm", moving(20), "libvpx", options={"g": "10"})
    with av.open(str(whole)) as old, av.open(str(source := tmp_path / "a.webm"), "w") as new:
        track = new.add_stream_from_template(old.streams.video[0], opaque=True)
        for packet in list(old.demux())[3:-1]:
            packet.stream = track
            new.mux(packet)
    assert distance([frame.pixels for frame in read(source)], moving(20)[10:]) < 5
    assert "inside a picture" in containers.notes(source)


def test_tracks_that_appear_only_late_in_a_broadcast_do_not_end_the_reading(tmp_path):
    first = containers.save(tmp_path / "a.ts", moving(200))
    numbers = {"mpegts_start_pid": "400", "mpegts_pmt_start_pid": "4200"}
    other = containers.save(tmp_path / "b.ts", pictures(), tones=[("mp2", 440)] * 20, **numbers)
    first.write_bytes(first.read_bytes() + other.read_bytes())
    assert len(read(first)) == 200 and "not play with the rest" in containers.notes(first)


def test_a_small_recording_that_follows_in_other_tracks_is_noted(tmp_path):
    first = containers.save(tmp_path / "a.ts", moving(200))
    assert not containers.notes(first)
    other = containers.save(tmp_path / "b.ts", moving(2), mpegts_start_pid="400", mpegts_pmt_start_pid="4200")
    first.write_bytes(first.read_bytes() + other.read_bytes())
    assert "begins only midway" in containers.notes(first)


@pytest.mark.parametrize(("name", "codec"), [("a.flv", "flv"), ("a.ts", "libx264"), ("a.mpg", "mpeg2video")])
def test_sound_that_begins_after_minutes_is_kept_in_step(tmp_path, monkeypatch, name, codec):
    def late(packet):
        if packet.stream.type == "audio":
            packet.pts = packet.dts = packet.pts + int(100 / packet.time_base)
        return packet

    shown, tones = pictures(1, (16, 16)) * 2600, [("mp3", np.sin(np.arange(24_000) / 9) / 2)]
    muxing = {"max_interleave_delta": "0", "output_ts_offset": "500"}
    source = containers.save(tmp_path / name, shown, codec, tones=tones, alter=late, **muxing)
    assert "left out" not in containers.export(source, output := tmp_path / "out.mp4")
    assert clips.beep_time(output) == pytest.approx(100, abs=0.1)
    monkeypatch.setattr("guise.core.media.video.survey._QUICK_SIZE", 0)
    with VideoReader(source, quick=True) as preview:
        assert preview.has_sound  # or nobody would think of disguising it


def heard_in(path, seconds):
    """The pitch in each of these seconds."""
    (wave,) = containers.waves(path)
    return [int(np.abs(np.fft.rfft(wave[n * 48_000 :][:48_000], 48_000)).argmax()) for n in seconds]


@pytest.mark.parametrize(
    ("name", "codec", "begins", "overlap"),
    [("a.ts", "libx264", 3, 0), ("a.ts", "libx264", 12, 1), ("a.mpg", "mpeg2video", 12, 0)],
)
def test_a_late_track_is_heard_once_the_first_has_ended(tmp_path, monkeypatch, name, codec, begins, overlap):
    def late(packet):
        if packet.stream.index == 2:
            packet.pts = packet.dts = packet.pts + int(begins / packet.time_base)
        return packet

    def tone(pitch, seconds):
        return np.sin(np.arange(seconds * 16_000) * 2 * np.pi * pitch / 16_000) / 2

    shown = pictures(1, (16, 16)) * 25 * (begins + 5)
    tones = [("mp2", tone(440, begins + overlap)), ("mp3", tone(880, 5))]
    source = containers.save(
        tmp_path / name, shown, codec, tones=tones, sample_rate=16_000, alter=late, max_interleave_delta="0"
    )
    searches, real = [], av.container.open
    spy = lambda *given, **how: searches.append(how.get("container_options")) or real(*given, **how)  # noqa: E731
    monkeypatch.setattr(av.container, "open", spy)
    assert ("left out" in containers.export(source, output := tmp_path / "out.mp4")) == bool(overlap)
    assert sum("probesize" in (each or ()) for each in searches) == 1
    seconds = [begins - 1, begins, begins + 2, begins + 4]
    assert heard_in(output, seconds) == [440, 440 if overlap else 880, 880, 880]


def test_a_joined_recording_whose_sound_has_a_new_track_is_heard(tmp_path):
    def renumbered(container, _):
        container.streams.audio[0].id = 400

    first = containers.save(tmp_path / "a.ts", moving(200), tones=[("mp2", 440)])
    other = containers.save(tmp_path / "b.ts", moving(25), tones=[("aac", 880)], prepare=renumbered)
    first.write_bytes(first.read_bytes() + other.read_bytes())
    assert "left out" not in containers.export(first, output := tmp_path / "out.mp4")
    assert heard_in(output, [7, 8]) == [440, 880]


def test_a_stream_that_changes_its_sounds_codec_is_heard_throughout(tmp_path):
    first = containers.save(tmp_path / "a.flv", moving(200), "flv", tones=[("mp3", 440)], sample_rate=44_100)
    other = containers.save(tmp_path / "b.flv", moving(25), "flv", tones=[("aac", 880)], output_ts_offset="8")
    first.write_bytes(first.read_bytes() + other.read_bytes()[13:])  # without its header
    assert "left out" not in containers.export(first, output := tmp_path / "out.mp4")
    assert heard_in(output, [0, 7, 8]) == [440, 440, 880]


@pytest.mark.parametrize("length", [25, 200])
@pytest.mark.parametrize("codecs", [("aac", "mp2"), ("mp2", "ac3"), ("eac3", "aac")])
def test_a_broadcasts_track_that_changes_its_codec_is_heard_throughout(tmp_path, codecs, length):
    first = containers.save(tmp_path / "a.ts", moving(length), tones=[(codecs[0], 440)])
    other = containers.save(tmp_path / "b.ts", moving(50), tones=[(codecs[1], 880)])
    first.write_bytes(first.read_bytes() + other.read_bytes())
    assert "damaged" not in containers.export(first, output := tmp_path / "out.mp4")
    assert heard_in(output, [0, length // 25, length // 25 + 1]) == [440, 880, 880]


def test_the_track_that_plays_is_heard_again_after_a_pause(tmp_path):
    def delayed(packet):
        if packet.stream.index == 2 or (packet.stream.index == 1 and packet.pts * packet.time_base > 2):
            packet.pts = packet.dts = packet.pts + int(3 * (3 - packet.stream.index) / packet.time_base)
        return packet

    tones = [("mp2", 440), ("mp2", 880)]
    source = containers.save(
        tmp_path / "a.ts", moving(250), tones=tones, alter=delayed, max_interleave_delta="0"
    )
    assert heard_in(copy(source, tmp_path / "out.mp4"), [0, 4, 9]) == [440, 880, 440]


def test_a_second_language_is_not_heard_where_the_first_has_ended(tmp_path):
    tones = [("mp2", np.sin(np.arange(48_000) / 9) / 2), ("mp2", 440)]
    source = containers.save(tmp_path / "a.ts", moving(125), tones=tones)
    assert "not the one that plays" in containers.export(source, output := tmp_path / "out.mp4")
    assert len(containers.waves(output)[0]) < 1.2 * 48_000


def test_a_bare_stream_keeps_its_rate(tmp_path):
    source = containers.save(tmp_path / "a.h264", moving(12), options={"x264-params": "fps=60:force-cfr=1"})
    with VideoReader(source) as reader:
        assert reader.format.rate == 60


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_pictures_that_are_timed_in_the_order_of_storing_play_evenly(tmp_path, name):
    def as_stored(packet):
        packet.pts = packet.dts = next(stamps)
        return packet

    shown, stamps, options = moving(60), iter(range(60)), {"g": "20", "bf": "3", "b_strategy": "0"}
    source = containers.save(tmp_path / name, shown, options=options, alter=as_stored)
    saved, times = clips.load(copy(source, tmp_path / "out.mp4"))
    assert times == pytest.approx(np.arange(60) / 25) and distance(saved, shown) < 5
    with VideoReader(source) as reader:
        assert np.array_equal(reader.frame_at(45 / 25).pixels, read(source)[45].pixels)


def test_sound_that_resumes_after_minutes_is_in_step_for_an_editor(tmp_path):
    def paused(packet):
        if packet.pts * packet.time_base > 0.19:
            packet.pts = packet.dts = packet.pts + int(120 / packet.time_base)
        return packet

    tones, options = [("aac", 440)], {"bf": "0"}
    source = containers.save(
        tmp_path / "a.mkv", pictures(10), tones=tones, sample_rate=8000, options=options, alter=paused
    )
    (wave,) = containers.waves(copy(source, tmp_path / "out.mov", codec="prores"))
    assert np.flatnonzero(wave > 0.2)[-1] / 48_000 == pytest.approx(120.4, abs=0.15)
