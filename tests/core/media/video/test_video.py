import contextlib
import struct

import av
import numpy as np
import pytest
from PIL import Image

from guise.core.domain.errors import InputError, OutputError, UsageError
from guise.core.media.video.frame import Frame, VideoFormat
from guise.core.media.video.reader import VideoReader, is_video
from guise.core.media.video.writer import write_video
from tests import clips, containers
from tests.containers import copy, distance, pictures, read

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm", ".gif"]
UNEVEN = [0, 40, 60, 200, 240, 500, 530, 560]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("source_suffix", [".mp4", ".webm", ".gif"])
def test_every_frame_keeps_its_time_at_a_variable_rate(tmp_path, source_suffix, suffix):
    source = clips.save(tmp_path / f"in{source_suffix}", pictures(), UNEVEN)
    shown, times = clips.load(copy(source, tmp_path / f"out{suffix}"))
    assert times == pytest.approx([time / 1000 for time in UNEVEN])
    assert distance(shown, clips.load(source)[0]) < 7  # any other frame is 40 away


def test_a_late_start_is_not_rounded(tmp_path):
    tick = clips.Fraction(1, 15360)
    frames = [Frame(each, (1024 + 512 * n) * tick, 512 * tick) for n, each in enumerate(pictures(2))]
    with write_video(tmp_path / "a.mp4", VideoFormat((96, 64), clips.Fraction(30), tick)) as writer:
        for frame in frames:
            writer.write(frame)
    assert clips.load(tmp_path / "a.mp4")[1] == pytest.approx([1024 / 15360, 1536 / 15360])


def test_a_gif_keeps_its_long_last_frame(tmp_path):
    first, *rest = map(Image.fromarray, pictures(3))
    first.save(tmp_path / "in.gif", save_all=True, append_images=rest, duration=[50, 120, 2000])
    for name in ("out.gif", "out.mp4"):
        frames = read(copy(tmp_path / "in.gif", tmp_path / name))
        assert [float(frame.duration) for frame in frames] == [0.05, 0.12, 2]


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.webm", "libopus")])
def test_sound_stays_in_step(tmp_path, name, codec, suffix):
    source = clips.save(tmp_path / name, pictures(20), range(200, 1000, 40), beep_at=0.6, sound=codec)
    assert clips.beep_time(source) == pytest.approx(0.4, abs=0.005)
    assert clips.beep_time(copy(source, tmp_path / f"out{suffix}")) == pytest.approx(0.4, abs=0.005)


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_phone_rotation_is_applied_once(tmp_path, turns, flip):
    def rotate(_, stream):
        stream.set_display_rotation(90 * turns, hflip=flip)

    source = clips.save(tmp_path / "in.mov", pictures(2), prepare=rotate)
    expected = np.rot90(pictures(1)[0], turns)[:, :: -1 if flip else 1]
    with av.open(str(copy(source, tmp_path / "out.mp4"))) as container:
        frame = next(container.decode(video=0))
    assert frame.rotation == 0
    assert distance(frame.to_ndarray(format="rgb24"), expected) < 5


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_odd_size_is_kept(tmp_path, suffix):
    source = clips.save(tmp_path / "in.mkv", pictures(2, (97, 65)), pix_fmt="yuv444p")
    assert distance(clips.load(copy(source, tmp_path / f"out{suffix}"))[0], pictures(2, (97, 65))) < 5


