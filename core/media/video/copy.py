"""Writing a video's altered copy as an export asks: its part, its sound and its matte."""

import contextlib
import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from guise.core.domain.arrays import Pixels
from guise.core.domain.errors import InputError, OutputError
from guise.core.media.audio.soundtrack import Soundtrack
from guise.core.media.audio.writer import SoundWriter, Treatment, sound_stream
from guise.core.media.colour.codes import HDR_CURVES
from guise.core.media.files.locks import folded
from guise.core.media.files.paths import real, same_file
from guise.core.media.packets.edits import GLIMPSE, SLIVER
from guise.core.media.video.export import (
    DEFAULT_VIDEO_QUALITY,
    VIDEO_SUFFIXES,
    VideoExport,
    check_video_name,
    suffix_for,
)
from guise.core.media.video.fine import Sighter, erase_fine_faces
from guise.core.media.video.frame import Colour, Frame, Storage, moment
from guise.core.media.video.master import difference, lay_in, master_of
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.writer import VideoWriter, write_video

VOICE_NOTES = {
    "keep": "The sound is unchanged, and a voice identifies a person; disguise it, or mute it.",
    "disguise": "Voices are disguised. Words, accent and manner are not, and may identify a person.",
    "spans": "Voices are disguised only in the chosen spans; elsewhere a voice identifies a person.",
}


class VideoCopy:
    """Made by `copy_video`. The original's times, less `zero`, are the copy's."""

    def __init__(
        self, reader: VideoReader, output: Path, export: VideoExport, stack: contextlib.ExitStack
    ) -> None:
        self._reader, self._output, self._export = reader, output, export
        start, end = (reader.start + each for each in export.trim or (0, math.inf))
        self._since, self._until = start, end
        self.zero, self._levelled = Fraction(0), False
        if export.trim:
            if not (first := next(self._part(masters=False), None)):
                raise InputError(
                    f"{reader.path}: has no picture from {moment(export.trim[0])} on in the part to keep; "
                    f"it is {moment(reader.seconds)} long"
                )
            self.zero, start = first.time, float(first.time)
        self.span = (start, min(end, reader.span[1]))
        """The part that is kept, on the original's clock."""
        video = reader.format
        if video.timecode:
            video = replace(video, timecode=video.timecode.after(Fraction(start - reader.start)))
        self._sources, self._matte = stack.enter_context(contextlib.ExitStack()), None  # outlive the writers
        if export.matte:  # entered first, so that it appears only once the copy has
            fits = suffix_for(export.codec, export.matte.suffix) == export.matte.suffix
            plain = replace(video, colour=Colour(), stored=Storage())
            grey = VideoExport(codec=export.codec if fits else None, quality=100, sdr=True)
            self._matte = stack.enter_context(write_video(export.matte, plain, grey))
        self._writer = writer = stack.enter_context(write_video(output, video, export))
        if reader.has_sound and export.sound != "mute" and writer.encoding.codec != "gif":
            self._add_sound(writer)
        self.has_sound = writer.sound is not None and writer.sound.is_heard

    def _add_sound(self, writer: VideoWriter) -> None:
        export, container = self._export, writer.container
        part = (float(self.zero), self._until) if export.trim else (0, math.inf)
        stream_for = functools.partial(sound_stream, container, for_editors=writer.encoding.for_editors)
        writer.sound = Soundtrack(
            self._reader.path,
            lambda source: Treatment(SoundWriter(stream_for(source)), export, self._reader.span, part),
            self._sources,
            part,
        )

    def frames(self) -> Iterator[Frame]:
        """The original's frames that are kept. Their pixels must stay as they are."""
        return self._part(masters=self._writer.encoding.from_masters)

    def _part(self, *, masters: bool) -> Iterator[Frame]:
        since, until = self._since, self._until
        for frame in self._reader.frames(since, masters=masters):
            start, end = frame.time, frame.time + frame.duration
            if start >= until - SLIVER:
                return
            if start < since - SLIVER:
                if end - since <= GLIMPSE:
                    continue
                start = Fraction(since)  # a slide that is on show at the cut
            yield replace(
                frame, time=start, duration=(Fraction(until) if end > until + GLIMPSE else end) - start
            )

    def write(self, frame: Frame, painted: Pixels, sight: Sighter | None = None) -> None:
        """Add one of `frames`, as it was `painted`. `sight` searches what is kept beyond its 8 bits."""
        writer, original = self._writer, frame.pixels
        colour, masters = writer.encoding.colour, writer.encoding.from_masters
        shown = Frame(painted, frame.time - self.zero, frame.duration)
        if not (masters or self._matte):
            writer.write(shown)
            return
        change, master = difference(original, painted), None
        if masters and frame.master:
            master, stored = frame.master(), self._reader.format.stored
            if sight and (stored.bits > 8 or colour.transfer in HDR_CURVES):
                usual = not (
                    writer.encoding.for_editors or (self._export.quality or 0) > DEFAULT_VIDEO_QUALITY
                )
                self._levelled |= erase_fine_faces(master, stored.bits, original, sight, compressed=usual)
            lay_in(master, colour, original, painted, change)
        elif masters:
            master = master_of(painted, colour)
        writer.write(shown, master)
        if self._matte:
            self._matte.write(replace(shown, pixels=cv2.merge([(change > 0) * np.uint8(255)] * 3)))

    @property
    def notes(self) -> list[str]:
        """Sentences on all that differs from the original, besides what was painted."""
        reader, writer, voice = self._reader, self._writer, self._export.voices
        notes = {
            VOICE_NOTES.get(voice, ""): self.has_sound,
            "A GIF has no sound, so it was left out.": (
                reader.has_sound and voice != "mute" and writer.sound is None
            ),
            f"Saved as {self._output.suffix.lower()}, since the original's format cannot be written.": (
                reader.path.suffix.lower() not in VIDEO_SUFFIXES
            ),
            "Patterns too faint for 8 bits were erased where they resembled a face.": self._levelled,
            "The time code was left out; ProRes and FFV1 keep it.": (
                reader.format.timecode and not writer.encoding.for_editors
            ),
        }
        own = (note for note, applies in notes.items() if applies)
        return list(dict.fromkeys([*own, *reader.notes, *writer.notes]))


@contextlib.contextmanager
def copy_video(reader: VideoReader, output: Path, export: VideoExport | None = None) -> Iterator[VideoCopy]:
    """The copy and its matte appear when the block ends well, and not at all otherwise."""
    export = export or VideoExport()
    check_video_name(output, export.codec)
    for path in filter(None, (output, export.matte)):
        if same_file(reader.path, path):
            raise OutputError(f"{path}: is the original, which is never replaced")
    if export.matte and folded(real(export.matte)) == folded(real(output)):
        raise OutputError(f"{output}: the matte needs a name of its own")
    with contextlib.ExitStack() as stack:
        yield VideoCopy(reader, output, export, stack)
