"""A whole export, from its jobs to its report and pages."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise.core import devices
from guise.core.domain.errors import Cancelled, GuiseError
from guise.core.export.account import write_summary
from guise.core.export.delivery import confirmed
from guise.core.export.gate import Gate, among_exports
from guise.core.export.inputs import PassedOver
from guise.core.export.job import Job, Settings
from guise.core.export.leftovers import Leftovers, find_leftovers
from guise.core.export.naming import about_numbered, names_table
from guise.core.export.report import VERSION, Entry, about_check, summary
from guise.core.export.review import write_review
from guise.core.export.run import Progress, export_all, workers_for
from guise.core.media.files.kinds import Kind
from guise.core.media.files.paths import stamp_of
from guise.core.media.files.writing import write_bytes
from guise.core.protect.rates import independent_rate

if TYPE_CHECKING:
    from guise.core.schemes.plan import Options


@dataclass(frozen=True)
class Report:
    """What became of an export.

    `total` also counts the files that a stopped run did not reach. `notes` are sentences on the whole.
    `outdated` says of each outdated export whether it was removed. `errors` are those of no single file.
    `overruled` says that a reviewer kept a face that matches a reference from being spared. `earlier`
    are the entries that the report had before, for exports that this run left in its outputs' places.
    """

    files: Sequence[Entry]
    total: int
    check: Mapping[str, Any] | None = None
    achieved: Mapping[str, Any] | None = None
    passed_over: Sequence[PassedOver] = ()
    outdated: Mapping[Path, bool] = field(default_factory=dict)
    leftovers: Leftovers = field(default_factory=Leftovers, repr=False)
    notes: Sequence[str] = ()
    errors: Sequence[str] = ()
    overruled: bool = False
    earlier: Sequence[Entry] = ()

    @property
    def complete(self) -> bool:
        return len(self.files) == self.total

    @property
    def ok(self) -> bool:
        """Whether every input was written, as the command's status 0 says."""
        return self.complete and not self.errors and all(entry.output for entry in self.files)

    def __str__(self) -> str:
        return summary(self.files, self.total)

    def to_dict(self) -> dict[str, Any]:
        """As `--report` saves it."""
        return {
            "version": VERSION,
            "complete": self.complete,
            "check": self.check,
            **({"achieved": self.achieved} if self.achieved else {}),
            "notes": list(self.notes),
            "files": [entry.to_dict() for entry in self.files],
            "earlier": [entry.to_dict() for entry in self.earlier],
            "passed_over": [each.to_dict() for each in self.passed_over],
            "outdated": [{"path": str(path), "removed": removed} for path, removed in self.outdated.items()],
            "also_there": self.leftovers.to_dict(),
        }


@dataclass(frozen=True)
class Batch:
    """Jobs whose outputs the `gate` has admitted. `folder` is None where the output is one file.

    With `schemes`, a first pass finds every face, and `seed` decides the schemes' draws. Jobs that have an
    entry among the `earlier` are not done again. `remarks` gives further notes for the report.
    """

    jobs: Sequence[Job]
    settings: Settings
    gate: Gate
    folder: Path | None = None
    schemes: "Options | None" = None
    seed: int = 0
    passed_over: Sequence[PassedOver] = ()
    rename: bool = False
    remove_outdated: bool = False
    earlier: Sequence[Entry] = ()
    remarks: Callable[[Report], Iterable[str]] = lambda _: ()

    def run(
        self, progress: Callable[[Progress], object] | None = None, cancel: threading.Event | None = None
    ) -> Report:
        """Setting `cancel` ends it early, with a report that is not complete."""
        jobs, settings, pages, planned = self.jobs, self.settings, self.gate.pages, None
        known = {entry.input for entry in self.earlier}
        done, workers = list(self.earlier), workers_for([j for j in jobs if j.source not in known], settings)
        with workers, contextlib.suppress(Cancelled):
            if self.schemes:
                from guise.core.export.survey import plan_jobs

                planned = plan_jobs(
                    jobs, self.schemes, settings, workers, seed=self.seed, cancel=cancel, progress=progress
                )
                jobs = planned.jobs
            due = [job for job in jobs if job.source not in known]
            done += export_all(due, settings, workers, progress=progress, cancel=cancel)
        order = {job.source: number for number, job in enumerate(jobs)}
        entries = [*map(confirmed, sorted(done, key=lambda entry: order[entry.input]))]
        written = {entry.output for entry in entries if entry.output}
        left = [job.output for job in jobs if job.output not in written and stamp_of(job.output)]
        earlier = [*filter(None, map(self.gate.entry_for, left))]
        achieved, of_schemes = planned.achieved(entries) if planned and written else (None, [])
        if self.gate.report and earlier and not written and len(earlier) == len(self.gate.reported):
            achieved = json.loads(self.gate.report.read_bytes()).get("achieved")  # it still holds for those
        verdicts = [about_check(entries, settings), *of_schemes]
        notes = [*verdicts, *(planned.plan.notes if planned else ())]  # all but the verdicts are private
        overruled = bool(planned and planned.plan.overruled) or any("overruled" in e.details for e in entries)
        if self.folder and self.rename:
            notes.append(f"The old names are in {names_table(self.folder)}; keep it private.")
        elif self.folder:
            notes.append(about_numbered(entries))
        notes += [among_exports(slot.path, self.gate.inputs) for kind, slot in pages.items() if kind.private]
        notes += devices.notices if settings.models.choice.device != "cpu" else ()
        check = {"matcher": settings.models.choice.matcher, "independent_rate": independent_rate()}
        report = Report(entries, len(jobs), check if settings.verify else None, achieved, self.passed_over)
        notes += self.remarks(report := replace(report, overruled=overruled))
        folder, errors = self.folder or jobs[0].output.parent, list[str]()
        leftovers = find_leftovers(
            folder, entries, jobs, self.gate, whole=bool(self.folder), renamed=self.rename
        )
        for each in leftovers.outdated if self.remove_outdated else ():
            with _noted(errors):
                each.remove()
        outdated = {each.path: self.remove_outdated and not each.path.exists() for each in leftovers.outdated}
        notes = [*filter(None, notes)]
        report = replace(report, outdated=outdated, leftovers=leftovers, notes=notes, earlier=earlier)
        repeated = left and not (written or (settings.overwrite and entries))
        for kind, slot in pages.items():
            with _noted(errors):
                if kind is Kind.REPORT:  # a program takes it for this run's, so it always is
                    text = json.dumps(report.to_dict(), indent=2) + "\n"
                    write_bytes(slot, text.encode(), private=self.rename)
                elif repeated and slot.seen:
                    errors.append(f"{slot.path}: tells of the earlier export, and was kept with it")
                elif kind is Kind.REVIEW:
                    write_review(slot, entries, jobs, settings.video)
                else:
                    write_summary(slot, entries, jobs, settings, verdicts)
        return replace(report, errors=errors)


@contextlib.contextmanager
def _noted(errors: list[str]) -> Iterator[None]:
    """The files are written by now, and their account must reach the user whatever else fails."""
    try:
        yield
    except GuiseError as error:
        errors.append(str(error))
