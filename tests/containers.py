"""Small files in any container, with the tracks, boxes and faults that a test asks for."""

import struct
from fractions import Fraction

import av
import numpy as np

from guise.core.media.video.copy import copy_video
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader
from tests import clips

_QUALITY = {"libx264": {"preset": "veryfast", "crf": "12"}, "libvpx-vp9": {"deadline": "realtime"}}
_QUALITY["libvpx"] = _QUALITY["libvpx-vp9"]
_FIELDS = {b"stsd": 8, b"avc1": 78}  # bytes of their own that these boxes hold before other boxes


def pictures(count=8, size=(96, 64)):
    return [clips.backdrop(seed, size) for seed in range(count)]


def distance(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, float) - second).mean()


def read(path):
    with VideoReader(path) as reader:
        return list(reader.frames())


def notes(path):
    with VideoReader(path) as reader:
        list(reader.frames())
        return " ".join(reader.notes)


def export(source, output, paint=np.copy, **settings):
    """Returns the notes."""
    with VideoReader(source) as reader, copy_video(reader, output, VideoExport(**settings)) as made:
        for frame in made.frames():
            made.write(frame, paint(frame.pixels))
    return " ".join(made.notes)


def copy(source, output, **settings):
    export(source, output, **settings)
    return output


def save(
    path,
    shown,
    codec="libx264",
    *,
    second=(),
    tones=(),
    sample_rate=48_000,
    speakers=None,
    pix_fmt=None,
    options=None,
    effect=None,
    prepare=None,
    alter=lambda packet: packet,
    **container_options,
):
    """25 frames a second. `second` is another picture track. Each of `tones` is a sound track: a codec, and a
    pitch or the samples. `prepare(container, stream)` runs first, and `alter` gets each packet."""
    with av.open(str(path), "w", container_options=container_options) as container:
        work = []
        for track in filter(len, (shown, second)):
            stream = container.add_stream(codec, 25, _QUALITY.get(codec, {"qmax": "3"}) | (options or {}))
            stream.height, stream.width = track[0].shape[:2]
            stream.pix_fmt = pix_fmt or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
            layout = "rgba" if track[0].shape[2] == 4 else "rgb24"
            frames = [av.VideoFrame.from_ndarray(np.array(each), layout) for each in track]
            frames = [each.reformat(format=stream.pix_fmt, interpolation=clips.EXACT) for each in frames]
            for number, frame in enumerate(frames):
                frame.pts, frame.time_base = number, Fraction(1, 25)
            work.append((stream, [_filtered(each, effect) for each in frames] if effect else frames))
        for name, tone in tones:
            layout = speakers or (f"{len(tone)} channels" if np.ndim(tone) == 2 else "mono")
            seconds = np.arange(max(len(shown), 8) * sample_rate // 25) / sample_rate
            wave = tone if np.ndim(tone) else 0.5 * np.sin(2 * np.pi * tone * seconds)
            frame = av.AudioFrame.from_ndarray(
                np.atleast_2d(wave).T.reshape(1, -1).astype(np.float32), "flt", layout
            )
            frame.sample_rate, frame.pts, frame.time_base = sample_rate, 0, Fraction(1, sample_rate)
            work.append((container.add_stream(name, sample_rate, layout=layout, bit_rate=96_000), [frame]))
        if prepare:
            prepare(container, work[0][0])
        container.start_encoding()
        packets = [
            each for stream, frames in work for frame in (*frames, None) for each in stream.encode(frame)
        ]
        timed = (packet for packet in packets if packet.size)
        container.mux([alter(packet) for packet in sorted(timed, key=lambda each: each.dts * each.time_base)])
    return path


def as_key(packet):
    """So that a seek lands on a picture which builds on others."""
    packet.is_keyframe = True
    return packet


def _filtered(frame, effect):
    graph = av.filter.Graph()
    source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=frame.time_base)
    graph.link_nodes(source, graph.add(*effect), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def join(path, *recordings):
    """Recordings run together, byte after byte."""
    path.write_bytes(b"".join([save(path, each).read_bytes() for each in recordings]))
    return path


def waves(path):
    """Each sound track's samples, in mono at 48 kHz."""
    found = {}
    with av.open(str(path)) as container:
        resamplers = {
            each.index: av.AudioResampler("flt", "mono", 48_000) for each in container.streams.audio
        }
        for packet in container.demux(*container.streams.audio) if resamplers else ():
            for sound in packet.decode():
                converted = resamplers[packet.stream_index].resample(sound)
                found.setdefault(packet.stream_index, []).extend(each.to_ndarray()[0] for each in converted)
    return [np.concatenate(parts) for parts in found.values()]


def pitches(path):
    """Each sound track's strongest frequency, to the nearest 10 Hz."""
    return [round(int(np.abs(np.fft.rfft(wave, 48_000)).argmax()), -1) for wave in waves(path)]


def box(name, *content):
    body = b"".join(content)
    return struct.pack(">I", 8 + len(body)) + name + body


def put_box(path, inside, name, content, track=0):
    """Add or replace a box in an MP4 or MOV whose index is at its end. `inside` is a path of box names."""

    def rebuilt(body, trail):
        children = []
        while len(body) >= 8:
            size = int.from_bytes(body[:4], "big")
            children.append((body[4:8], body[8:size]))
            body = body[size:]
        if not trail:
            children = [each for each in children if each[0] != name] + [(name, content)]
        else:
            index = [n for n, each in enumerate(children) if each[0] == trail[0]][
                track * (trail[0] == b"trak")
            ]
            own, old = _FIELDS.get(trail[0], 0), children[index][1]
            children[index] = (trail[0], old[:own] + rebuilt(old[own:], trail[1:]))
        return b"".join(box(*each) for each in children)

    path.write_bytes(rebuilt(path.read_bytes(), inside.split(b"/")))


def element(name, *content):
    """One of Matroska's."""
    body = b"".join(each if isinstance(each, bytes) else struct.pack(">Q", each) for each in content)
    return bytes.fromhex(name) + struct.pack(">I", 1 << 28 | len(body)) + body


def make_spherical(path, yaw=0, stereo=0):
    """Mark an MP4 as equirectangular (Spherical Video V2)."""
    entry = b"moov/trak/mdia/minf/stbl/stsd/avc1"
    projection = box(b"proj", box(b"prhd", struct.pack(">4i", 0, yaw << 16, 0, 0)), box(b"equi", bytes(20)))
    put_box(path, entry, b"st3d", bytes([0, 0, 0, 0, stereo]))
    put_box(path, entry, b"sv3d", box(b"svhd", bytes(4), b"SECRET tool\0") + projection)
    return path
