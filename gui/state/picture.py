"""One open picture. It keeps no more pixels than a thumbnail, so that hundreds can be open."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import Box, Face
from guise.core.domain.outcome import Outcome
from guise.core.domain.recipe import Recipe
from guise.core.export.project import SavedFace, SavedPicture, boxed
from guise.gui.state.settings import Settings, changed

if TYPE_CHECKING:
    from guise.core.export.report import Entry

THUMBNAIL_SIDE = 192  # pixels on the longer side: twice the filmstrip's, for dense screens


@dataclass(frozen=True)
class Edit:
    """What the user wants for one face: all that undo restores. `drawn` is the box that they drew."""

    face: Face
    recipe: Recipe
    drawn: Box | None = None
    confirmed: bool = False
    dismissed: bool = False
    before_sparing: str = "alter"
    attempt: Attempt = FIRST
    """Where the check starts, so that a slider does not change who the new face is."""

    def asking(self, recipe: Recipe) -> Edit:
        """With another recipe, and as much of the attempt as holds for it."""
        old, attempt = self.recipe, self.attempt
        if (recipe.seed, recipe.identity) != (old.seed, old.identity):
            attempt = FIRST
        elif recipe.identity_strength != old.identity_strength:
            attempt = Attempt(attempt.draw)
        return replace(self, recipe=recipe, attempt=attempt)

    @property
    def to_review(self) -> bool:
        return self.face.doubtful and not (self.confirmed or self.dismissed)

    @property
    def overruled(self) -> bool:
        """Whether the user dismissed what the detector is sure of, which a slip of one key can do."""
        return self.dismissed and not self.face.doubtful and self.drawn is None


@dataclass(frozen=True)
class Facts:
    """The small part of a face's analysis. `problem` is why it cannot be altered; `portrait` is a JPEG."""

    problem: str | None
    portrait: bytes = field(repr=False)
    reading: dict[str, dict[str, float]]
    residual: Array = field(repr=False)
    child: bool = False


@dataclass(frozen=True)
class Check:
    """What the check made of a request: the attempt that is finally shown and exported, and its outcome."""

    asked: Recipe
    attempt: Attempt
    outcome: Outcome


@dataclass(frozen=True)
class Found:
    """A face as it was first found, with what a project had saved for it."""

    face: Face
    saved: SavedFace | None = None


def _caught_up(face: SavedFace, for_all: Settings) -> SavedFace:
    """A project's face, with what was set for all while its picture was still to be searched."""
    return face if face.recipe.action == "spare" else replace(face, recipe=changed(face.recipe, for_all))


