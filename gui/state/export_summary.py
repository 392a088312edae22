"""What to say after an export."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from guise.core.export.report import Entry, counted, notes_of, some_of, summary
from guise.gui.state.export_plan import ExportChoice
from guise.gui.state.picture import Picture
from guise.gui.state.wording import outcome

if TYPE_CHECKING:
    from guise.core.export.leftovers import Leftovers

_NAMED = 10  # files
_TONES = ("danger", "warning", "text")  # most pressing first


@dataclass(frozen=True)
class Row:
    """A picture that needs a look, and why."""

    picture: Picture
    concerns: str
    tone: str


def text(
    pictures: Sequence[Picture], done: Mapping[Picture, Entry], choice: ExportChoice, leftovers: "Leftovers"
) -> str:
    """The export as a whole."""
    from guise.core.export.naming import names_table

    entries = list(done.values())
    lines = [summary(entries), *leftovers.warnings]
    if leftovers.outdated:
        lines.append(f"Outdated exports are still there: {some_of([*map(str, leftovers.outdated)], _NAMED)}.")
    if left := len(pictures) - len(done):
        lines.append(f"Stopped with {counted(left, 'picture')} to go. Export again to do only those.")
    if lost := sum(map(_lost_to_groups, pictures)):
        lines.append(f"Left out of the k-same groups, which may now be below k: {counted(lost, 'face')}.")
    if choice.rename:
        lines.append(f"The old names are in {names_table(choice.place)}. Keep that to yourself.")
    if choice.reversible:
        lines.append("Keep the .recovery files to yourself: with the key they give the faces back.")
    return "\n".join([*lines, *notes_of(entries)])


def about_passed_over(reasons: Mapping[Path, str]) -> str:
    """A sentence on the files of a folder that were not opened, or nothing."""
    ordered = sorted(reasons.items(), key=lambda each: each[1] == "hidden")
    names = some_of([f"{path.name} ({reason})" for path, reason in ordered], _NAMED)
    return f"Passed over {len(reasons)}: {names}." if reasons else ""


def _lost_to_groups(picture: Picture) -> int:
    grouped = [edit for edit in picture.edits if edit.recipe.identity == "k-same"]
    return sum(not picture.exported or outcome(picture, edit).word != "Altered" for edit in grouped)


def rows(entries: Mapping[Picture, Entry]) -> list[Row]:
    """Missing files, then faces that show, then doubts, then covers."""
    found = [row for picture, entry in entries.items() if (row := _row(picture, entry)).concerns]
    return sorted(found, key=lambda row: (entries[row.picture].output is not None, _TONES.index(row.tone)))


def _row(picture: Picture, entry: Entry) -> Row:
    """The entry's concerns, less what the user has decided, and with the preview's reasons for covers."""
    if entry.output is None or entry.details.get("resumed"):
        shows = any(face.recognisable for face in entry.faces)
        return Row(picture, "; ".join(entry.concerns), "danger" if entry.error or shows else "warning")
    outcomes = [outcome(picture, edit) for edit in picture.faces]
    faces = [picture.outcome(edit) for edit in picture.faces]
    concerns = replace(entry, faces=faces).concerns
    if overruled := sum(edit.overruled for edit in picture.edits):
        concerns.append(f"{counted(overruled, 'clear detection')} dismissed, and left unaltered")
    concerns.sort(key=lambda concern: "covered" in concern)  # a long row is cut short at its end
    exposed = overruled or any(status.tone == "danger" for status in outcomes)
    unsure = not faces or any(edit.to_review for edit in picture.edits)
    return Row(picture, "; ".join(concerns), "danger" if exposed else "warning" if unsure else "text")
