"""guise alter: alter every face in photos, videos or folders."""

import argparse
import contextlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cli import console
from cli.alter_options import add_arguments
from cli.alter_request import jobs_from, schemes_from, settings_from
from cli.progress import Bar, interruptible
from cli.recipe_options import recipe_from
from core.batch.job import Job, Settings
from core.batch.naming import names_table
from core.batch.report import FAILED, NO_FACE, WRITTEN, Entry, counted, read_written, summary, write_report
from core.batch.run import Progress, export_all, workers_for
from core.batch.workers import Workers
from core.errors import Cancelled
from core.verdicts import independent_rate

__all__ = ["add_arguments", "run"]


def _export(
    jobs: Sequence[Job],
    settings: Settings,
    workers: Workers,
    stop: threading.Event,
    earlier: dict[Path, Entry],
) -> list[Entry]:
    entries = []
    with contextlib.closing(Bar()) as bar:

        def show(progress: Progress) -> None:
            bar.show(f"Altering {progress.done}/{progress.total}", progress.fraction)

        for entry in export_all(jobs, settings, progress=show, cancel=stop, workers=workers):
            if entry.details.get("resumed") and entry.output and (known := earlier.get(entry.output)):
                entry = replace(known, details={**known.details, **entry.details})
            if entry.status != WRITTEN:
                hint = " (--copy-faceless writes it)" if entry.status == NO_FACE and not entry.output else ""
                bar.complain(f"{entry.input}: {entry.concerns[0]}{hint}")
            entries.append(entry)
    return entries


def _about_check(entries: Sequence[Entry], settings: Settings) -> tuple[dict[str, Any] | None, str]:
    """The check's part of the report, and its verdict in words."""
    altered = [face for entry in entries for face in entry.faces if face["action"] == "altered"]
    verdicts = [face["matched"] for face in altered if face.get("matched") is not None]
    if not settings.verify:
        return None, "The result was not checked against the original." if altered else ""
    about = {"matcher": settings.matcher, "independent_rate": independent_rate()}
    name = {"built-in": "The built-in recogniser", "sface": "SFace"}[settings.matcher]
    if any(verdicts):
        return about, f"{name} still matches {sum(verdicts)} of {counted(len(verdicts), 'altered face')}."
    if not verdicts or all(face.get("recognisable_by_choice") for face in altered):
        return about, ""
    close = sum(bool(face.get("close")) for face in altered)
    doubt = f" Too close to call: {close} of {len(altered)}." if close else ""
    words = f"{name} no longer matches any altered face; a stronger one may.{doubt}"
    return about, f"{words} {independent_rate()}"


def _about_earlier(entries: Sequence[Entry], settings: Settings) -> str:
    """Silence about a resumed file must not read as a clean result."""
    unknown = sum(
        bool(entry.details.get("resumed")) and entry.status == WRITTEN and not entry.faces
        for entry in entries
    )
    copies = ", and may include unaltered copies" if settings.copy_faceless else ""
    words = f"Earlier files that no report describes ({unknown}) were not looked at again{copies}."
    return words if unknown else ""


def _tell(entries: Sequence[Entry], total: int, sentences: Sequence[str]) -> None:
    looks = [
        f"  {entry.input}: {concern}"
        for entry in entries
        if entry.status == WRITTEN
        for concern in entry.concerns
    ]
    notes = dict.fromkeys(note for entry in entries for note in entry.notes)
    lines = [summary(entries, total), *sentences, *notes, *(["Needs a look:", *looks] if looks else [])]
    if any(entry.output for entry in entries):
        print("\n".join(console.printable(line) for line in lines if line))


def run(args: argparse.Namespace) -> int:
    recipe = recipe_from(args)
    settings = settings_from(args, recipe)
    jobs = jobs_from(args, recipe)
    schemes = schemes_from(args, recipe, settings)
    earlier = read_written(args.report) if args.resume and args.report and args.report.exists() else {}
    planned = None
    with interruptible() as stop, workers_for(jobs, settings) as workers:
        if schemes:
            from core.batch.survey import plan_jobs

            with contextlib.closing(Bar()) as bar:
                planned = plan_jobs(
                    jobs,
                    schemes,
                    settings,
                    workers,
                    seed=recipe.seed,
                    cancel=stop,
                    surveyed=lambda done, total: bar.show(f"Finding people {done}/{total}", done / total),
                )
        entries = _export(planned.jobs if planned else jobs, settings, workers, stop, earlier)

    check, verdict = _about_check(entries, settings)
    about: dict[str, Any] = {"complete": len(entries) == len(jobs), "check": check}
    sentences = [verdict, _about_earlier(entries, settings)]
    if planned and planned.plan.achieved:
        left_out = planned.left_out(entries)
        about["achieved"] = planned.plan.achieved | {"faces_left_out": left_out}
        sentences.append(planned.plan.summary)
        if left_out:
            sentences.append(f"That includes {counted(left_out, 'face')} in the end covered or not written.")
    if args.rename:
        sentences.append(f"The old names are in {names_table(Path(args.output))}; keep it private.")
    if args.report:
        write_report(args.report, entries, about, private=args.rename)
    _tell(entries, len(jobs), sentences)
    if not about["complete"]:
        raise Cancelled(f"stopped after {len(entries)} of {counted(len(jobs), 'file')}; --resume goes on")
    if any(entry.status == FAILED for entry in entries):
        return console.FAILED
    return console.OK if all(entry.output for entry in entries) else console.NO_FACE
