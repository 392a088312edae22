"""Carrying a video's sound over to its altered copy, in step and without its tags."""

import math
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import OutputContainer

from core.errors import InputError
from core.media.video import open_container

# What each container's usual players accept as it is. Anything else is encoded again, as the first named.
_PLAYABLE = {
    "mp4": ("aac", "mp3", "ac3", "eac3", "alac", "opus", "flac"),
    "mov": ("aac", "mp3", "ac3", "alac", "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"),
    "matroska": ("aac", "mp3", "ac3", "eac3", "alac", "opus", "flac", "vorbis", "pcm_s16le", "pcm_s24le"),
    "webm": ("opus", "vorbis"),
}
_ENCODERS = {"aac": "aac", "opus": "libopus"}
_SAMPLE_RATE = 48_000  # Hz; both encoders take it
_LEAD_IN = 0.1  # seconds before the start that a decoder needs
_BIT_RATE = 96_000  # bits a second for each channel


class Soundtrack:
    """Every sound track of `source`, written to `output` as the picture advances."""

    def __init__(self, source: Path, output: OutputContainer) -> None:
        self._source, self._output = source, output
        self._container = open_container(source)
        tracks = [track for track in self._container.streams.audio if track.codec_context is not None]
        self.left_out = len(self._container.streams.audio) - len(tracks)
        """How many tracks FFmpeg does not know, such as the spatial one beside an iPhone's stereo track."""
        self._copies: dict[int, AudioStream] = {}
        self._encoded: dict[int, AudioStream] = {}
        playable = _PLAYABLE[output.format.name]
        for track in tracks:
            if track.codec_context.codec.canonical_name in playable:
                self._copies[track.index] = output.add_stream_from_template(track)
            else:
                layout = "mono" if track.channels == 1 else "stereo"
                stream = output.add_stream(_ENCODERS[playable[0]], _SAMPLE_RATE, layout=layout)
                assert isinstance(stream, AudioStream)
                stream.bit_rate = _BIT_RATE * stream.channels
                self._encoded[track.index] = stream
        self.kept = len(tracks)
        self._packets = self._container.demux(tuple(tracks)) if tracks else iter(())
        self._reached = -math.inf

    def write_until(self, time: Fraction | None) -> None:
        """Write the sound up to `time`, in seconds; None writes the rest."""
        while time is None or self._reached < time:
            try:
                if (packet := next(self._packets, None)) is None:
                    break
                sounds = packet.decode() if packet.stream_index in self._encoded else []
            except av.FFmpegError:
                raise InputError(f"{self._source}: the sound is damaged; mute it to go on") from None
            if packet.dts is not None:
                self._reached = float(packet.dts * packet.time_base)
            if packet.is_discard and self._reached < -_LEAD_IN:  # trimmed off by an editor, yet still stored
                continue
            for sound in sounds:
                self._output.mux(self._encoded[packet.stream_index].encode(sound))
            if packet.size and packet.stream_index in self._copies:
                packet.stream = self._copies[packet.stream_index]
                self._output.mux(packet)
        if time is None:
            for stream in self._encoded.values():
                self._output.mux(stream.encode(None))

    def close(self) -> None:
        self._container.close()
