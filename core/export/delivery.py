"""One job's way to the disk: whether it is done already, may be done, and is still there afterwards."""

import contextlib
import functools
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from guise.core.domain.errors import OutputError
from guise.core.export import ledger
from guise.core.export.gate import OVERWRITE_HINT
from guise.core.export.job import Job, Settings
from guise.core.export.receipts import receipts, source_digest
from guise.core.export.report import NO_FACE, Entry
from guise.core.media.files.kinds import Kind
from guise.core.media.files.paths import digest_if_readable, file_digest, real, same_file, stamp_of
from guise.core.media.files.writing import Slot, staged
from guise.core.schemes import recovery_path

_NOT_IN_LEDGER = "Guise could not write its list of exports ({}), so a later run will not know this one."


def _digest_of(path: Path | None) -> bytes:
    return file_digest(path) if path and os.path.isfile(path) else b""  # noqa: PTH113


class Delivery:
    """Made before the work begins. Its methods raise GuiseError for a job that must not be done."""

    def __init__(self, job: Job, settings: Settings) -> None:
        self._job, self._settings, self._matte = job, settings, job.matte
        self._slot, self._recovery = job.slot or Slot.at(job.output), Slot.at(recovery_path(job.output))
        self._source_stamp = job.examined or stamp_of(real(job.source))

    @functools.cached_property
    def _source(self) -> bytes:
        return source_digest(self._job)

    @functools.cached_property
    def _old(self) -> bytes:
        """The digest of the file that has the output's name, or nothing."""
        return _digest_of(self._job.output)

    def settled(self) -> Entry | None:
        """The entry of an earlier result that `resume` takes for this one. None if the work is to be done."""
        self._check_request()
        if self._settings.resume and (entry := self._earlier()):
            return entry
        self._check_room()
        return None

    def check_before_planning(self) -> None:
        """Whether an earlier result will do is only known once the batch's recipes are."""
        self._check_request()
        if not (self._settings.resume and self._old and (self._job.reported or ledger.of_output(self._old))):
            self._check_room()

    def _check_request(self) -> None:
        if self._job.refusal:
            raise OutputError(self._job.refusal)
        if same_file(self._job.source, self._job.output):
            raise OutputError("the output is the input, and an input is never replaced")

    def _check_room(self) -> None:
        job, recovery = self._job, self._recovery
        if stamp_of(job.output) and not self._settings.overwrite:
            raise OutputError(f"{job.output} already exists{self._why_not_done()}{OVERWRITE_HINT}")
        self._slot.check(Kind.OTHER)
        if matte := self._matte:
            if stamp_of(matte.path) and not self._settings.overwrite:
                raise OutputError(f"{matte.path} already exists{OVERWRITE_HINT}")
            matte.check(Kind.OTHER)
        if recovery.seen and (not self._old or (self._settings.recovery_key and not self._paired)):
            raise OutputError(
                f"{recovery.path} belongs to another export, which could not be restored without it; "
                "move it to that export, or choose another name"
            )

    def _why_not_done(self) -> str:
        if (records := ledger.of_output(self._old)) and not self._same_source:
            return ", and was made from another picture, or from this one before it changed"
        if not (self._settings.resume and self._old):
            return ""
        if not records:
            return ", and is not known as a result of Guise's"
        if self._settings.recovery_key and not self._paired:
            return ", but lacks its recovery file"
        exposes = " that leave someone recognisable" if any(record.exposes for record in records) else ""
        return f", and was made with other settings{exposes}"

    @functools.cached_property
    def _same_source(self) -> bool:
        """Whether the output that is there was made from this very input."""
        return any(record.source == self._source for record in ledger.of_output(self._old))

    @functools.cached_property
    def _paired(self) -> bool:
        """Whether the recovery file that is there is that of the output that is there."""
        if not (self._old and self._recovery.path.is_file()):
            return False
        digest = file_digest(self._recovery.path)
        if any(record.recovery == digest for record in ledger.of_output(self._old)):
            return True
        from guise.core.schemes.recovery import belongs_to

        key = self._settings.recovery_key
        return key is not None and belongs_to(self._recovery.path, self._old, key)

    def _earlier(self) -> Entry | None:
        job, settings = self._job, self._settings
        if not self._old or (settings.recovery_key and not self._paired):
            return None
        matte = _digest_of(self._matte.path if self._matte else None)
        wanted = receipts(job, settings, self._source, self._old + matte)[job.seeded]
        known = [record.entry for record in ledger.of_output(self._old)]
        for entry in (*known, *filter(None, [job.reported])):
            if wanted in entry.receipts and (entry.status != NO_FACE or settings.copy_faceless):
                details, written = {**entry.details, "resumed": True}, (stamp_of(job.output), self._old)
                entry = replace(entry, input=job.source, output=job.output, source=self._source)
                return replace(entry, details=details, written=written)
        return None

    def deliver(self, write: Callable[[Path, Path | None], Entry]) -> Entry:
        """Have `write` make the output and any recovery file or matte unseen, then put them in place."""
        job, reversible = self._job, self._settings.recovery_key is not None
        outdated_recovery = self._recovery.seen and not reversible and self._paired and self._same_source
        staged_matte = staged(self._matte) if self._matte else contextlib.nullcontext()
        with staged_matte as matte, staged(self._slot, self._recovery) as output:
            if (entry := write(output, matte)).output is None:
                return entry
            source, digest = self._source, file_digest(output)
            if job.pixels is None and stamp_of(real(job.source)) != self._source_stamp:
                raise OutputError("it changed while it was being altered, so nothing was saved")
            made = receipts(job, self._settings, source, digest + (of_matte := _digest_of(matte)))
            entry = replace(entry, receipts=made, source=source, written=(stamp_of(output), digest))
            recovery = file_digest(recovery_path(output)) if reversible else b""
            if not ledger.add(ledger.Record(digest, output.stat().st_size, source, recovery, entry)):
                entry = replace(entry, notes=[*entry.notes, _NOT_IN_LEDGER.format(ledger.path())])
            elif matte:  # it is outdated when its video is
                own = replace(entry, details={**entry.details, "matte": True}, receipts=())
                ledger.add(ledger.Record(of_matte, matte.stat().st_size, source, b"", own))
        if outdated_recovery:
            with contextlib.suppress(OSError):
                self._recovery.path.unlink()
        if not reversible and stamp_of(self._recovery.path):
            note = f"{self._recovery.path.name} is from an earlier export, and was kept."
            entry = replace(entry, notes=[*entry.notes, note])
        return entry


def with_what_stays(job: Job, entry: Entry) -> Entry:
    """Where nothing was written, an older file of the output's name must not pass for the result."""
    if entry.output or not os.path.isfile(job.output) or str(job.output) in (entry.error or ""):  # noqa: PTH113
        return entry
    return replace(entry, notes=[*entry.notes, f"{job.output} is an earlier file, and was left as it is."])


def confirmed(entry: Entry) -> Entry:
    """The entry, or a failure if its output is no longer the file that was written."""
    if entry.output is None or entry.written is None:
        return entry
    stamp, digest = entry.written
    if stamp_of(entry.output) == stamp or digest_if_readable(entry.output) == digest:
        return entry
    return Entry.failure(entry.input, f"{entry.output} was written, but has been removed or changed since")
