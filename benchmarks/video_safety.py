"""Putting filmed and composed clips through Guise with its default settings, for the judge."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import av
import cv2
import numpy as np

from benchmarks import video_clips
from benchmarks.loaded import MODELS
from benchmarks.video_judge import Evidence, Judge, Tally
from guise.core.domain.arrays import Array
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.media.video.frame import Frame
from guise.core.media.video.reader import VideoReader
from guise.core.media.video.writer import write_video
from guise.core.schemes.plan import Options
from guise.core.schemes.sparing import reference_template
from guise.core.tracking.online import OnlineTracker
from guise.core.video.alter import alter_video
from guise.core.video.live_faces import LiveFaces
from guise.core.video.painting import Shown, paint
from guise.core.video.panorama import Seam
from guise.core.video.report import VideoReport

_NOT_A_FACE = {"sign-again.mkv": 170, "people-walking.gif": 126}  # below these rows YuNet sees only clothes
_SMALL = 600  # pixels across; such pictures are doubled for YuNet
_HEAD = 1.3  # face heights from a face's centre: a head with its hair and neck, and room for a cover's edge
_SEEN = 2  # grey levels from which a pixel counts as changed

Truth = tuple[Array, Sequence[tuple[float, float, float]]]
"""Whose features show at each pixel of a frame, and each head's centre and height."""


class Examiner:
    def __init__(self, data: Path, work: Path, seed: int) -> None:
        self._data, self._work, self._seed = data, work, seed
        self._judge = Judge(data / "test-models")

    def filmed(self, name: str) -> Tally:
        """One of the data folder's clips, in which YuNet says where the faces are."""
        source, truths = self._data / "video" / name, list[Truth]()
        for frame in _frames(source):
            rows = self._judge.detect(frame.pixels, 2 if frame.pixels.shape[1] < _SMALL else 1)
            found = sorted(rows[rows[:, 1] < _NOT_A_FACE.get(name, np.inf), :4].tolist())
            showing = np.zeros(frame.pixels.shape[:2], np.uint8)
            # Nobody changes places in these clips, so people are numbered from the left.
            for person, (x, y, width, height) in enumerate(found, 1):
                oval = ((x + width / 2, y + 0.55 * height), (0.65 * width, 0.6 * height), 0)
                cv2.ellipse(showing, oval, (person,), -1)
            truths.append(
                (showing, [(x + width / 2, y + height / 2, height) for x, y, width, height in found])
            )
        return self._judge.tally(self._evidence(source, truths))

    def composed(self, name: str) -> Tally:
        script = video_clips.SCRIPTS[name][1]
        return self._judge.tally(
            replace(frame, tilts={each.person + 1: each.tilt for each in script(number).people})
            for number, frame in enumerate(self._evidence(*self._compose(name)))
        )

    def spared(self, name: str) -> tuple[int, int, int, int]:
        """With a composed clip's first person spared by another photo of them: their faces in frames and
        those left as they were, and the same for everyone else."""
        photo = video_clips.photos_for(self._data, name, self._seed)[0]
        smiling = photo.with_name(photo.name.replace("neutral", "smiling"))
        options, counts = Options(references=[reference_template(smiling, MODELS.matcher)]), [0, 0, 0, 0]
        for frame in self._evidence(*self._compose(name), options=options):
            for person, rows, columns in frame.faces():
                own = person == 1
                counts[2 * (not own)] += 1
                counts[2 * (not own) + 1] += frame.untouched(rows, columns, all if own else any)
        return counts[0], counts[1], counts[2], counts[3]

    def live(self, name: str) -> tuple[int, int, int]:
        """Faces in a composed clip's frames, and those that the live path leaves untouched, plain and strict.

        No frame is dropped.
        """
        source, truths = self._compose(name)
        live = LiveFaces(Recipe(seed=self._seed), MODELS, source, checked=False)
        count, bare = 0, {False: 0, True: 0}
        with contextlib.closing(OnlineTracker(MODELS.choice.detector)) as tracker:
            for frame, (showing, _) in zip(_frames(source), truths, strict=True):
                tracked, pixels = tracker.see(frame), frame.pixels
                faces = live.assign(pixels, tracked.faces, float(frame.time), cut=bool(tracked.cut))
                for strict in bare:
                    shown = Evidence(
                        pixels, pixels, paint(frame, faces, Seam(), strict=strict).frame.pixels, showing
                    )
                    bare[strict] += sum(shown.untouched(*face[1:]) for face in shown.faces())
                count += len(list(shown.faces()))
        return count, bare[False], bare[True]

    def _compose(self, name: str) -> tuple[Path, Sequence[Truth]]:
        pictures, showing = zip(*video_clips.compose(self._data, name, self._seed), strict=True)
        video_clips.save_as_phone(source := self._work / f"{name}.mp4", pictures)
        shots = map(video_clips.SCRIPTS[name][1], range(len(pictures)))
        placed = ((*shot.people, *(shot.under[0].people if shot.under else ())) for shot in shots)
        heads = ([(each.x, each.y, each.height) for each in people] for people in placed)
        return source, list(zip(showing, heads, strict=True))

    def _alter(self, source: Path, output: Path, **how: Any) -> list[tuple[list[Outcome], Array]]:
        """Returns each frame's outcomes, and where it was changed before encoding."""
        frames, add = {}, VideoReport.add

        def note(report: VideoReport, shown: Shown) -> None:
            assert shown.original is not None
            changed = cv2.absdiff(shown.original.pixels, shown.frame.pixels).max(axis=2) >= _SEEN
            frames[report.frames] = [face.outcome for face in shown.faces], changed
            add(report, shown)

        with mock.patch.object(VideoReport, "add", note):
            recipe = Recipe(seed=self._seed).reseeded(output.name)
            alter_video(source, output, recipe, MODELS, copy_faceless=True, **how)
        return list(frames.values())

    def _evidence(self, source: Path, truths: Sequence[Truth], **how: Any) -> Iterator[Evidence]:
        plain, output = self._work / "plain.mp4", self._work / f"{source.stem}-altered.mp4"
        with VideoReader(source) as reader, write_video(plain, reader.format) as writer:
            for frame in reader.frames():
                writer.write(frame)
        done = self._alter(source, output, **how)
        if not _same_sound(source, output):
            raise RuntimeError(f"{source.name}: the sound has changed or moved")
        frames = zip(*map(_frames, (source, plain, output)), truths, done, strict=True)
        for original, encoded, result, (showing, heads), (outcomes, changed) in frames:
            if original.time != result.time:
                raise RuntimeError(f"{source.name}: the frame at {float(original.time)} s has moved")
            altered, covered = (
                [each.box for each in outcomes if each.action == action] for action in ("altered", "covered")
            )
            stray = changed.astype(np.uint8)
            for x, y, height in heads:
                cv2.circle(stray, (round(x), round(y)), round(_HEAD * height), (0,), -1)
            pixels = original.pixels, encoded.pixels, result.pixels
            yield Evidence(*pixels, showing, altered, covered, stray=bool(stray.any()))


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
