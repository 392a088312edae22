"""Parts, codecs, depth, time code, mattes and voices in an export."""

import itertools
import math
import random
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from guise.core.domain.errors import InputError, OutputError, UsageError
from guise.core.media.audio.listening import hear
from guise.core.media.colour.hdr import WHITE_LEVEL, expand, tone_map
from guise.core.media.colour.yuv import planes_of
from guise.core.media.video.export import VideoExport, parse_span
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.timecode import Timecode
from tests import clips, containers
from tests.containers import copy, distance, export, pictures, read

PQ, HLG = 16, 18
FACE, AWAY = np.s_[16:40, 16:40], np.s_[:, 56:]
SKIN = (200, 150, 120)
HDR10 = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=900,300"


def paint(pixels, colour=SKIN):
    painted = pixels.copy()
    painted[FACE] = colour
    return painted


def stored(path):
    """A file's frames, and each one's planes."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    depth = "u1" if frames[0].format.components[0].bits == 8 else "<u2"
    return frames, [[plane.astype(int) for plane in planes_of(frame, depth)] for frame in frames]


def deep(path, curve=1, layout="yuv420p10le", codec="ffv1", options=None, **more):
    def tag(_, stream):
        stream.color_trc, stream.color_range = curve, 1
        stream.colorspace = stream.color_primaries = 1 if curve == 1 else 9

    return containers.save(path, pictures(3), codec, pix_fmt=layout, prepare=tag, options=options, **more)


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("1-2.5", (1, 2.5)),
        ("1:02:03.25 - 1:04:00", (3723.25, 3840)),
        ("0:30\u201390,5", (30, 90.5)),
        ("12-", (12, math.inf)),
    ],
)
def test_a_part_is_read_as_people_type_it(text, span):
    assert parse_span(text) == span


@pytest.mark.parametrize(
    "text", ["", "-", "5", "3-2", "2-2", "1-2-3", "a-b", "0:75-2:00", "0-0:00:01:12", "0-nan"]
)
def test_a_wrong_part_is_refused(text):
    with pytest.raises(UsageError):
        VideoExport(trim=parse_span(text))


@pytest.mark.parametrize(
    ("name", "sound", "output", "codec"),
    [
        ("a.mp4", "aac", "b.mp4", None),
        ("a.ts", "mp2", "b.mkv", "hevc"),
        ("a.mkv", "flac", "b.mov", "prores"),
        ("a.mov", "pcm_s16le", "b.webm", None),
    ],
)
def test_nothing_is_left_outside_a_trim_even_behind_an_edit_list(tmp_path, name, sound, output, codec):
    seconds, shown = np.arange(7 * 48_000) / 48_000, pictures(175, (64, 64))
    level = np.select([seconds < 5.19, seconds < 5.6, seconds < 6.01], [0.8, 0, 0.1], 0.8)
    source = containers.save(tmp_path / name, shown, tones=[(sound, level * np.sin(5000 * seconds))])
    output = copy(source, tmp_path / output, trim=(5.19, 6), codec=codec)
    with av.open(str(output), container_options={"ignore_editlist": "1"}) as container:
        decoded = list(container.decode())
    frames = [each.to_ndarray(format="rgb24") for each in decoded if isinstance(each, av.VideoFrame)]
    assert distance(frames, shown[130:150]) < 6
    to_float = av.AudioResampler("flt")
    sounds = (to_float.resample(each) for each in decoded if isinstance(each, av.AudioFrame))
    assert 0.05 < max(np.abs(each.to_ndarray()).max() for each in itertools.chain(*sounds)) < 0.2
    (wave,) = containers.waves(output)
    assert clips.load(output)[1] == pytest.approx(np.arange(20) / 25, abs=0.023)
    assert np.flatnonzero(np.abs(wave) > 0.05)[0] / 48_000 == pytest.approx(0.4, abs=0.025)


def test_a_trim_keeps_a_slide_that_is_on_show_and_refuses_a_part_past_the_end(tmp_path):
    source = clips.save(tmp_path / "a.mp4", pictures(3), [0, 4000, 8000])
    frames = read(copy(source, tmp_path / "b.mp4", trim=(3, 6)))
    assert [(frame.time, frame.duration) for frame in frames] == [(0, 1), (1, 2)]
    with pytest.raises(InputError, match=r"it is 8\.0 s long"):
        copy(source, tmp_path / "c.mp4", trim=(9, 10), matte=tmp_path / "m.mp4")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("curve", [1, PQ, HLG])
@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("b.mp4", None, "yuv420p10le"),
        ("b.mp4", "h264", "yuv420p10le"),
        ("b.mov", "prores", "yuv422p10le"),
        ("b.mkv", "ffv1", "yuv420p10le"),
    ],
)
def test_depth_and_range_stay_and_paint_looks_as_it_did(tmp_path, curve, name, codec, layout):
    source = deep(tmp_path / "a.mkv", curve)
    output = copy(source, tmp_path / name, codec=codec, quality=100, paint=paint)
    (old, before), (new, after) = stored(source), stored(output)
    for tag in ("color_trc", "color_primaries", "colorspace"):
        assert getattr(new[0], tag) == getattr(old[0], tag)
    assert new[0].format.name == layout and distance(after[0][0][AWAY], before[0][0][AWAY]) < 2
    assert distance(read(output)[0].pixels[20:36, 20:36], np.full((16, 16, 3), SKIN)) < 3


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p10le", "yuv444p12le"])
def test_ffv1_keeps_every_sample_that_was_not_painted_and_none_that_was(tmp_path, layout):
    source = deep(
        tmp_path / "a.mkv", layout=layout, effect=("noise", "alls=9") if layout == "yuv420p" else None
    )
    (_, before), (new, after) = (
        stored(source),
        stored(copy(source, tmp_path / "b.mkv", codec="ffv1", paint=paint)),
    )
    assert new[0].format.name == layout and np.ptp(after[0][0][FACE]) == 0
    for old, plane in zip(before[0], after[0], strict=True):
        assert np.array_equal(old[:, -len(old[0]) // 3 :], plane[:, -len(old[0]) // 3 :])


@pytest.mark.parametrize("layout", ["yuv444p", "yuv444p10le"])
def test_ycgco_which_ffmpeg_does_not_convert_is_read(tmp_path, layout):
    shown, scale = pictures(1)[0].astype(int), 4 if "10" in layout else 1
    red, green, blue = np.moveaxis(shown * scale, 2, 0)
    samples = [red + 2 * green + blue, 2 * green - red - blue + 512 * scale, 2 * (red - blue) + 512 * scale]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, width=96, height=64, pix_fmt=layout)
        stream.colorspace, stream.color_range = 8, 2
        frame = av.VideoFrame(96, 64, layout)
        for plane, each in zip(planes_of(frame, "<u2" if scale > 1 else "u1"), samples, strict=True):
            plane[:] = np.round(each / 4)
        container.mux(stream.encode(frame) + stream.encode(None))
    assert distance(read(copy(tmp_path / "a.mkv", tmp_path / "b.mkv", codec="ffv1"))[0].pixels, shown) < 1.5


@pytest.mark.parametrize("matrix", [10, 12, 13])
def test_constant_luminance_and_matrices_that_follow_the_primaries_are_read(tmp_path, matrix):
    """By the sums and the numbers of ITU-R BT.2020, table 4."""
    shown, shares = pictures(1)[0], [0.2627, 0.678, 0.0593]
    signal = shown / 255
    light = np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45)) @ shares
    luma = (
        signal @ shares if matrix == 12 else np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099)
    )
    blue, red = signal[..., 2] - luma, signal[..., 0] - luma
    colours = [blue / np.where(blue > 0, 1.5816, 1.9404), red / np.where(red > 0, 0.9936, 1.7184)]
    samples = [
        64 + 876 * luma,
        *(512 + 896 * each for each in ([blue / 1.8814, red / 1.4746] if matrix == 12 else colours)),
    ]
    source = stored_as(tmp_path / "a.mkv", samples, matrix)
    assert distance(read(copy(source, tmp_path / "b.mkv", codec="ffv1"))[0].pixels, shown) < 1


@pytest.mark.parametrize(("matrix", "scale"), [(16, 1), (17, 2)])
def test_reversible_ycgco_is_read(tmp_path, matrix, scale):
    red, green, blue = np.moveaxis((shown := pictures(1)[0]).astype(int) * scale, 2, 0)
    middle = blue + (red - blue) // 2
    samples = [middle + (green - middle) // 2, 512 + green - middle, 512 + red - blue]
    assert distance(read(stored_as(tmp_path / "a.mkv", samples, matrix))[0].pixels, shown) < 1


def test_grey_stays_grey_in_ipt(tmp_path):
    samples = np.broadcast_to(np.array([502, 512, 512])[:, None, None], (3, 64, 96))
    assert np.abs(read(stored_as(tmp_path / "a.mkv", samples, 15))[0].pixels - 127.5).max() < 1


def stored_as(path, samples, matrix):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25, width=96, height=64, pix_fmt="yuv444p10le")
        stream.colorspace, stream.color_primaries, stream.color_range = matrix, 9, 1
        frame = av.VideoFrame(96, 64, "yuv444p10le")
        for plane, each in zip(planes_of(frame, "<u2"), samples, strict=True):
            plane[:] = np.round(each)
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def test_a_turned_source_keeps_its_samples(tmp_path):
    source = containers.save(
        tmp_path / "a.mov",
        pictures(2),
        pix_fmt="yuv420p10le",
        prepare=lambda _, stream: stream.set_display_rotation(90),
    )
    turned = stored(copy(source, tmp_path / "b.mkv", codec="ffv1"))[1][0]
    assert all(map(np.array_equal, map(np.rot90, stored(source)[1][0]), turned))


@pytest.mark.parametrize(("name", "codec"), [("b.mp4", "hevc"), ("b.mov", "prores"), ("b.mkv", "ffv1")])
@pytest.mark.parametrize("layout", ["yuv444p10le", "gbrp10le", "gray10le", "yuv444p"])
def test_any_layout_and_an_odd_size_are_written(tmp_path, name, codec, layout):
    source = containers.save(tmp_path / "a.mkv", pictures(2, (97, 65)), "ffv1", pix_fmt=layout)
    output = copy(source, tmp_path / name, codec=codec, quality=100)
    assert distance(read(output)[1].pixels, read(source)[1].pixels) < 2


@pytest.mark.parametrize("curve", [PQ, HLG])
def test_painted_white_does_not_glare_in_hdr(tmp_path, curve):
    levels = np.random.default_rng(0).integers(0, 240, (32, 32, 3), np.uint8)
    assert distance(tone_map((expand(levels, curve) * 65_535).astype(np.uint16), curve), levels) < 1
    white = {PQ: 0.58, HLG: 0.75}[curve]  # reference white, by ITU-R BT.2408
    assert expand(np.full((1, 1, 3), WHITE_LEVEL, np.uint8), curve) == pytest.approx(white, abs=0.005)
    source = containers.save(
        tmp_path / "a.mkv",
        [np.full((64, 96, 3), 90, np.uint8)],
        "ffv1",
        pix_fmt="yuv420p10le",
        prepare=lambda _, stream: setattr(stream, "color_trc", curve),
    )
    output = copy(source, tmp_path / "b.mkv", codec="ffv1", paint=lambda pixels: paint(pixels, 255))
    assert stored(output)[1][0][0].max() == pytest.approx(64 + 876 * white, abs=5)


@pytest.mark.parametrize(("name", "codec"), [("b.mp4", None), ("b.mkv", "h264"), ("b.mov", "prores")])
def test_hdr10_metadata_is_kept(tmp_path, name, codec):
    source = deep(tmp_path / "a.mp4", PQ, codec="libx265", options={"x265-params": f"log-level=none:{HDR10}"})
    found = {
        each.type.name: bytes(each)
        for each in stored(copy(source, tmp_path / name, codec=codec))[0][0].side_data.values()
    }
    assert struct.unpack_from("=2I", found["CONTENT_LIGHT_LEVEL"]) == (900, 300)
    numbers = np.frombuffer(found["MASTERING_DISPLAY_METADATA"], np.int32)[:20]
    assert (numbers[::2] / numbers[1::2])[[0, 3, 8, 9]] == pytest.approx([0.68, 0.69, 0.005, 1000])


@pytest.mark.parametrize(("name", "settings"), [("b.mp4", {"sdr": True}), ("b.webm", {})])
def test_hdr_is_tone_mapped_where_it_cannot_stay(tmp_path, name, settings):
    source = deep(tmp_path / "a.mkv", HLG)
    assert "tone-mapped" in export(source, tmp_path / name, **settings)
    frame = stored(tmp_path / name)[0][0]
    assert (frame.format.name, frame.color_trc) == ("yuv420p", 1)


@pytest.mark.parametrize(("name", "codec"), [("b.mov", "prores"), ("b.mkv", "ffv1"), ("b.mp4", None)])
def test_editors_get_the_time_code_of_the_first_frame_kept(tmp_path, name, codec):
    source = containers.save(
        tmp_path / "a.mov",
        pictures(20),
        prepare=lambda _, stream: stream.metadata.update(timecode="09:59:59:20"),
    )
    said = export(source, tmp_path / name, codec=codec, trim=(0.4, 0.6))
    with av.open(str(tmp_path / name)) as container:
        tags = {*container.metadata.values(), *container.streams.video[0].metadata.values()}
    assert ("10:00:00:05" in tags) == bool(codec) != ("time code" in said)


def test_drop_frame_time_code_counts_as_the_standard_says():
    rate = Fraction(30_000, 1001)
    for before, after in [("00:00:59;29", "00:01:00;02"), ("00:09:59;29", "00:10:00;00")]:
        assert Timecode.parse(before, rate).after(1 / rate).text(rate) == after
    for number in random.Random(0).sample(range(2_000_000), 200):
        code = Timecode(number / rate, drops=True)
        assert Timecode.parse(code.text(rate), rate) == code
    assert Timecode.parse("01:00:00:00 at the witness's house", rate) is None


def test_a_matte_is_white_where_a_frame_was_painted_even_in_its_own_colour(tmp_path):
    def speckle(pixels):
        painted = paint(pixels, 0)
        painted[26:28, 26:28] = pixels[26:28, 26:28]
        return painted

    source, matte = clips.save(tmp_path / "a.mp4", pictures(), beep_at=0), tmp_path / "m.mp4"
    output = copy(source, tmp_path / "b.mov", codec="prores", matte=matte, trim=(0.08, 0.2), paint=speckle)
    frames, times = clips.load(matte)
    assert times == clips.load(output)[1] and not containers.waves(matte)
    assert all(each[FACE].min() > 250 and each[AWAY].max() < 5 for each in frames)
    for taken in (source, tmp_path / "c.mp4"):
        with pytest.raises(OutputError):
            copy(source, tmp_path / "c.mp4", matte=taken)


def test_a_lower_quality_makes_a_smaller_file(tmp_path):
    source = containers.save(tmp_path / "a.mkv", pictures(3), "ffv1", effect=("noise", "alls=20"))
    for name, codec in [("b.mp4", "h264"), ("b.mp4", "hevc"), ("b.mov", "prores"), ("b.webm", None)]:
        low, high = (copy(source, tmp_path / name, codec=codec, quality=q).stat().st_size for q in (10, 90))
        assert low < 0.8 * high


def test_every_track_is_disguised_in_its_spans_as_the_preview_is(tmp_path):
    def alike(first, second):
        return abs(np.corrcoef(first, second)[0, 1])

    tones = [("pcm_s16le", 300), ("pcm_s16le", 440)]
    source = containers.save(tmp_path / "a.mxf", pictures(50), "mpeg2video", tones=tones)
    settings = {"sound": "disguise", "voice_spans": ((1, 1.5),), "voice": 1}
    output = copy(source, tmp_path / "b.mov", trim=(0.4, 2), **settings)
    inside, waves = np.s_[28_800:52_800], containers.waves(output)
    for old, new in zip(containers.waves(source), waves, strict=True):
        old = old[19_200:]
        assert np.array_equal(old[:27_000], new[:27_000]) and np.array_equal(old[55_000:], new[55_000:])
        assert alike(old[inside], new[inside]) < 0.2 and new[inside].std() > 0.1
    with VideoReader(source, quick=True) as reader:
        heard = np.concatenate(list(hear(reader, reader.start + 0.4, VideoExport(**settings))))
        assert not list(hear(reader, 0, VideoExport(sound="mute")))
    assert alike(heard[: len(waves[0]), 0], sum(waves)) > 0.95


def test_a_span_to_the_last_frame_takes_in_the_sound_that_outlasts_it(tmp_path):
    tone = 0.5 * np.sin(np.arange(48_000) / 10)
    source = containers.save(tmp_path / "a.mkv", pictures(10), tones=[("flac", tone)])
    (wave,) = containers.waves(copy(source, tmp_path / "b.mkv", sound="disguise", voice_spans=((0.2, 0.4),)))
    assert (
        distance(wave[:8000], tone[:8000]) < 1e-3
        and abs(np.corrcoef(wave[24_000:], tone[24_000:])[0, 1]) < 0.2
    )


def test_a_tiny_frame_is_written_in_hevc_or_refused_by_its_size(tmp_path):
    shown = pictures(12, (40, 24))
    assert len(read(copy(clips.save(tmp_path / "a.mp4", shown), tmp_path / "b.mp4", codec="hevc"))) == 12
    with pytest.raises(OutputError, match="16 pixels a side"):
        copy(clips.save(tmp_path / "a.mp4", pictures(2, (14, 10))), tmp_path / "c.mp4", codec="hevc")


def test_a_curve_that_ffmpeg_cannot_convert_is_no_bar_to_a_gif(tmp_path):
    source = containers.save(tmp_path / "in.mp4", pictures(), options={"x264-params": "transfer=log100"})
    assert distance(clips.load(copy(source, tmp_path / "out.gif"))[0], pictures()) < 6


def test_luma_and_colour_that_are_tagged_as_rgb_keep_their_colours(tmp_path):
    source = containers.save(tmp_path / "in.mp4", pictures(), options={"x264-params": "colormatrix=gbr"})
    output = copy(source, tmp_path / "out.mkv", codec="ffv1")
    assert distance(clips.load(source)[0], clips.load(output)[0]) < 0.5
