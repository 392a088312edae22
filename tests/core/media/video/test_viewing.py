"""What a viewer would see and hear is what is read, whatever the file holds besides."""

import shutil
import struct
import zipfile
from fractions import Fraction

import av
import numpy as np
import pytest
from av.sidedata.sidedata import Type
from av.stream import Disposition
from PIL import Image

from guise.core.domain.errors import InputError
from guise.core.export import inputs
from guise.core.media.colour.spaces import REC_2020
from guise.core.media.photo.photo import photo_from, read_photo
from guise.core.media.video.reader import VideoReader, is_video
from tests import clips, containers, stills
from tests.containers import copy, distance, pictures, pitches, read

CROP = struct.pack(">8i", 40, 1, 30, 1, -8, 1, 10, 1)


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [
        ("a.avi", "mjpeg", "pcm_s16le"),
        ("a.avi", "libx264", "mp2"),
        ("a.mts", "libx264", "ac3"),
        ("a.ts", "mpeg2video", "mp2"),
        ("a.mpg", "mpeg2video", "mp2"),
        ("a.flv", "libx264", "aac"),
        ("a.wmv", "wmv2", "wmav2"),
        ("a.h264", "libx264", None),
        ("a.y4m", "wrapped_avframe", None),
    ],
)
def test_any_format_is_read_by_its_content(tmp_path, name, codec, sound):
    shown = pictures(12)
    source = containers.save(tmp_path / name, shown, codec, tones=[(sound, 440)] if sound else [])
    source = source.rename(tmp_path / "no suffix %d")
    assert is_video(source)
    output = copy(source, tmp_path / "out.mp4")
    frames, times = clips.load(output)
    assert distance(frames, shown) < 7 and times[0] < 0.1
    assert np.diff(times) == pytest.approx(0.04, abs=0.001)
    assert pitches(output) == ([440] if sound else [])
    with VideoReader(source) as reader:
        assert distance(next(reader.frames(reader.start + 0.3)).pixels, shown[7]) < 7


def test_motion_jpeg_is_a_video_and_no_photo(tmp_path):
    source = containers.save(tmp_path / "a.mjpeg", pictures(), "mjpeg")
    assert inputs.is_video(source) and len(read(source)) == 8


def test_an_encrypted_video_is_not_called_damaged(tmp_path):
    secrets = {"encryption_scheme": "cenc-aes-ctr", "encryption_key": "ab" * 16, "encryption_kid": "cd" * 16}
    with pytest.raises(InputError, match="is encrypted"):
        read(containers.save(tmp_path / "a.mp4", pictures(), **secrets))


def test_text_and_sound_are_no_videos(tmp_path):
    (tmp_path / "notes.txt").write_text("FFmpeg would draw this as a terminal does.\n" * 200)
    containers.save(tmp_path / "talk.m4a", [], None, tones=[("aac", 440)])
    (tmp_path / "caption.txt").write_text("In the park, on Sunday.\nIn the rain, on Monday.\n")
    assert not any(map(is_video, tmp_path.iterdir()))


