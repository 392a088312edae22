"""Putting filmed and composed clips through Guise with its default settings, for the judge."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unittest import mock

import av
import cv2
import numpy as np

from benchmarks import video_clips
from benchmarks.loaded import MODELS
from benchmarks.video_judge import Evidence, Judge, Tally
from guise.core.domain.arrays import Array
from guise.core.domain.recipe import Recipe
from guise.core.media.video import Frame, VideoReader
from guise.core.media.video_writer import write_video
from guise.core.video.alter import alter_video
from guise.core.video.casting import Cast, Part
from guise.core.video.lookout import Lookout
from guise.core.video.painting import paint_frame
from guise.core.video.people import People
from guise.core.video.report import VideoReport

_NOT_A_FACE = {"sign-again.mkv": 170, "people-walking.gif": 126}  # below these rows YuNet sees only clothes
_SMALL = 600  # pixels across; such pictures are doubled for YuNet


class Examiner:
    def __init__(self, data: Path, work: Path, seed: int) -> None:
        self._data, self._work, self._seed = data, work, seed
        self._judge = Judge(data / "test-models")

    def filmed(self, name: str) -> Tally:
        """One of the data folder's clips, in which YuNet says where the faces are."""
        source, truths = self._data / "video" / name, []
        for frame in _frames(source):
            rows = self._judge.detect(frame.pixels, 2 if frame.pixels.shape[1] < _SMALL else 1)
            found = rows[rows[:, 1] < _NOT_A_FACE.get(name, np.inf)]
            showing = np.zeros(frame.pixels.shape[:2], np.uint8)
            # Nobody changes places in these clips, so people are numbered from the left.
            for person, (x, y, width, height, *_) in enumerate(sorted(found.tolist()), 1):
                oval = ((x + width / 2, y + 0.55 * height), (0.65 * width, 0.6 * height), 0)
                cv2.ellipse(showing, oval, (person,), -1)
            truths.append(showing)
        return self._judge.tally(self._evidence(source, truths))

    def composed(self, name: str) -> Tally:
        script = video_clips.SCRIPTS[name][1]
        return self._judge.tally(
            replace(frame, tilts={each.person + 1: each.tilt for each in script(number).people})
            for number, frame in enumerate(self._evidence(*self._compose(name)))
        )

    def live(self, name: str) -> tuple[int, int, int]:
        """Faces in a composed clip's frames, and those that the live path leaves untouched, plain and strict.

        No frame is dropped.
        """
        source, truths = self._compose(name)
        cast = Cast(Recipe(seed=self._seed), MODELS, People(MODELS.matcher), source, checked=False)
        faces, bare = 0, {False: 0, True: 0}
        with contextlib.closing(Lookout("built-in")) as lookout:
            for frame, showing in zip(_frames(source), truths, strict=True):
                scene, pixels = lookout.see(frame), frame.pixels
                parts = cast.assign(pixels, scene.faces, float(frame.time), cut=bool(scene.cut))
                for strict in bare:
                    shown = Evidence(pixels, pixels, paint_frame(pixels, parts, strict=strict), showing)
                    bare[strict] += sum(shown.untouched(*face[1:]) for face in shown.faces())
                faces += len(list(shown.faces()))
        return faces, bare[False], bare[True]

    def _compose(self, name: str) -> tuple[Path, Sequence[Array]]:
        pictures, truths = zip(*video_clips.compose(self._data, name, self._seed), strict=True)
        video_clips.save_as_phone(source := self._work / f"{name}.mp4", pictures)
        return source, truths

    def _alter(self, source: Path, output: Path) -> list[list[Part]]:
        """Returns each frame's parts."""
        with mock.patch.object(VideoReport, "add", autospec=True, side_effect=VideoReport.add) as add:
            matcher = MODELS.matcher
            recipe = Recipe(seed=self._seed).reseeded(output.name)
            alter_video(
                source,
                output,
                recipe,
                models=MODELS,
                matcher=matcher,
                detector="built-in",
                copy_faceless=True,
            )
        return [call.args[2] for call in add.call_args_list]

    def _evidence(self, source: Path, truths: Sequence[Array]) -> Iterator[Evidence]:
        plain, output = self._work / "plain.mp4", self._work / f"{source.stem}-altered.mp4"
        with VideoReader(source) as reader, write_video(plain, reader.format) as writer:
            for frame in reader.frames():
                writer.write(frame)
        casts = self._alter(source, output)
        if not _same_sound(source, output):
            raise RuntimeError(f"{source.name}: the sound has changed or moved")
        frames = zip(*map(_frames, (source, plain, output)), truths, casts, strict=True)
        for original, encoded, result, showing, parts in frames:
            if original.time != result.time:
                raise RuntimeError(f"{source.name}: the frame at {float(original.time)} s has moved")
            altered, covered = (
                [part.analysis.face.box for part in parts if part.action == action]
                for action in ("altered", "covered")
            )
            yield Evidence(original.pixels, encoded.pixels, result.pixels, showing, altered, covered)


def _frames(path: Path) -> Iterator[Frame]:
    with VideoReader(path) as reader:
        yield from reader.frames()


def _same_sound(*paths: Path) -> bool:
    """Whether two files' sound starts together, and differs by under a tenth of its amplitude."""
    starts, waves = [], []
    for path in paths:
        with av.open(str(path)) as container:
            sounds = list(container.decode(audio=0)) if container.streams.audio else []
        if not sounds:
            continue
        starts.append(sounds[0].time)
        waves.append(np.concatenate([each.to_ndarray()[0] for each in sounds]))
    if len(waves) < len(paths):
        return not waves
    first, second = (wave[: min(map(len, waves))] for wave in waves)
    return starts[0] == starts[1] and bool(np.std(first - second) < 0.1 * np.std(first))
