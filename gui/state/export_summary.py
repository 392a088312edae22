"""What to say after an export."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from guise import Entry, Risk
from guise.core.export.project import ExportChoice
from guise.core.export.report import counted, notes_of, some_of
from guise.gui.state.picture import Picture
from guise.gui.state.wording import tone_of

if TYPE_CHECKING:
    from guise import Report

_NAMED = 10  # files
_PAGES = {
    "review": "The review sheet is {}. It shows the real faces; keep it private.",
    "summary": "The summary is {}. It may be published.",
}


@dataclass(frozen=True)
class Row:
    """A picture that needs a look, and why."""

    picture: Picture
    concerns: str
    risk: Risk

    @property
    def tone(self) -> str:
        return tone_of(self.risk) if self.risk else "text"


def text(
    pictures: Sequence[Picture],
    closed: Sequence[Picture],
    report: "Report",
    choice: ExportChoice,
    pages: Mapping[str, Path],
    passed_over: Mapping[Path, str],
) -> str:
    """The export as a whole: a headline, and then the most pressing first."""
    leftovers = report.leftovers
    lines = [str(report), *report.errors, *leftovers.warnings]
    if leftovers.outdated:
        lines.append(f"Outdated exports are still there: {some_of([*map(str, leftovers.outdated)], _NAMED)}.")
    if left := report.total - len(report.files):
        lines.append(f"Stopped with {counted(left, 'picture')} to go. Export again to do only those.")
    if lost := _lost_to_groups(pictures, closed):
        lines.append(f"Left out of the k-same groups, which may now be below k: {counted(lost, 'face')}.")
    lines += [_PAGES[page].format(path) for page, path in pages.items()]
    if choice.reversible:
        lines.append("Keep the .recovery files to yourself: with the key they give the faces back.")
    lines += [*reversed(report.notes), about_passed_over(passed_over), *notes_of(report.files)]
    return "\n".join(filter(None, lines))


def about_passed_over(reasons: Mapping[Path, str]) -> str:
    """A sentence on the files of a folder that were not opened, or nothing."""
    ordered = sorted(reasons.items(), key=lambda each: each[1] == "hidden")
    names = some_of([f"{path.name} ({reason})" for path, reason in ordered], _NAMED)
    return f"Passed over {len(reasons)}: {names}." if reasons else ""


def _lost_to_groups(pictures: Sequence[Picture], closed: Sequence[Picture]) -> int:
    groups = {e.recipe.residual for each in pictures for e in each.edits if e.recipe.identity == "k-same"}
    return sum(
        picture in closed or not picture.exported or picture.outcome(edit).action != "altered"
        for picture in (*pictures, *closed)
        for edit in picture.edits
        if edit.recipe.residual in groups
    )


def rows(entries: Mapping[Picture, Entry]) -> list[Row]:
    """Missing files, then faces that show, doubts, the spared, and covers."""
    found = [
        Row(picture, "\n".join(each.concerns), _risk(each))
        for picture, each in entries.items()
        if each.concerns
    ]
    return sorted(found, key=lambda row: (entries[row.picture].output is not None, -row.risk))


def _risk(entry: Entry) -> Risk:
    least = Risk.NONE if entry.faces or entry.regions else Risk.DOUBT
    return max([least, *(each.risk for each in (*entry.faces, *entry.dismissed))])
