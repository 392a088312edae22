"""A deep export keeps the source's own samples. No face may hide in what the search cannot see of them."""

import av
import cv2
import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.domain.recipe import Recipe
from guise.core.media.colour.yuv import planes_of
from guise.core.media.video.copy import copy_video
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader
from guise.core.model_set import Models
from guise.core.video.alter import alter_video
from tests.containers import read

PQ, HLG = 16, 18
FACE = np.s_[80:170, 90:170]


@pytest.fixture
def grey(portrait):
    return cv2.cvtColor(portrait[:256, 96:352], cv2.COLOR_RGB2GRAY) / 255


def filmed(path, levels, curve=1, bits=10):
    """One grey frame, from 8-bit levels that are not rounded."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "ffv1", 25, width=len(levels), height=len(levels), pix_fmt=f"yuv420p{bits}le"
        )
        stream.color_range, stream.color_trc = 1, curve
        frame = av.VideoFrame(*levels.shape, stream.pix_fmt)
        luma, blue, red = planes_of(frame, "<u2")
        luma[:], blue[:], red[:] = np.rint(levels * 2 ** (bits - 8)), *[2 ** (bits - 1)] * 2
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def exported(source, paint=lambda pixels: pixels):
    """The luma of a lossless copy, and the notes on it."""
    output = source.with_name("out.mkv")
    with VideoReader(source) as reader, copy_video(reader, output, VideoExport(codec="ffv1")) as copy:
        for frame in copy.frames():
            copy.write(frame, paint(frame.pixels.copy()))
    with av.open(str(output)) as container:
        return planes_of(next(container.decode(video=0)), "<u2")[0].copy(), " ".join(copy.notes)


@pytest.mark.parametrize("darkest", [1, 239])
def test_a_face_beyond_black_or_white_is_flattened(tmp_path, grey, darkest):
    luma, notes = exported(filmed(tmp_path / "a.mkv", darkest + 12 * grey))
    assert np.ptp(luma) == 0 and "flattened" in notes


def test_ringing_at_an_edge_is_kept(tmp_path, grey):
    levels = 16 + 219 * grey
    levels[:, 100:102] = 250
    luma, notes = exported(filmed(tmp_path / "a.mkv", levels))
    assert np.array_equal(luma, np.rint(4 * levels)) and "flattened" not in notes


@pytest.mark.parametrize(("curve", "darkest"), [(PQ, 195), (HLG, 200)])
def test_a_face_in_the_highlights_of_hdr_is_found(tmp_path, grey, curve, darkest):
    (frame,) = read(filmed(tmp_path / "a.mkv", darkest + (235 - darkest) * grey, curve))
    assert find_faces(frame.pixels)


def test_a_faint_face_does_not_stay_under_its_cover(tmp_path, grey):
    def cover(pixels):
        pixels[FACE] = pixels.max() + 1
        return pixels

    luma, _ = exported(filmed(tmp_path / "a.mkv", 100 + 3 * grey), cover)
    assert np.ptp(luma[FACE]) == 0


def altered(source, codec, quality=100):
    output, export = source.with_name("out.mkv"), VideoExport(codec=codec, quality=quality)
    report = alter_video(source, output, Recipe(), Models(), export=export, copy_faceless=True)
    with av.open(str(output)) as container:
        return planes_of(next(container.decode(video=0)), "<u2")[0].copy(), report


@pytest.mark.parametrize(
    ("codec", "bits", "darkest", "span", "curve"),
    [
        *((codec, 10, 127.7, 0.8, 1) for codec in ("ffv1", "prores", "hevc")),
        ("ffv1", 10, 16, 0.8, 1),
        ("ffv1", 10, 210, 2, PQ),
        ("ffv1", 12, 100, 0.3, 1),
        ("ffv1", 16, 100, 0.03, 1),
    ],
)
def test_a_face_in_steps_finer_than_8_bits_is_erased(tmp_path, grey, codec, bits, darkest, span, curve):
    levels = darkest + span * grey
    levels[:, -20:] = 235
    luma, report = altered(filmed(tmp_path / "a.mkv", levels, curve, bits), codec)
    assert not report.faces and "erased" in " ".join(report.notes)
    assert np.abs(np.diff(luma[FACE][::10, ::10].astype(int), 2)).max() <= 2  # a mere slope is left
    assert not find_faces(
        cv2.merge([cv2.normalize(luma[:, :220], None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)] * 3)
    )


def test_the_cover_of_a_face_of_two_levels_leaves_no_stencil_of_it(tmp_path, grey):
    levels = 100 + 0.9 * grey
    levels[:, -20:] = 235
    luma, report = altered(filmed(tmp_path / "a.mkv", levels, 1, 16), "ffv1")
    assert [face.action for face in report.faces] == ["covered"]
    assert np.ptp(luma[95:150, 100:150]) == 0  # from the eyes to the mouth


def test_fine_steps_that_show_no_face_are_kept(tmp_path):
    levels = 100 + np.linspace(0, 9, 256) + np.random.default_rng(0).normal(0, 0.3, (256, 256))
    luma, report = altered(filmed(tmp_path / "a.mkv", levels), "ffv1")
    assert np.array_equal(luma, np.rint(4 * levels)) and "erased" not in " ".join(report.notes)


@pytest.mark.parametrize("side", [96, 160, 224, 320, 640])
def test_none_is_left_by_the_usual_compression_of_a_large_frame(tmp_path, grey, side):
    levels = np.full((1080, 1080), 127.7)
    levels[200 : 200 + side, 200 : 200 + side] += 0.8 * cv2.resize(grey, (side, side))
    luma, _ = altered(filmed(tmp_path / "a.mkv", levels), None, None)
    assert not find_faces(cv2.merge([np.uint8(np.clip(40 * (luma - 510.0), 0, 255))] * 3))


@pytest.mark.parametrize("codec", ["ffv1", "hevc"])
@pytest.mark.parametrize(("siting", "across", "down"), [("left", 1, 2), ("topleft", 1, 1)])
def test_colour_samples_keep_their_stated_sites(tmp_path, codec, siting, across, down):
    source, output = tmp_path / "a.mkv", tmp_path / "b.mkv"
    with av.open(str(source), "w") as container:
        shape = {"width": 64, "height": 64, "pix_fmt": "yuv420p10le"}
        stream = container.add_stream("ffv1", 25, {"chroma_sample_location": siting}, **shape)
        frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), 99, np.uint8))
        container.mux(stream.encode(frame) + stream.encode(None))
    with VideoReader(source) as reader, copy_video(reader, output, VideoExport(codec=codec)) as copy:
        for frame in copy.frames():
            copy.write(frame, frame.pixels)
    assert bytes([0x55, 0xB7, 0x81, across, 0x55, 0xB8, 0x81, down]) in output.read_bytes()  # Matroska's tags
