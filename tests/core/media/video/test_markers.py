"""A marker goes into every place that a container has for one. None may come out."""

import io
import random
import struct

import av
import numpy as np
import pytest
from av.packet import PacketSideData, packet_sidedata_type_from_literal
from av.stream import Disposition
from PIL import Image, ImageCms, PngImagePlugin

from tests import clips, containers
from tests.containers import box, copy, pictures

SOURCES = {
    ".mp4": ("libx264", "aac"),
    ".mov": ("libx264", "aac"),
    ".mkv": ("libx264", "flac"),
    ".webm": ("libvpx-vp9", "libopus"),
    ".avi": ("mjpeg", "mp2"),
    ".ts": ("libx264", "aac"),
    ".wmv": ("wmv2", "wmav2"),
    ".mpg": ("libx264", "mp2"),
    ".nut": ("mjpeg", "flac"),
}
SUBTITLES = {".mp4": "mov_text", ".mov": "mov_text", ".mkv": "ass", ".webm": "webvtt"}
TAGS = [
    "title",
    "artist",
    "comment",
    "copyright",
    "make",
    "location",
    "handler_name",
    "service_name",
    "timecode",
    "other",
]
MAGENTA = np.full((64, 96, 3), (255, 0, 255), np.uint8)  # the marker of a side picture


def planted(path, marker):
    """Writes a file with the marker in its tags, headers, packets and side data, and with further tracks."""
    codec, sound = SOURCES[path.suffix]

    def in_headers(container, _):
        for part in (container, *container.streams):
            part.metadata.update(dict.fromkeys(TAGS, marker))
        container.streams.video[0].disposition = container.streams.audio[0].disposition = Disposition.default
        if path.suffix in (".mp4", ".mov", ".mkv", ".webm"):
            chapter = {"id": 1, "start": 0, "end": 99, "time_base": clips.TICK, "metadata": {"title": marker}}
            container.set_chapters([chapter])
        if path.suffix == ".mkv":
            container.streams.audio[0].metadata["language"] = marker
            container.add_attachment(f"{marker}.txt", "text/plain", marker.encode())
            container.add_attachment("cover.png", "image/png", cover_art(marker))
        further = []
        if name := SUBTITLES.get(path.suffix):
            further.append(container.add_mux_stream(name))
        if path.suffix == ".ts":
            further.append(container.add_data_stream("bin_data"))
        for stream in further:
            packet = av.Packet(struct.pack(">H", len(marker)) + marker.encode())
            packet.stream, packet.time_base = stream, clips.TICK
            packet.pts, packet.dts, packet.duration = 0, 0, 200
            container.mux(packet)

    def in_packet(packet):
        name, content, text = packet.stream.codec.canonical_name, bytes(packet), marker.encode()
        if name == "h264":  # a message of the kind "user data, unregistered"
            content = b"\0\0\0\1\6\5" + bytes([16 + len(text)]) + b"u" * 16 + text + b"\x80" + content
        elif name == "mjpeg":
            content = content[:2] + b"\xff\xfe" + struct.pack(">H", 2 + len(text)) + text + content[2:]
        elif name == "aac":  # a data stream element
            content = b"\x80" + bytes([len(text)]) + text + content
        marked = av.Packet(content)
        for field in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
            setattr(marked, field, getattr(packet, field))
        extra = PacketSideData(packet_sidedata_type_from_literal("matroska_block_additional"), 8 + len(text))
        memoryview(extra)[:] = struct.pack(">Q", 1) + text
        extra.to_packet(marked)
        return marked

    options = {"movflags": "use_metadata_tags"} if path.suffix in (".mp4", ".mov") else {}
    tones = [(sound, 440), (sound, 880)]
    containers.save(
        path,
        pictures(),
        codec,
        second=[MAGENTA] * 8,
        tones=tones,
        prepare=in_headers,
        alter=in_packet,
        **options,
    )
    if path.suffix in (".mp4", ".mov"):
        cover = box(b"covr", box(b"data", struct.pack(">2I", 14, 0), cover_art(marker)))
        meta = box(b"hdlr", bytes(8), b"mdirappl", bytes(9)) + box(b"ilst", cover)
        containers.put_box(path, b"moov", b"meta", bytes(4) + meta)
        containers.put_box(path, b"moov/trak/mdia/minf/stbl/stsd/avc1", b"colr", b"prof" + profile(marker))
        containers.put_box(path, b"moov", b"uuid", b"u" * 16 + marker.encode())
    return path


