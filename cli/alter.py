"""guise alter: alter every face in photos, videos or folders."""

import argparse
import contextlib
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from guise.cli import console
from guise.cli.alter_options import add_arguments
from guise.cli.alter_request import request_from, schemes_from, settings_from
from guise.cli.progress import Bar, interruptible
from guise.cli.recipe_options import recipe_from
from guise.core.domain.errors import Cancelled, GuiseError
from guise.core.domain.recipe import Recipe
from guise.core.export.delivery import confirmed
from guise.core.export.gate import among_exports
from guise.core.export.inputs import listed
from guise.core.export.job import Job, Settings
from guise.core.export.leftovers import Leftovers, find_leftovers
from guise.core.export.naming import about_numbered, names_table
from guise.core.export.report import FAILED, NO_FACE, WRITTEN, Entry, counted, notes_of, summary, write_report
from guise.core.export.run import Progress, export_all, workers_for
from guise.core.export.workers import Workers
from guise.core.protect.rates import independent_rate

__all__ = ["add_arguments", "run"]

_OUTDATED = "Outdated exports of the same inputs are still there (--remove-outdated deletes them):"


def _complain(entry: Entry, complain: Callable[[str], None]) -> None:
    hint = " (--copy-faceless writes it)" if entry.status == NO_FACE and not entry.output else ""
    complain(f"{entry.input}: {entry.concerns[0]}{hint}")


def _export(jobs: Sequence[Job], settings: Settings, workers: Workers, stop: threading.Event) -> list[Entry]:
    entries = []
    with contextlib.closing(Bar()) as bar:

        def show(progress: Progress) -> None:
            bar.show(f"Altering {progress.done}/{progress.total}", progress.fraction)

        for entry in export_all(jobs, settings, progress=show, cancel=stop, workers=workers):
            if entry.status != WRITTEN:
                _complain(entry, bar.complain)
            entries.append(entry)
    final = list(map(confirmed, entries))
    for before, entry in zip(entries, final, strict=True):
        if entry is not before:
            _complain(entry, console.complain)
    return final


def _about_check(entries: Sequence[Entry], settings: Settings) -> tuple[dict[str, Any] | None, str]:
    """The check's part of the report, and its verdict in words."""
    altered = [face for entry in entries for face in entry.faces if face.action == "altered"]
    verdicts = [face.matched for face in altered if face.matched is not None]
    if not settings.verify:
        return None, "The result was not checked against the original." if altered else ""
    about = {"matcher": settings.models.choice.matcher, "independent_rate": independent_rate()}
    name = {"built-in": "The built-in recogniser", "sface": "SFace"}[settings.models.choice.matcher]
    if any(verdicts):
        return about, f"{name} still matches {sum(verdicts)} of {counted(len(verdicts), 'altered face')}."
    if not verdicts or all(face.recognisable_by_choice for face in altered):
        return about, ""
    close = sum(bool(face.close) for face in altered)
    doubt = f" Too close to call: {close} of {len(altered)}." if close else ""
    if unchecked := len(altered) - len(verdicts):
        doubt += f" Not checked: {unchecked} of {len(altered)}."
    which = "checked" if unchecked else "altered"
    words = f"{name} no longer matches any {which} face; a stronger one may.{doubt}"
    return about, f"{words} {independent_rate()}"


def _about_unused(args: argparse.Namespace, recipe: Recipe, entries: Sequence[Entry]) -> list[str]:
    """An option that came to nothing must not pass for one that worked."""
    idle_key = args.key_file and not args.reversible and recipe.identity != "pseudonym"
    spared = any(face.action == "spared" for entry in entries for face in entry.faces)
    return [
        "The key was not used: it goes with --reversible or --identity pseudonym." if idle_key else "",
        "Nobody was spared: no face is a sure match for --spare." if args.spare and not spared else "",
    ]


def _clear_up(leftovers: Leftovers, *, remove: bool) -> tuple[list[str], list[dict[str, Any]]]:
    """Lines about the outdated exports, and their part of the report."""
    lines, listing = [], []
    for each in leftovers.outdated:
        try:
            if remove:
                each.remove()
        except GuiseError as error:
            console.complain(str(error))
        listing.append({"path": str(each.path), "removed": remove and not each.path.exists()})
    for removed, title in ((True, "Removed as outdated:"), (False, _OUTDATED)):
        pairs = zip(leftovers.outdated, listing, strict=True)
        if names := [f"  {each}" for each, state in pairs if state["removed"] == removed]:
            lines += [title, *names]
    return [*lines, *leftovers.warnings], listing


def _tell(entries: Sequence[Entry], total: int, sentences: Sequence[str], others: Sequence[str]) -> None:
    looks = [
        f"  {entry.input}: {concern}"
        for entry in entries
        if entry.status == WRITTEN
        for concern in entry.concerns
    ]
    if any(entry.output for entry in entries) or total > 1:
        console.say([summary(entries, total), *sentences])
    console.say([*notes_of(entries), *others, *(["Needs a look:", *looks] if looks else [])])


def run(args: argparse.Namespace) -> int:
    recipe = recipe_from(args)
    settings = settings_from(args, recipe)
    request = request_from(args, recipe)
    jobs, schemes, planned = request.jobs, schemes_from(args, recipe, settings), None
    with interruptible() as stop, workers_for(jobs, settings) as workers:
        if schemes:
            from guise.core.export.survey import plan_jobs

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
        entries = _export(planned.jobs if planned else jobs, settings, workers, stop)

    check, verdict = _about_check(entries, settings)
    about: dict[str, Any] = {"complete": len(entries) == len(jobs), "check": check}
    sentences = [verdict, *_about_unused(args, recipe, entries)]
    if planned and planned.plan.achieved:
        left_out = planned.left_out(entries)
        about["achieved"] = planned.plan.achieved | {"faces_left_out": left_out}
        sentences.append(planned.plan.summary)
        if left_out:
            sentences.append(f"That includes {counted(left_out, 'face')} in the end covered or not written.")
    if args.rename:
        sentences.append(f"The old names are in {names_table(Path(args.output))}; keep it private.")
    elif request.folder:
        sentences.append(about_numbered(entries))
    leftovers = find_leftovers(
        request.folder or jobs[0].output.parent, entries, jobs, whole=bool(request.folder)
    )
    cleared, outdated = _clear_up(leftovers, remove=args.remove_outdated)
    try:
        if request.report:
            cleared.append(among_exports(request.report.path, args.inputs))
            passed = [each.to_dict() for each in request.passed_over]
            others = {"passed_over": passed, "outdated": outdated, "also_there": leftovers.to_dict()}
            write_report(request.report, entries, about, others, private=args.rename)
    finally:
        _tell(entries, len(jobs), sentences, [*listed(request.passed_over), *cleared])
    if not about["complete"]:
        raise Cancelled(f"stopped after {len(entries)} of {counted(len(jobs), 'file')}; --resume goes on")
    stuck = args.remove_outdated and not all(each["removed"] for each in outdated)
    if stuck or any(entry.status == FAILED for entry in entries):
        return console.FAILED
    return console.OK if all(entry.output for entry in entries) else console.NO_FACE