def test_wide_pixels_become_square(tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = clips.Fraction(3, 2)

    assert read(clips.save(tmp_path / "in.mp4", pictures(2), prepare=widen))[0].pixels.shape == (64, 144, 3)


@pytest.mark.parametrize(("matrix", "levels"), [(1, 1), (1, 2), (6, 1), (6, 2), (2, 0)])
def test_colour_matrix_and_range_are_respected(tmp_path, matrix, levels):
    def tag(_, stream):
        stream.colorspace, stream.color_range = matrix, levels

    colours = np.uint8([[(4, 4, 4), (250, 250, 250), (200, 40, 30), (30, 190, 60)]])
    bars = colours.repeat(32, 0).repeat(32, 1)
    source = clips.save(tmp_path / "in.mp4", [bars] * 2, prepare=tag)
    for path in (source, copy(source, tmp_path / "out.mp4")):
        assert np.abs(read(path)[0].pixels[16, 16::32] - colours[0].astype(int)).max() <= 3
    with av.open(str(tmp_path / "out.mp4")) as container:
        assert container.streams.video[0].colorspace == matrix


# Signal levels of black, 18% grey, reference white and a highlight (ITU-R BT.2408), then a pure red.
@pytest.mark.parametrize(("curve", "levels"), [(18, (0, 0.38, 0.75, 0.95)), (16, (0, 0.38, 0.58, 0.72))])
def test_hdr_is_tone_mapped_not_washed_out(tmp_path, curve, levels):
    def tag(_, stream):
        stream.colorspace, stream.color_primaries, stream.color_trc, stream.color_range = 9, 9, curve, 1

    colours = [(level,) * 3 for level in levels] + [(levels[2], levels[1], levels[1])]
    bars = np.uint8(np.round(np.array([colours]) * 255)).repeat(32, 0).repeat(32, 1)
    source = clips.save(tmp_path / "in.mov", [bars] * 2, pix_fmt="yuv420p10le", prepare=tag)
    with av.open(str(copy(source, tmp_path / "out.mp4", sdr=True))) as container:
        frame = next(container.decode(video=0))
    black, grey, white, highlight, red = frame.to_ndarray(format="rgb24")[16, 16::32].astype(int)
    assert frame.color_trc == frame.color_primaries == 1
    assert black.max() < 8 and 85 < grey[1] < 135 and 195 < white[1] < highlight[1]
    assert red[0] - red[1] > 1.3 * (int(bars[0, -1, 0]) - int(bars[0, -1, 1]))


def test_tags_and_other_tracks_are_left_behind(tmp_path):
    def burden(container, stream):
        container.metadata.update(location="+48.8577+002.2950/", make="SECRET maker")
        stream.metadata["title"] = container.streams.audio[0].metadata["title"] = "SECRET title"
        container.add_attachment("cover.txt", "text/plain", b"SECRET cover")
        container.set_chapters(
            [
                {
                    "id": 1,
                    "start": 0,
                    "end": 99,
                    "time_base": clips.TICK,
                    "metadata": {"title": "SECRET chapter"},
                }
            ]
        )

    source = clips.save(tmp_path / "in.mkv", pictures(), beep_at=0.1, prepare=burden)
    assert source.read_bytes().count(b"SECRET") == 5
    for name in ("out.mkv", "out.mp4"):
        content = copy(source, tmp_path / name).read_bytes()
        assert b"SECRET" not in content and b"48.8577" not in content and b"loci" not in content
        with av.open(str(tmp_path / name)) as container:
            assert [stream.type for stream in container.streams] == ["video", "audio"]


@pytest.mark.parametrize("share", [0, 0.3, 0.6, 0.9])
@pytest.mark.parametrize("name", ["a.mp4", "faststart.mp4", "a.mkv", "a.webm", "a.gif"])
def test_a_truncated_file_is_refused(tmp_path, name, share):
    options = {"movflags": "+faststart"} if name == "faststart.mp4" else {}
    source = clips.save(tmp_path / name, pictures(), **options)
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * share)])
    with pytest.raises(InputError, match=rf"{name}: .*(cut short|not a complete)"):
        copy(source, tmp_path / "out.mp4")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("flags", ["frag_keyframe+empty_moov", "frag_keyframe"])
@pytest.mark.parametrize("share", [0.6, 0.75, 0.9])
def test_a_recording_in_fragments_is_read_as_far_as_it_got(tmp_path, flags, share):
    source = containers.save(
        tmp_path / "in.mp4", pictures(40), tones=[("aac", 440)], movflags=flags, frag_duration="300000"
    )
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * share)])
    kept = clips.load(copy(source, tmp_path / "out.mp4"))[0]
    assert len(kept) >= 40 * share - 10 and distance(kept, pictures(40)[: len(kept)]) < 7
    assert "cut short" in containers.notes(source)


def test_a_browser_recording_that_states_no_length_is_read(tmp_path):
    source = clips.save(tmp_path / "in.webm", pictures(), live="1")
    with VideoReader(source) as reader:
        assert reader.seconds == pytest.approx(0.32, abs=0.01)
        assert len(list(reader.frames())) == 8


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_leaves_nothing(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    source = clips.save(tmp_path / "in.mp4", pictures(30))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with contextlib.ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, before)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
        with pytest.raises(OutputError, match=rf"out\{suffix}: cannot be written \(File too large"):
            copy(source, tmp_path / f"out{suffix}")
    assert list(tmp_path.iterdir()) == [source]


def test_a_video_is_not_saved_as_a_photo(tmp_path):
    with pytest.raises(UsageError, match=r"\.mp4"):
        copy(clips.save(tmp_path / "in.mp4", pictures()), tmp_path / "out.jpg")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_seeking_gives_the_frame_on_show(tmp_path, suffix):
    with VideoReader(clips.save(tmp_path / f"in{suffix}", pictures(), UNEVEN)) as reader:
        frames = list(reader.frames())
        for time, index in ((0.3, 4), (0, 0), (9, 7), (0.1, 2)):
            assert np.array_equal(next(reader.frames(time)).pixels, frames[index].pixels)


def test_content_tells_a_video_from_a_photo(tmp_path):
    import pillow_heif

    still = Image.fromarray(pictures(1)[0])
    for kind in ("JPEG", "PNG", "GIF", "WEBP", "AVIF"):
        still.save(tmp_path / "photo.mp4", kind)
        assert not is_video(tmp_path / "photo.mp4"), kind
    pillow_heif.from_pillow(still).save(tmp_path / "photo.mp4")
    assert not is_video(tmp_path / "photo.mp4")
    for suffix in SUFFIXES:
        assert is_video(clips.save(tmp_path / f"a{suffix}", pictures(2)).rename(tmp_path / "é: b.JPG"))
    (tmp_path / "broken.MOV").write_bytes(struct.pack(">I", 99))
    assert is_video(tmp_path / "camcorder.AVI")
    assert is_video(tmp_path / "broken.MOV") and not is_video(tmp_path / "missing.jpg")