def cover_art(marker):
    text, content = PngImagePlugin.PngInfo(), io.BytesIO()
    text.add_text("Author", marker)
    Image.fromarray(MAGENTA).save(content, "PNG", pnginfo=text)
    return content.getvalue()


def profile(marker):
    content = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes() + marker.encode()
    return struct.pack(">I", len(content)) + content[4:]


def new_marker(seed):
    return "".join(random.Random(seed).choices("BCDFGHJKLMNPQRSTVWXZ", k=12))


def assert_clean(output, marker):
    content = output.read_bytes()
    assert not any(marker[:6].encode(code) in content for code in ("ascii", "utf-16-le", "utf-16-be"))
    with av.open(str(output)) as container:
        assert len(container.streams.video) == 1 and not container.chapters()
        assert len(container.streams) == 1 + len(container.streams.audio)
    assert min(containers.distance(each, MAGENTA) for each in clips.load(output)[0]) > 50


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".gif"])
@pytest.mark.parametrize("source_suffix", SOURCES)
def test_no_marker_in_a_video_reaches_the_export(tmp_path, source_suffix, suffix):
    marker = new_marker(source_suffix + suffix)
    source = planted(tmp_path / f"in{source_suffix}", marker)
    assert source.read_bytes().replace(b"\0", b"").count(marker.encode()) > 5
    output = copy(source, tmp_path / f"out{suffix}")
    assert_clean(output, marker)
    assert containers.pitches(output) == ([] if suffix == ".gif" else [440])
    notes = containers.notes(source)
    assert "picture track" in notes and "sound track" in notes and marker not in notes
    assert ("Subtitles" in notes) == (source_suffix in SUBTITLES)
    assert ("Cover art" in notes) == (source_suffix in (".mp4", ".mov", ".mkv"))
    assert "data track" in notes or source_suffix != ".ts"


@pytest.mark.parametrize(("suffix", "codec"), [(".mov", "prores"), (".mkv", "ffv1"), (".mp4", "hevc")])
@pytest.mark.parametrize("source_suffix", [".mov", ".mkv"])
def test_no_marker_reaches_an_editors_copy_or_its_matte(tmp_path, source_suffix, suffix, codec):
    marker, matte = new_marker(source_suffix + codec), tmp_path / f"matte{suffix}"
    source = planted(tmp_path / f"in{source_suffix}", marker)
    assert_clean(copy(source, tmp_path / f"out{suffix}", codec=codec, matte=matte), marker)
    assert_clean(matte, marker)


@pytest.mark.parametrize("suffix", [".mkv", ".webm"])
def test_a_vorbis_comment_header_does_not_reach_the_export(tmp_path, suffix):
    marker = new_marker(suffix).encode()

    def comment(container, _):
        context = container.streams.audio[0].codec_context
        context.options, context.layout = {"strict": "experimental"}, "stereo"
        context.open()
        header = context.extradata
        start = header.index(b"\3vorbis")
        text = b"\3vorbis" + struct.pack("<I", len(marker)) + marker + b"\0\0\0\0\1"
        context.extradata = (
            header[:2] + bytes([len(text)]) + header[3:start] + text + header[start + header[2] :]
        )

    source = containers.save(tmp_path / "in.mkv", pictures(), tones=[("vorbis", 440)], prepare=comment)
    assert marker in source.read_bytes()
    output = copy(source, tmp_path / f"out{suffix}")
    assert_clean(output, marker.decode())
    assert containers.pitches(output) == [440]


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_no_marker_in_an_animated_picture_reaches_the_export(tmp_path, kind, suffix):
    marker, exif, text = new_marker(kind + suffix), Image.Exif(), PngImagePlugin.PngInfo()
    exif[315] = marker
    text.add_text("Author", marker)
    images = [Image.fromarray(each) for each in ([MAGENTA] if kind == "PNG" else []) + pictures(3)]
    places = {"comment": marker, "exif": exif, "xmp": marker.encode(), "pnginfo": text}
    source = tmp_path / "moving"
    images[0].save(
        source,
        kind,
        save_all=True,
        append_images=images[1:],
        default_image=True,
        icc_profile=profile(marker),
        **places,
    )
    assert marker.encode() in source.read_bytes() and "Tags" in containers.notes(source)
    assert_clean(copy(source, tmp_path / f"out{suffix}"), marker)
