"""What an export will do, and what to say before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from guise.core.export.report import counted
from guise.gui.state.picture import Picture
from guise.gui.state.wording import shows

_NAMED = 3  # pictures named in a warning


@dataclass(frozen=True)
class ExportChoice:
    """`place` is a file for one picture and a folder for several. No `suffix` keeps each picture's format."""

    place: Path
    suffix: str | None = None
    quality: int | None = None
    keep_credits: bool = False
    rename: bool = False
    copy_faceless: bool = False
    reversible: bool = False


def _where(pictures: Sequence[Picture], among: Sequence[Picture]) -> str:
    if len(among) == 1:
        return ""
    names = list(dict.fromkeys(picture.path.name for picture in pictures))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return f" ({', '.join(names[:_NAMED])}{more})"


def _recognisable(pictures: Sequence[Picture], *, by_choice: bool) -> list[Picture]:
    """A picture for each face that stays recognisable."""
    faces = [(picture, edit) for picture in pictures for edit in picture.faces]
    return [
        picture
        for picture, edit in faces
        if shows(picture, edit) and edit.recipe.recognisable_by_choice == by_choice
    ]


def warnings(pictures: Sequence[Picture], check_error: str | None) -> list[tuple[str, str]]:
    """Sentences, each with its tone."""
    exposed, matched = _recognisable(pictures, by_choice=True), _recognisable(pictures, by_choice=False)
    overruled = [picture for picture in pictures for edit in picture.edits if edit.overruled]
    doubtful = [
        picture
        for picture in pictures
        for edit in picture.edits
        if edit.to_review and not shows(picture, edit)
    ]
    faceless = [picture for picture in pictures if not (picture.faces or picture.error)]
    failed = [picture for picture in pictures if picture.error]
    lines = [
        (exposed, f"{counted(len(exposed), 'face')} will stay recognisable, by your choice", "danger"),
        (matched, f"The recogniser still matches {counted(len(matched), 'altered face')}", "danger"),
        (overruled, f"{counted(len(overruled), 'clear detection')} dismissed, so left unaltered", "danger"),
        (
            doubtful,
            f"{counted(len(doubtful), 'doubtful detection')} not reviewed, and hidden to be safe",
            "warning",
        ),
        (faceless, f"No face was found in {counted(len(faceless), 'picture')}", "warning"),
        (failed, f"{counted(len(failed), 'file')} could not be read", "warning"),
    ]
    found = [(f"{text}{_where(which, pictures)}.", tone) for which, text, tone in lines if which]
    return [*found, (f"The result cannot be checked: {check_error}", "danger")] if check_error else found
