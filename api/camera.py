"""A camera, or a video that is played as one, altered for a recording or a call."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from guise.core.domain.errors import OutputError
from guise.core.domain.recipe import Recipe
from guise.core.export.report import WRITTEN, Entry
from guise.core.media.capture.camera import Feed, list_cameras, open_feed
from guise.core.media.capture.microphone import list_microphones, open_microphone
from guise.core.media.capture.virtual_camera import VirtualCamera
from guise.core.media.files.paths import same_file
from guise.core.media.files.writing import Slot
from guise.core.media.video.export import check_video_name
from guise.core.stopping import on_stop_signal
from guise.request import Given, gate_of, settings_of

if TYPE_CHECKING:
    from guise.core.video.live import Live
    from guise.core.video.painting import Shown


def device_names(*, microphones: bool = False) -> list[str]:
    """Each after the number by which it can be chosen."""
    names = list_microphones() if microphones else [camera.name for camera in list_cameras()]
    return [f"{number}: {name}" for number, name in enumerate(names)]


@dataclass(frozen=True)
class Stream:
    """`say` is told what was done, and `warn` what needs a look, at once: in a call, the end is too late."""

    source: str
    recipe: Recipe
    given: Given
    say: Callable[[str], object]
    warn: Callable[[str], object]
    output: Path | None = None
    microphone: str | None = None
    virtual: bool = False
    seconds: float | None = None

    def run(self) -> bool:
        """Until the time is up, the source ends or a signal comes. Whatever was recorded is kept.

        False if any frame had to be hidden.
        """
        slot = self._admit(self.output) if self.output else None
        with open_feed(self.source) as feed:  # a missing camera is told before the models have loaded
            first = feed.take()
        live = self._prepare()
        if first:  # choosing the new faces takes a moment, which would freeze the start of a recording
            live.still(first, feed.format)
        with open_feed(self.source) as feed:
            return self._stream(live, feed, slot)

    def _admit(self, output: Path) -> Slot:
        check_video_name(output)
        if same_file(output, source := Path(self.source)):  # status 1, where the gate would give 2
            raise OutputError(f"{output}: is the original, which is never replaced")
        return gate_of(self.given, [source] if source.is_file() else []).admit_one(output)

    def _prepare(self) -> "Live":
        from guise.core.schemes.plan import Options
        from guise.core.video.live import Live
        from guise.core.video.live_faces import LiveFaces
        from guise.core.video.recipes import check_request

        settings = settings_of({"strict": self.virtual, **self.given}, self.recipe)
        options = Options(key_file=self.given.get("key_file"))
        check_request(self.recipe, settings.models.face_model, options)
        faces = LiveFaces(self.recipe, settings.models, Path(self.source), options, checked=settings.verify)
        return Live(faces, strict=settings.strict)

    def _stream(self, live: "Live", feed: Feed, slot: Slot | None) -> bool:
        from guise.core.video.recording import Recording

        warned: set[str] = set()
        count, with_faces, failed = 0, 0, False
        began, disguise = time.monotonic(), bool(self.given.get("disguise_voice"))
        with on_stop_signal(lambda _: feed.interrupt()), contextlib.ExitStack() as stack:
            virtual = (
                stack.enter_context(contextlib.closing(VirtualCamera(feed.format))) if self.virtual else None
            )
            microphone = (
                open_microphone(feed, self.microphone, disguise=disguise) if self.microphone else None
            )
            recording = Recording(slot, feed.format, live, microphone) if slot else None

            @stack.push
            def keep(failure: type[BaseException] | None, *_: object) -> None:
                if recording and failure:
                    recording.break_off()
                if recording and recording.finish():
                    for line in (f"{recording.path}: {recording.seconds:.1f} s recorded", *recording.notes):
                        self.say(line)

            if slot and recording and recording.path != slot.path:
                self.say(f"Recording to {recording.path}, which replaces {slot.path} at the end.")
            frames = stack.enter_context(contextlib.closing(live.run(feed)))
            for shown in _for(self.seconds, frames) if self.seconds else frames:
                if virtual:
                    virtual.send(shown.frame.pixels)
                if recording:
                    recording.add(shown)
                for warning in sorted(_warnings(shown) - warned):
                    warned.add(warning)
                    self.warn(warning)
                count, with_faces = count + 1, with_faces + bool(shown.faces)
                failed = failed or bool(shown.failure)
            rate = count / (time.monotonic() - began)
        self.say(f"{count} frames at {rate:.1f} a second; {feed.dropped} late ones dropped")
        if not (with_faces or failed):
            self.warn(f"{feed.name}: no face was found, so nothing was altered")
        if with_faces and not live.faces.checked:
            self.say("The result was not checked against the original.")
        return not failed


def _warnings(shown: "Shown") -> set[str]:
    """What `guise alter` would say of the faces that a frame leaves recognisable, or why it is hidden."""
    if shown.failure:
        return {f"the picture is hidden: {shown.failure}"}
    faces = [replace(face.outcome, doubtful=False) for face in shown.faces if face.action != "covered"]
    return set(Entry(Path(), None, WRITTEN, faces=faces).concerns)


def _for(seconds: float, frames: "Iterator[Shown]") -> "Iterator[Shown]":
    """Where frames were dropped up to the end, the last is given again, to last until then."""
    if (last := next(frames, None)) is None:
        return
    yield last
    end = last.frame.time + Fraction(seconds).limit_denominator()
    for shown in frames:
        if shown.frame.time >= end:
            if (time := end - last.frame.duration) > last.frame.time + last.frame.duration / 2:
                original = last.original and replace(last.original, time=time)
                yield replace(last, frame=replace(last.frame, time=time), original=original)
            return
        yield (last := shown)
