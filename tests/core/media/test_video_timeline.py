"""Edit lists, joined recordings, odd timestamps and damage."""

import struct

import av
import numpy as np
import pytest

from core.errors import InputError
from core.media.video import VideoReader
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


def test_a_capture_that_begins_and_ends_anywhere_is_read(tmp_path):
    source = containers.save(
        tmp_path / "a.ts", pictures(40), options={"g": "10", "bf": "0", "sc_threshold": "0"}
    )
    with av.open(str(source)) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    source.write_bytes(source.read_bytes()[places[5] : places[35] + 188])
    assert distance([frame.pixels for frame in read(source)], pictures(35)[10:]) < 5
    assert "inside a picture" in containers.notes(source)


def test_a_gif_without_its_trailer_is_whole(tmp_path):
    source = clips.save(tmp_path / "a.gif", pictures(3))
    source.write_bytes(source.read_bytes()[:-1])
    assert len(read(source)) == 3
