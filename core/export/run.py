"""Exporting many files: on all cores, past bad ones, with progress and a way to stop."""

import contextlib
import functools
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from guise.core.domain.errors import Cancelled
from guise.core.export.inputs import photo_header
from guise.core.export.job import Job, Settings
from guise.core.export.report import Entry
from guise.core.export.single import export_photo, export_video
from guise.core.export.workers import Workers

CRASHED = "the process that worked on it ended abruptly; the file may be damaged, or memory short"


@dataclass(frozen=True)
class Progress:
    """Files finished and in all. `fraction` also counts the finished part of a video.

    `entry` is that of a file that has just been finished. A first pass that is only `finding` faces has none.
    """

    done: int
    total: int
    fraction: float
    seconds_left: float | None = None
    entry: Entry | None = None
    finding: bool = False


def workers_for(jobs: Sequence[Job], settings: Settings) -> Workers:
    """As many workers as these jobs' photos are worth, and as fit in memory."""
    headers = (photo_header(job.source) for job in jobs if not (settings.resume and job.output.exists()))
    return Workers([header.pixel_count for header in headers if header], settings.workers)


def export_all(
    jobs: Sequence[Job],
    settings: Settings,
    workers: Workers,
    *,
    progress: Callable[[Progress], object] | None = None,
    cancel: threading.Event | None = None,
) -> Iterator[Entry]:
    """An entry for each finished job, in the jobs' order; numbered outputs go by their numbers, or their
    files' times would tell the order that the numbers hide.

    Setting `cancel` ends it early: photos that were begun are finished, and a video is dropped.
    Only a ModelError is raised, since it would fail every file.
    """
    cancel = cancel or threading.Event()
    if all(job.output.stem.isdecimal() for job in jobs):
        jobs = sorted(jobs, key=lambda job: int(job.output.stem))
    start, done = time.monotonic(), 0

    def tell(part: float = 0.0, entry: Entry | None = None) -> None:
        fraction = (done + part) / len(jobs)
        left = (time.monotonic() - start) * (1 - fraction) / fraction if fraction else None
        if progress:
            progress(Progress(done, len(jobs), fraction, left, entry))

    with contextlib.suppress(Cancelled):
        for videos, group in itertools.groupby(jobs, lambda job: job.is_video):
            if videos:  # one at a time, as each uses every core
                entries: Iterator[Entry] = (
                    export_video(job, settings, progress=tell, cancelled=cancel.is_set)
                    for job in group
                    if not cancel.is_set()
                )
            else:
                entries = workers.map(
                    functools.partial(export_photo, settings=settings),
                    group,
                    crashed=lambda job: Entry.failure(job.source, CRASHED),
                    cancel=cancel,
                )
            for entry in entries:
                done += 1
                tell(entry=entry)
                yield entry
