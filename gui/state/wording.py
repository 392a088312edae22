"""What the window says of a face or a picture."""

from dataclasses import dataclass

from guise.core.export.report import counted
from guise.gui.state.picture import Edit, Picture

IDENTITIES = {
    "replace": ("Replace", "A new face, drawn at random."),
    "pseudonym": ("Pseudonym…", "With your key, one person gets the same new face in every picture."),
    "k-same": ("k-same…", "Groups of k different people share one identity."),
    "l-diverse": ("L-diversity…", "Each face gets one of L identities, at random."),
    "average": ("Average", "The model's mean identity."),
    "noise": ("Add noise", "Random change on top of this identity."),
    "scale": ("Weaken or exaggerate", "No protection: still recognisable."),
    "negate": ("Negate (no protection)", "No protection: anyone can reverse it."),
    "keep": ("Keep", "No protection: still recognisable."),
}
"""Each scheme's name in the menu, and one line about it."""


@dataclass(frozen=True)
class Status:
    """A word, the reason for it, and the theme's colour for both."""

    word: str
    detail: str
    tone: str

    def __str__(self) -> str:
        return f"{self.word}: {self.detail}" if self.detail else self.word


def outcome(picture: Picture, edit: Edit) -> Status:
    """What the export will do to a face, and why."""
    check = picture.check_of(edit)
    if edit.face in picture.boxed:
        return Status("In your box", "the box that you drew deals with this face", "muted")
    if edit.dismissed:
        return Status("Dismissed", "not a face, left as it is", "muted")
    if edit.recipe.action == "spare":
        return Status("Spared", "recognisable by your choice", "danger")
    if edit.recipe.action == "cover":
        return Status("Covered", "by your choice", "accent")
    if edit.recipe.identity == "keep" and not edit.recipe.targets:
        return Status("Unchanged", "recognisable by your choice", "danger")
    if reason := picture.outcome(edit).reason:
        return Status("Covered", reason, "accent")
    if edit.recipe.recognisable_by_choice:
        return Status("Altered", "recognisable by your choice", "danger")
    if check and check.outcome.matched:
        return Status("Altered", "still matches the original", "danger")
    return Status("Altered", "", "good")


def face_status(picture: Picture, edit: Edit) -> Status:
    status = outcome(picture, edit)
    if not edit.to_review:
        return status
    if shows(picture, edit):
        return Status(status.word, f"{status.detail}; perhaps not a face", status.tone)
    return Status("Doubtful", f"{status.word.lower()} unless you dismiss it", "warning")


def shows(picture: Picture, edit: Edit) -> bool:
    """Whether the export leaves this face recognisable."""
    return outcome(picture, edit).tone == "danger"


def check_status(picture: Picture, edit: Edit, check_error: str | None) -> Status:
    """The check's verdict on a face, or why there is none."""
    status, check = outcome(picture, edit), picture.check_of(edit)
    if status.word != "Altered":
        return status
    if check is None:
        if edit.recipe.recognisable_by_choice:
            return status
        return (
            Status("Not checked", check_error, "warning") if check_error else Status("Checking…", "", "muted")
        )
    if check.outcome.matched:
        return Status("Recognisable", "this recogniser still matches the original", "danger")
    if edit.recipe.recognisable_by_choice:
        return Status("Not protected", "no match here, but these settings do not hide who this is", "danger")
    if check.outcome.close:
        return Status("Too close to call", "this recogniser may still match the original", "warning")
    return Status("Checked", "this recogniser no longer matches; a stronger one may", "good")


def picture_status(picture: Picture) -> Status:
    """The word is short enough for the filmstrip."""
    doubtful = sum(edit.to_review for edit in picture.edits)
    if picture.error:
        return Status("Failed", picture.error, "danger")
    if picture.waiting:
        return Status("Waiting", "its faces are still to be found", "muted")
    if picture.note:
        return Status("Changed", picture.note, "warning")
    if doubtful:
        exposed = any(shows(picture, edit) for edit in picture.faces)
        return Status(f"{doubtful} to review", tally(picture), "danger" if exposed else "warning")
    if not picture.faces:
        return Status("No face", "if one was missed, add it by drawing a box", "warning")
    if picture.exported:
        return Status("Exported", tally(picture), "good")
    if spared := sum(edit.recipe.action == "spare" for edit in picture.faces):
        return Status(f"{spared} spared", tally(picture), "danger")
    return Status(counted(len(picture.faces), "face"), tally(picture), "muted")


def tally(picture: Picture) -> str:
    words = [outcome(picture, edit).word for edit in picture.edits]
    order = ("Altered", "Covered", "Spared", "Unchanged", "Dismissed")
    return ", ".join(f"{words.count(word)} {word.lower()}" for word in order if word in words)