@dataclass(eq=False)
class Picture:
    """`relative` is its name in an exported folder. Only a `pasted` one, which has no file, holds pixels.

    It is `seen` once the user has gone on from it to another.
    """

    path: Path
    relative: Path
    pasted: Pixels | None = field(default=None, repr=False)
    saved: SavedPicture | None = None
    digest: str | None = None
    size: tuple[int, int] | None = None
    thumbnail: bytes | None = field(default=None, repr=False)
    error: str | None = None
    note: str | None = None
    seen: bool = False
    found: tuple[Found, ...] | None = None
    edits: tuple[Edit, ...] = ()
    facts: dict[Face, Facts] = field(default_factory=dict)
    templates: dict[Face, Array | None] = field(default_factory=dict, repr=False)
    checks: dict[Face, Check] = field(default_factory=dict)
    exported_edits: tuple[Edit, ...] | None = None
    _first_seeds: set[int] = field(default_factory=set, repr=False)
    _salt: int = field(default_factory=lambda: secrets.randbits(64), repr=False)

    @property
    def waiting(self) -> bool:
        """Whether its faces are still to be found."""
        return self.found is None and self.error is None

    @property
    def faces(self) -> list[Edit]:
        """The edits of the faces that were not dismissed, and that no drawn box stands for."""
        boxed = self.boxed
        return [edit for edit in self.edits if not edit.dismissed and edit.face not in boxed]

    @property
    def boxed(self) -> set[Face]:
        """The faces that a drawn box deals with, for as long as it is neither dismissed nor spared."""
        return boxed([(e.face, e.recipe, e.drawn is not None, e.dismissed) for e in self.edits])

    @property
    def exported(self) -> bool:
        return self.exported_edits == self.edits

    @property
    def reseeded(self) -> bool:
        """Whether the new faces are a project's or the user's choice, and not just the first that came."""
        seeds = [edit.recipe.seed for edit in self.edits]
        return any(each.saved for each in self.found or ()) or not set(seeds) <= self._first_seeds

    @property
    def needs_a_look(self) -> bool:
        if self.waiting:
            return False
        unusual = bool(self.error or self.note) or not self.faces
        return (unusual and not self.seen) or any(edit.to_review for edit in self.edits)

    def edit_of(self, face: Face | None) -> Edit | None:
        return next((edit for edit in self.edits if edit.face is face), None)

    def check_of(self, edit: Edit) -> Check | None:
        """The check of the edit as it now stands."""
        check = self.checks.get(edit.face)
        return check if check and check.asked == edit.recipe else None

    def shown(self, edit: Edit) -> Attempt:
        """The attempt that the preview and the export use."""
        check = self.check_of(edit)
        return check.attempt if check else edit.attempt

    def outcome(self, edit: Edit) -> Outcome:
        """What the export will do to a face, as far as that is known yet."""
        if edit.dismissed:
            return replace(Outcome.dismissed(edit.face), doubtful=not edit.overruled)
        check, facts = self.check_of(edit), self.facts.get(edit.face)
        problem, child = (facts.problem, facts.child) if facts else (edit.face.problem, False)
        known = (
            check.outcome if check else Outcome.planned(edit.face, edit.recipe, problem=problem, child=child)
        )
        return replace(known, doubtful=edit.to_review)

    def settled(self, edit: Edit) -> Edit:
        """Where further edits start: from the face on screen, unless the check had to cover it."""
        shown = self.shown(edit)
        return edit if shown.failed else replace(edit, attempt=shown)

    def note_export(self, entry: Entry) -> None:
        """Take over what the export's own check decided, so that the preview shows what was saved."""
        # A result from an earlier run has no attempts.
        for edit, attempt, face in zip(self.faces, entry.attempts, entry.faces, strict=bool(entry.attempts)):
            known = self.check_of(edit)
            if known.attempt != attempt if known else face.matched is not None or attempt != edit.attempt:
                self.checks[edit.face] = Check(edit.recipe, attempt, face)
        self.exported_edits = self.edits

    def first_edits(self, default: Recipe, for_all: Settings) -> tuple[Edit, ...]:
        """The edits with which the faces start: those saved, or else `default` with a seed for each face."""
        edits = tuple(
            Edit(
                each.face,
                old.recipe,
                old.box if old.drawn else None,
                old.confirmed,
                old.dismissed,
                old.before_sparing,
                old.attempt,
            )
            if (old := each.saved and _caught_up(each.saved, for_all))
            else Edit(each.face, default.reseeded(self._salt, index))
            for index, each in enumerate(self.found or ())
        )
        self._first_seeds |= {edit.recipe.seed for edit in edits}
        return edits

    def to_saved(self, for_all: Settings) -> SavedPicture:
        if self.found is None:
            saved = self.saved or SavedPicture(self.path, self.relative)
            return replace(saved, faces=tuple(_caught_up(face, for_all) for face in saved.faces))
        faces = tuple(
            SavedFace(
                e.drawn or e.face.box,
                e.recipe,
                e.drawn is not None,
                e.confirmed,
                e.dismissed,
                self.settled(e).attempt,
                e.before_sparing,
            )
            for e in self.edits
        )
        return SavedPicture(self.path, self.relative, self.digest, faces)