def test_documents_and_archives_that_hold_pictures_are_no_videos(tmp_path):
    (folder := tmp_path / "packed").mkdir()
    Image.fromarray(pictures(1)[0]).save(tmp_path / "scan.pdf")
    Image.fromarray(pictures(1)[0]).save(photo := tmp_path / "a.jpg")
    (tmp_path / "a.raf").write_bytes(b"FUJIFILMCCD-RAW " + bytes(200) + photo.read_bytes())
    clip = containers.save(folder / "a.ts", pictures(40))
    shutil.make_archive(tmp_path / "clips", "tar", folder)
    for name, content in (("story.docx", photo), ("clips.zip", clip)):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.write(content, content.name)
    found, passed = inputs.search([tmp_path])
    assert [each.path.name for each in found if inputs.is_video(each.path)] == ["a.ts"]
    assert [each.path.name for each in passed] == ["clips.tar", "clips.zip", "scan.pdf", "story.docx"]


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.3,\n{other}\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_refused_by_name(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    other = containers.save(tmp_path / "other.ts", pictures())
    (tmp_path / name).write_text(text.format(other=other))
    assert is_video(tmp_path / name)
    with pytest.raises(InputError, match="playlist"):
        read(tmp_path / name)


def test_the_clean_aperture_is_all_that_is_read(tmp_path):
    def turn(_, stream):
        stream.set_display_rotation(90)

    source = clips.save(tmp_path / "in.mov", pictures(2), prepare=turn)
    aperture = struct.pack(">8i", 48, 1, 32, 1, 8, 1, -4, 1)  # its size, and its centre's offset
    containers.put_box(source, b"moov/trak/mdia/minf/stbl/stsd/avc1", b"clap", aperture)
    assert distance(read(source)[0].pixels, np.rot90(pictures(1)[0][12:44, 32:80])) < 4
    assert "crop" in containers.notes(source)


def test_matroskas_crop_is_applied(tmp_path):
    source = clips.save(tmp_path / "in.mkv", pictures(2), write_crc32="0")
    content, width = source.read_bytes(), b"\x54\xb2\x81\x04"  # DisplayUnit makes room for PixelCropLeft
    assert content.count(width) == 1
    source.write_bytes(content.replace(width, b"\x54\xcc\x81\x20"))
    assert distance(read(source)[0].pixels, pictures(1)[0][:, 32:]) < 4


def test_frames_of_other_sizes_are_fitted_unstretched_into_the_largest(tmp_path):
    upright, wide, small = pictures(3, (32, 64)), pictures(3, (128, 64)), pictures(3, (64, 32))
    source = containers.join(tmp_path / "in.ts", upright, wide, small)
    frames = [frame.pixels for frame in read(source)]
    assert {each.shape for each in frames} == {(64, 128, 3)}
    assert distance(frames[0][:, 48:80], upright[0]) < 8 and not frames[0][:, :48].any()
    assert distance(frames[3:6], wide) < 5 and distance(frames[6], wide[0]) < 8
    assert "changes size" in containers.notes(source)


@pytest.mark.parametrize(
    ("size", "shape", "words"), [((20_000, 16), 1, "16,384 pixels a side"), ((32, 256), 200, "limit of 8:1")]
)
def test_an_outsize_video_is_refused_on_opening(tmp_path, size, shape, words):
    def stretch(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(shape)

    source = containers.save(tmp_path / "in.mov", pictures(1, size), "png", pix_fmt="rgb24", prepare=stretch)
    with pytest.raises(InputError, match=words):
        VideoReader(source)


@pytest.mark.parametrize(("name", "first"), [("in.mp4", "tff"), ("in.avi", "bff"), ("in.mov", "bff")])
def test_each_field_becomes_a_frame(tmp_path, name, first):
    def state_order(_, stream):
        stream.codec_context.field_order = 3

    fields = np.zeros((8, 64, 96, 3), np.uint8)
    for number, field in enumerate(fields):
        field[:, 10 * number : 10 * number + 16] = 255
    woven, late = fields[::2].copy(), np.s_[:, int(first == "tff") :: 2]
    woven[late] = fields[1::2][late]
    options = {"flags": "+ildct+ilme"}
    if name == "in.mov":  # only the container says so
        source = containers.save(tmp_path / name, woven, "mjpeg", prepare=state_order)
    else:
        source = containers.save(tmp_path / name, woven, options=options, effect=("setfield", first))
    frames, times = clips.load(copy(source, tmp_path / "out.mp4"))
    assert times == pytest.approx(np.arange(8) / 50)
    assert distance(frames, fields) < 4 and "deinterlaced" in containers.notes(source)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"), [("a.mov", "png", "rgba"), ("a.webm", "libvpx-vp9", "yuva420p")]
)
def test_what_transparency_hides_is_not_read(tmp_path, name, codec, pix_fmt):
    shown = np.dstack([pictures(1)[0], np.full((64, 96), 255, np.uint8)])
    shown[:, 48:, 3] = 0
    source = containers.save(tmp_path / name, [shown] * 2, codec, pix_fmt=pix_fmt)
    for frame in read(source):
        assert distance(frame.pixels[:, :48], shown[:, :48, :3]) < 5 and frame.pixels[:, 56:].max() < 4
    assert "Transparent" in containers.notes(source)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animated_picture_is_read_as_a_page_shows_it(tmp_path, kind):
    images = [Image.fromarray(each).convert("RGBA") for each in pictures(3)]
    for image in images:
        alpha = Image.new("L", image.size, 255)
        alpha.paste(0, (48, 0, 88, 64))
        image.putalpha(alpha)
    source = tmp_path / "moving"
    images[0].save(source, kind, save_all=True, append_images=images[1:], duration=[50, 120, 300], quality=95)
    frames = read(source)
    assert is_video(source) and [float(frame.duration) for frame in frames] == [0.05, 0.12, 0.3]
    for frame, picture in zip(frames, pictures(3), strict=True):
        assert distance(frame.pixels[:, :44], picture[:, :44]) < 6 and frame.pixels[:, 56:80].min() > 250
    assert len(clips.load(copy(source, tmp_path / "out.mp4"))[0]) == 3


@pytest.mark.parametrize(
    ("kind", "deep", "tag"),
    [
        ("PNG", False, lambda path: stills.with_chunks(path, {b"gAMA": struct.pack(">I", 100_000)})),
        ("PNG", False, lambda path: stills.with_chunks(path, {b"cICP": bytes([9, 16, 0, 1])})),
        ("PNG", True, lambda path: path),
        ("AVIF", False, lambda path: stills.with_codes(path, 9, 16)),
        ("AVIF", False, lambda path: stills.with_property(path, b"clap", CROP)),
    ],
)
def test_an_animation_has_the_colours_and_crop_of_such_a_still(tmp_path, kind, deep, tag):
    first, second = (Image.fromarray(each[..., 1] * np.uint16(257) if deep else each) for each in pictures(2))
    second.paste(0, (0, 0, 9, 9))  # or Pillow takes two deep frames for the same
    first.save(still := tmp_path / "still", kind, quality=95)
    first.save(
        moving := tmp_path / "moving", kind, save_all=True, append_images=[second], duration=99, quality=95
    )
    with VideoReader(tag(moving)) as reader:
        shown = reader.frame_at(0).pixels
        assert stills.distance(shown, read_photo(tag(still)).pixels) < 3
        assert reader.format.size == shown.shape[1::-1]


def test_png_frames_are_shown_as_their_profile_says(tmp_path):
    still = stills.saved(tmp_path / "a.png", pictures(1)[0], icc_profile=REC_2020.profile())

    def as_still(packet):
        other = av.Packet(still.read_bytes())
        other.stream, other.time_base = packet.stream, packet.time_base
        other.pts, other.dts, other.is_keyframe = packet.pts, packet.dts, True
        return other

    frames = read(containers.save(tmp_path / "a.mov", pictures(4), "png", pix_fmt="rgb24", alter=as_still))
    shown = read_photo(still).pixels
    assert len(frames) == 4 and stills.distance(shown, pictures(1)[0]) > 3
    assert all(stills.distance(frame.pixels, shown) < 1 for frame in frames)


def test_a_png_that_only_ffmpeg_reads_keeps_its_profile(tmp_path):
    still = stills.saved(tmp_path / "a.png", pictures(1)[0], icc_profile=REC_2020.profile(), dpi=(90, 90))
    shown, content = read_photo(still).pixels, bytearray(still.read_bytes())
    content[content.index(b"pHYs") + 13] ^= 1  # its checksum, at which Pillow declines the file
    still.write_bytes(content)
    assert stills.distance(read_photo(still).pixels, shown) < 1


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_broken_tags_are_passed_over_in_an_animation_and_in_an_open_image(tmp_path, kind):
    first, second = map(Image.fromarray, pictures(2))
    first.save(source := tmp_path / "a", kind, save_all=True, append_images=[second], exif=b"no TIFF file")
    assert len(read(source)) == 2
    with Image.open(source) as image:
        assert distance(photo_from(image)[1].pixels, np.asarray(first)) < 6


def test_an_animation_whose_crop_leaves_nothing_is_called_damaged(tmp_path):
    first, second = map(Image.fromarray, pictures(2))
    first.save(source := tmp_path / "a", "AVIF", save_all=True, append_images=[second], duration=99)
    with pytest.raises(InputError, match="damaged"):
        read(stills.with_property(source, b"clap", struct.pack(">8i", 40, 1, 30, 1, 500, 1, 0, 1)))


def test_a_gif_is_read_or_refused_in_words_wherever_it_is_cut(tmp_path):
    first, *rest = (Image.new("L", (4, 4), level) for level in (0, 99, 200))
    first.save(source := tmp_path / "a.gif", save_all=True, append_images=rest, duration=50, loop=0)
    whole, counts = source.read_bytes(), set()
    for size in range(len(whole) + 1):
        source.write_bytes(whole[:size])
        try:
            counts.add(len(read(source)) if is_video(source) else 1)
        except InputError:
            counts.add(0)
    assert counts == {0, 1, 2, 3}


@pytest.mark.parametrize("loop", [None, 0, 3])
def test_a_gif_plays_as_often_as_before(tmp_path, loop):
    first, *rest = map(Image.fromarray, pictures(3))
    first.save(
        tmp_path / "a.gif", save_all=True, append_images=rest, **({} if loop is None else {"loop": loop})
    )
    with Image.open(copy(tmp_path / "a.gif", tmp_path / "b.gif")) as image:
        assert image.info.get("loop") == loop


def test_a_fast_video_keeps_its_speed_as_a_gif(tmp_path):
    source = clips.save(tmp_path / "in.mp4", pictures(12), range(0, 120, 10))
    assert clips.load(copy(source, tmp_path / "out.gif"))[1][:6] == pytest.approx(np.arange(6) / 50)


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv"])
def test_only_the_tracks_that_are_switched_on_are_read(tmp_path, name):
    def switch(container, _):
        for stream, language in zip(container.streams.audio, ("fra", "deu"), strict=True):
            stream.metadata["language"] = language
        container.streams.audio[1].disposition = container.streams.video[1].disposition = Disposition.default

    shown = pictures(16)
    source = containers.save(
        tmp_path / name, shown[:8], second=shown[8:], tones=[("aac", 440), ("aac", 880)], prepare=switch
    )
    output = copy(source, tmp_path / "out.mp4")
    assert pitches(output) == [880] and distance(clips.load(output)[0], shown[8:]) < 5
    with av.open(str(output)) as container:
        assert len(container.streams) == 2 and container.streams.audio[0].language == "deu"
    assert "sound track that is switched off" in containers.notes(source)
    assert "further picture track" in containers.notes(source)


def test_of_matroskas_default_sound_tracks_only_the_one_that_plays_is_read(tmp_path):
    def as_screen_recorders_do(container, _):
        for stream in container.streams.audio:
            stream.disposition = Disposition.default

    tones = [("aac", 440), ("aac", 880)]
    source = containers.save(tmp_path / "in.mkv", pictures(), tones=tones, prepare=as_screen_recorders_do)
    assert pitches(copy(source, tmp_path / "out.mkv")) == [440]
    assert "not the one that plays" in containers.notes(source)


def test_matroskas_disabled_tracks_are_not_read(tmp_path):
    shown = pictures(16)
    source = containers.save(
        tmp_path / "in.mkv", shown[:8], second=shown[8:], tones=[("aac", 440), ("aac", 880)], write_crc32="0"
    )
    parts = source.read_bytes().split(b"\x9c\x81\0", 4)  # each track's FlagLacing makes room for FlagEnabled
    source.write_bytes(b"".join(part + b"\xb9\x81" + bytes([n % 2]) for n, part in enumerate(parts))[:-3])
    output = copy(source, tmp_path / "out.mp4")
    assert pitches(output) == [880] and distance(clips.load(output)[0], shown[8:]) < 5
    assert "switched off" in containers.notes(source)


def with_chapters(source, spans, other=b""):
    element = containers.element
    chapters = (
        element(
            "b6", element("91", start * 10**6), element("92", end * 10**6), other and element("6e67", other)
        )
        for start, end in spans
    )
    edition = element("1043a770", element("45b9", element("45dd", 1), *chapters))
    cluster = bytes.fromhex("1f43b675")
    source.write_bytes(source.read_bytes().replace(cluster, edition + cluster, 1))
    return source


@pytest.mark.parametrize(
    "spans", [[(0, 200), (200, 960)], [(0, 480)], [(0, 160), (720, 960)], [(600, 960), (80, 280)]]
)
def test_only_what_ordered_chapters_play_is_read(tmp_path, spans):
    shown, played = pictures(24), [n for start, end in spans for n in range(start // 40, end // 40)]
    loud = np.isin(np.arange(24), played).repeat(1920)
    tone = np.sin(2 * np.pi * np.where(loud, 440, 2000) * np.arange(len(loud)) / 48_000) / 2
    source = containers.save(tmp_path / "in.mkv", shown, tones=[("pcm_s16le", tone)], live="1")
    output = copy(with_chapters(source, spans), tmp_path / "out.mkv")
    assert distance(clips.load(output)[0], [shown[n] for n in played]) < 7
    assert len(played) == len(shown) or "cut out" in containers.notes(source)
    (wave,) = containers.waves(output)
    spectrum = np.abs(np.fft.rfft(wave, 48_000))
    assert abs(len(wave) - 1920 * len(played)) < 200 and spectrum[2000] < 0.02 * spectrum[430:450].max()


def test_ordered_chapters_that_point_at_another_file_are_a_playlist(tmp_path):
    source = containers.save(tmp_path / "in.mkv", pictures(), live="1")
    with pytest.raises(InputError, match="playlist"):
        read(with_chapters(source, [(0, 320)], b"x" * 16))


def test_a_picture_that_is_stored_bottom_up_is_upright(tmp_path):
    shown = pictures(2)
    source = containers.save(tmp_path / "a.avi", shown, "amv", pix_fmt="yuvj420p")
    assert distance([frame.pixels for frame in read(source)], shown) < 7


@pytest.mark.parametrize(("stated", "kept"), [("de", "de"), ("pt-BR", "pt"), ("ENG", "eng"), ("Anna", None)])
def test_a_language_is_kept_as_a_code_alone(tmp_path, stated, kept):
    def label(container, _):
        container.streams.audio[0].metadata["language"] = stated

    source = containers.save(tmp_path / "in.mkv", pictures(), tones=[("aac", 440)], prepare=label)
    with av.open(str(copy(source, tmp_path / "out.mkv"))) as container:
        assert container.streams.audio[0].language == kept


@pytest.mark.parametrize(("count", "voice"), [(3, 2), (4, 3), (6, 3), (8, 3), (12, 11)])
def test_no_microphones_channel_is_lost(tmp_path, count, voice):
    wave = np.zeros((count, 15_360))
    wave[voice] = 0.5 * np.sin(2 * np.pi * 880 * np.arange(15_360) / 48_000)
    source = containers.save(tmp_path / "in.mkv", pictures(), tones=[("pcm_s16le", wave)])
    assert containers.waves(copy(source, tmp_path / "out.mp4"))[0].max() > 0.1
    with av.open(str(copy(source, tmp_path / "out.mkv"))) as container:
        assert container.streams.audio[0].channels == count


@pytest.mark.parametrize(
    ("codec", "layout", "centre"), [("pcm_s24le", "FL+FC+FR+BL+BR+LFE", 1), ("alac", "7.1(wide)", 2)]
)
def test_the_centre_stays_the_centre_in_any_order_of_loudspeakers(tmp_path, codec, layout, centre):
    wave = np.zeros((av.AudioLayout(layout).nb_channels, 15_360))
    wave[centre] = 0.5 * np.sin(2 * np.pi * 880 * np.arange(15_360) / 48_000)
    source = containers.save(tmp_path / "in.mov", pictures(), tones=[(codec, wave)], speakers=layout)
    with av.open(str(copy(source, tmp_path / "out.mp4"))) as container:
        planes = list(container.decode(audio=0))[1].planes
    assert [any(bytes(plane)[:2000]) for plane in planes] == [n == 2 for n in range(len(wave))]


def test_a_lone_sound_track_that_is_switched_off_stays_unheard(tmp_path):
    source = containers.save(tmp_path / "in.mp4", pictures(), tones=[("aac", 440)])
    content = bytearray(source.read_bytes())
    content[content.rindex(b"tkhd") + 7] &= ~1
    source.write_bytes(content)
    assert pitches(copy(source, tmp_path / "out.mp4")) == []


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
@pytest.mark.parametrize(("yaw", "stereo"), [(30, 0), (0, 1)])
def test_a_360_degree_video_stays_one(tmp_path, suffix, yaw, stereo):
    source = containers.make_spherical(clips.save(tmp_path / "in.mp4", pictures(2)), yaw, stereo)

    def projection(path):
        with av.open(str(path)) as container:
            side_data = next(container.decode(video=0)).side_data
            return bytes(side_data[Type.SPHERICAL]), stereo and bytes(side_data[Type.STEREO3D])[:8]

    output = copy(source, tmp_path / f"out{suffix}")
    assert projection(output) == projection(source) and b"SECRET" not in output.read_bytes()
    assert distance(clips.load(output)[0], pictures(2)) < 5
