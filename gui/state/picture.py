"""One open picture. It keeps no more pixels than thumbnails, so that thousands can be open."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from guise import Attempt, Face, Outcome, Recipe, Region, Risk
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.attempt import FIRST
from guise.core.domain.changes import Settings, changed, protecting
from guise.core.export.digest import Digest
from guise.core.export.pairing import boxed
from guise.core.export.project import SavedFace, SavedPicture
from guise.plans import Check, Edited, Facts, Found, Plan, Result


@dataclass(frozen=True)
class Edit(SavedFace):
    """What the user wants for a face that has been found: all that undo restores.

    The check starts from its `attempt`, so that a slider does not change who the new face is.
    """

    face: Face = field(kw_only=True)

    def to_saved(self) -> SavedFace:
        return SavedFace(**{name: value for name, value in vars(self).items() if name != "face"})

    def asking(self, recipe: Recipe) -> Edit:
        """With another recipe, and as much of the attempt and the review as holds for it."""
        old, attempt = self.recipe, self.attempt
        if (recipe.seed, recipe.identity) != (old.seed, old.identity):
            attempt = FIRST
        elif recipe.identity_strength != old.identity_strength:
            attempt = Attempt(attempt.draw)
        same = recipe == old or self.dismissed
        return replace(self, recipe=recipe, attempt=attempt, reviewed=self.reviewed and same)

    @property
    def in_doubt(self) -> bool:
        return self.face.doubtful and not (self.confirmed or self.dismissed)


def _edit_from(face: Face, old: SavedFace) -> Edit:
    return Edit(**vars(old if old.drawn else replace(old, box=face.box)), face=face)


@dataclass(eq=False)
class Picture:
    """`relative` is its name in an exported folder. Only a `pasted` one, which has no file, holds pixels.

    It is `seen` once the user has gone on from it to another. Its mappings are replaced and never changed in
    place: every assignment drops what was worked out from them, and a move of a slider asks every picture.
    """

    path: Path
    relative: Path
    pasted: Pixels | None = field(default=None, repr=False)
    saved: SavedPicture | None = None
    digest: Digest | None = None
    size: tuple[int, int] | None = None
    thumbnail: bytes | None = field(default=None, repr=False)
    error: str | None = None
    note: str | None = None
    renewed: bool = False
    """Its `saved` faces are this session's own, and so have had what was set for all, and later edits."""
    seen: bool = False
    found: tuple[Found, ...] | None = None
    edits: tuple[Edit, ...] = ()
    regions: tuple[Region, ...] = ()
    facts: Mapping[Face, Facts] = field(default_factory=dict)
    templates: Mapping[Face, Array | None] = field(default_factory=dict, repr=False)
    checks: Mapping[Face, Check] = field(default_factory=dict)
    result: Result | None = None
    exported_request: object = None
    _first_seeds: set[int] = field(default_factory=set, repr=False)
    _salt: int = field(default_factory=lambda: secrets.randbits(64), repr=False)

    def __setattr__(self, name: str, value: object) -> None:
        for known in _WORKED_OUT:
            vars(self).pop(known, None)
        super().__setattr__(name, value)

    @property
    def source(self) -> Path | Pixels:
        return self.path if self.pasted is None else self.pasted

    @property
    def waiting(self) -> bool:
        """Whether its faces are still to be found."""
        return self.found is None and self.error is None

    @cached_property
    def boxed(self) -> set[Face]:
        return boxed([(e.face, e.recipe, e.drawn, e.dismissed) for e in self.edits])

    @cached_property
    def faces(self) -> list[Edit]:
        """The edits of the faces that were not dismissed, and that no drawn box stands for."""
        return [edit for edit in self.listed if not edit.dismissed]

    @cached_property
    def listed(self) -> list[Edit]:
        """The edits that have an outcome: `faces`, and the dismissed."""
        return [edit for edit in self.edits if edit.face not in self.boxed]

    @cached_property
    def plan(self) -> Plan:
        return Plan(tuple((edit.face, edit.recipe, self.shown(edit)) for edit in self.faces), self.regions)

    @cached_property
    def request(self) -> object:
        """All that the user has asked of its pixels."""
        return [(edit.face, edit.recipe) for edit in self.faces], self.regions

    @cached_property
    def exported(self) -> bool:
        return self.exported_request == self.request

    @cached_property
    def analysed(self) -> bool:
        return self.found is not None and all(edit.face in self.facts for edit in self.edits)

    @cached_property
    def has_templates(self) -> bool:
        return self.analysed and all(edit.face in self.templates for edit in self.edits)

    @cached_property
    def unchecked(self) -> list[Face]:
        """The faces whose edits the check has yet to see."""
        return [edit.face for edit in self.faces if self.check_of(edit) is None]

    @property
    def checked(self) -> bool:
        return self.analysed and not self.unchecked

    @cached_property
    def finished(self) -> bool:
        """Whether `result` is what an export would give."""
        return not self.unchecked and self.result is not None and self.result.plan == self.plan

    @cached_property
    def unreviewed(self) -> int:
        return sum(not self.reviewed(edit) for edit in self.listed)

    @cached_property
    def worries(self) -> list[Edit]:
        """The faces that someone must look at, and has not."""
        return [e for e in self.listed if self.risk(e) >= Risk.DOUBT and not self.reviewed(e)]

    @property
    def faceless(self) -> bool:
        """Whether an export would have nothing to change."""
        return not (self.faces or self.regions or self.error)

    @property
    def needs_a_look(self) -> bool:
        unusual = bool(self.error or self.note or self.faceless)
        return not self.waiting and ((unusual and not self.seen) or bool(self.worries))

    @property
    def reseeded(self) -> bool:
        """Whether the new faces are a project's or the user's choice, and not just the first that came."""
        seeds = [edit.recipe.seed for edit in self.edits]
        return any(each.saved for each in self.found or ()) or not set(seeds) <= self._first_seeds

    @cached_property
    def _edits_by_face(self) -> dict[Face, Edit]:
        return {edit.face: edit for edit in self.edits}

    @cached_property
    def _outcomes(self) -> dict[Face, Outcome]:
        return {edit.face: self._outcome(edit) for edit in self.edits}

    def edit_of(self, face: Face | None) -> Edit | None:
        return self._edits_by_face.get(face) if face else None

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
        return self._outcomes[edit.face]

    def _outcome(self, edit: Edit) -> Outcome:
        if edit.dismissed:  # to take back one's own box is no slip
            return replace(Outcome.dismissed(edit.face), doubtful=edit.face.doubtful or edit.drawn)
        check, facts = self.check_of(edit), self.facts.get(edit.face)
        problem, child = (facts.problem, facts.child) if facts else (edit.face.problem, False)
        known = (
            check.outcome if check else Outcome.planned(edit.face, edit.recipe, problem=problem, child=child)
        )
        return known if known.doubtful == edit.in_doubt else replace(known, doubtful=edit.in_doubt)

    def pending(self, edit: Edit) -> bool:
        """Whether all that stands against a face is that its check is still to come."""
        outcome = self.outcome(edit)
        settled = outcome.action != "altered" or outcome.recognisable or outcome.doubtful
        return not settled and self.check_of(edit) is None

    def risk(self, edit: Edit) -> Risk:
        return Risk.NONE if self.pending(edit) else self.outcome(edit).risk

    def reviewed(self, edit: Edit) -> bool:
        """A mark holds for the face that was on screen, and not for another that a later check drew."""
        shown, seen = self.shown(edit), edit.attempt
        return edit.reviewed and (shown.failed or (shown.draw, shown.boost) == (seen.draw, seen.boost))

    def before(self, face: Face) -> bytes | None:
        """A face as it is in the original, once it has been analysed."""
        return self.facts[face].portrait if face in self.facts else None

    def after(self, edit: Edit) -> bytes | None:
        """A face as it will be exported, once that is known."""
        result = self.result
        if edit.dismissed and not (self.finished and result and edit.face in result.portraits):
            return self.before(edit.face)
        if result is None or not (self.finished or self._unmoved(edit, result.plan)):
            return None
        return result.portraits.get(edit.face)

    def _unmoved(self, edit: Edit, old: Plan) -> bool:
        return (edit.face, edit.recipe, self.shown(edit)) in old.faces and old.regions == self.regions

    def settled(self, edit: Edit) -> Edit:
        """Where further edits start: from the face on screen, unless the check had to cover it."""
        shown = self.shown(edit)
        same = shown.failed or shown is edit.attempt
        return edit if same else replace(edit, attempt=shown, reviewed=self.reviewed(edit))

    def note_checks(self, checks: Mapping[Face, Check]) -> None:
        """Keep those that are still wanted."""
        due = {face: self._edits_by_face[face].recipe for face in self.unchecked}
        self.checks = {**self.checks, **{f: each for f, each in checks.items() if due.get(f) == each.asked}}

    def note_no_check(self, plan: Plan, error: str) -> None:
        """The check of this plan has failed."""
        if plan == self.plan:
            self.note_checks({e.face: Check(e.recipe, e.attempt, self.outcome(e), error) for e in self.faces})

    def note_export(self, attempts: Sequence[Attempt], outcomes: Sequence[Outcome]) -> None:
        """Take over what the export's own check decided, so that the window shows what was saved."""
        # A result from an earlier run has no attempts.
        for edit, attempt, outcome in zip(self.faces, attempts, outcomes, strict=bool(attempts)):
            if (self.shown(edit), self.outcome(edit).verdict) != (attempt, outcome.verdict):
                self.checks = {**self.checks, edit.face: Check(edit.recipe, attempt, outcome)}
        self.exported_request = self.request

    def forget_pixels(self) -> None:
        """Drop all that was read from its file."""
        self.facts, self.templates, self.checks, self.thumbnail, self.result = {}, {}, {}, None, None

    def _caught_up(self, face: SavedFace, for_all: Settings) -> SavedFace:
        """A project's face, with what was set for all while its picture was still to be searched."""
        if not for_all or self.renewed or face.recipe.action == "spare":
            return face
        recipe = changed(face.recipe, for_all)
        return face if recipe == face.recipe else replace(face, recipe=recipe, reviewed=False)

    def first_edits(self, default: Recipe, for_all: Settings) -> tuple[Edit, ...]:
        """The edits with which the faces start: those saved, or else `default` with a seed for each face."""
        default = protecting(default) if self.note else default
        edits = tuple(
            _edit_from(each.face, self._caught_up(each.saved, for_all))
            if each.saved
            else Edit(each.face.box, default.reseeded(self._salt, index), face=each.face)
            for index, each in enumerate(self.found or ())
        )
        self._first_seeds |= {edit.recipe.seed for edit in edits}
        return edits

    @property
    def first_regions(self) -> tuple[Region, ...]:
        return (
            self.saved.on(self.digest, self.size).regions if self.saved and self.digest and self.size else ()
        )

    def to_saved(self, for_all: Settings) -> SavedPicture:
        if self.found is not None:
            return self._as_saved
        saved = self.saved or SavedPicture(self.path, self.relative)
        return replace(saved, faces=tuple(self._caught_up(face, for_all) for face in saved.faces))

    def to_export(self, people: Sequence[str]) -> Edited:
        confirmed = {edit.face for edit in self.faces if edit.confirmed}
        dismissed = [self.outcome(edit) for edit in self.listed if edit.dismissed and not edit.drawn]
        return Edited(
            self.to_saved({}), self.plan, confirmed, dismissed, people, self.reseeded, self.pasted, self.error
        )

    @cached_property
    def _as_saved(self) -> SavedPicture:
        faces = tuple(self.settled(edit).to_saved() for edit in self.edits)
        return SavedPicture(self.path, self.relative, self.digest, faces, self.regions)


_WORKED_OUT = [name for name, member in vars(Picture).items() if isinstance(member, cached_property)]
Placed = tuple[Picture, Edit]
"""A face's edit, and the picture that it is in."""
