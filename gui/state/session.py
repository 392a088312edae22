"""The open pictures, the selection, and the edits with their history."""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from guise import Face, Recipe, Region
from guise.core.domain.changes import Settings, changed, protecting
from guise.core.export.project import ExportChoice, Project
from guise.gui.state.events import Event
from guise.gui.state.history import History
from guise.gui.state.people import Person, key_of, people_among
from guise.gui.state.picture import Edit, Picture, Placed
from guise.plans import Found

if TYPE_CHECKING:
    from guise.keys import Corrected


@dataclass(frozen=True)
class _Snapshot:
    default: Recipe
    for_all: Settings
    removed: frozenset[Picture]
    names: tuple[str, ...]
    edits: Mapping[Picture, tuple[Edit, ...]]
    regions: Mapping[Picture, tuple[Region, ...]]
    corrections: "tuple[Corrected, ...]"


class Session:
    """`changed` tells of any change; views read the rest from here.

    `default` is the recipe of faces that are found from now on, and `for_all` what has been set for all
    since the project was opened. `names` are those of the people whom the user has confirmed, and `groups`
    gives one number to the faces that the recogniser takes for one person. Either a face is `selected`, with
    `also` others, or the `region` of that number. `revision` counts the user's changes. `opened` also holds
    the removed pictures, which undo can bring back. `version` is that of the project's file as last read or
    saved. `passed_over` says why other files of the opened folders are not among the pictures.
    """

    def __init__(self) -> None:
        self.changed = Event()
        self.revision = 0
        self.pictures: list[Picture] = []
        self.model_path: Path | None = None
        self._lists: list[list[Edit]] = []
        self._faces: list[Placed] = []
        self._people: tuple[tuple[object, ...], Mapping[Hashable, Person]] | None = None
        self.reset()

    def reset(self, project: Project | None = None, path: Path | None = None) -> None:
        """Start again, empty or from a project."""
        self.default = project.recipe if project else Recipe()
        self.for_all: Settings = {}
        self.path = path
        self.version: object = None
        self.model_path = project.model if project else self.model_path
        saved = project.pictures if project else ()
        self.opened = [Picture(each.path, each.name, saved=each) for each in saved]
        self._removed: frozenset[Picture] = frozenset()
        self.passed_over: dict[Path, str] = {}
        self.names = project.people if project else ()
        self.groups: dict[Face, int] = {}
        self.export = project.export if project else ExportChoice()
        self.scope, self.page = "face", "pictures"
        self._corrections: tuple[Corrected, ...] = ()
        self.history: History[_Snapshot] = History()
        self.current: Picture | None = None
        self.selected: Face | None = None
        self.also: Sequence[tuple[Picture, Face]] = ()
        self.region: int | None = None
        self._saved_revision = self._exported_revision = self.revision = self.revision + 1
        self._relist()

    @property
    def edit(self) -> Edit | None:
        """That of the selected face."""
        return self.current.edit_of(self.selected) if self.current else None

    @property
    def chosen(self) -> list[Placed]:
        """The selected face, and the others that are selected with it."""
        faces = [(self.current, self.selected), *self.also]
        return [(picture, edit) for picture, face in faces if picture and (edit := picture.edit_of(face))]

    @property
    def chosen_people(self) -> list[Person]:
        return [*dict.fromkeys(filter(None, (self.person_of(edit) for _, edit in self.chosen)))]

    @property
    def faces(self) -> list[Placed]:
        """The same list for as long as no edit changes, so that what is made from it can be kept."""
        lists = [picture.faces for picture in self.pictures]
        if len(lists) != len(self._lists) or any(map(operator.is_not, lists, self._lists)):
            self._lists = lists
            self._faces = [(picture, edit) for picture in self.pictures for edit in picture.faces]
        return self._faces

    @property
    def people(self) -> Mapping[Hashable, Person]:
        made_of = self.faces, self.groups, self.names
        if self._people is None or any(map(operator.is_not, made_of, self._people[0])):
            self._people = made_of, people_among(*made_of)
        return self._people[1]

    def person_of(self, edit: Edit | None) -> Person | None:
        return self.people.get(key_of(edit, self.groups)) if edit else None

    def name_of(self, edit: Edit) -> str:
        return "" if edit.person is None else self.names[edit.person]

    @property
    def modified(self) -> bool:
        return bool(self.pictures) and self.revision != self._saved_revision

    @property
    def work_at_risk(self) -> bool:
        """Whether closing would lose edits that are neither saved nor exported."""
        due = (each for each in self.pictures if each.waiting or each.edits or each.regions)
        exported = self.revision == self._exported_revision and all(p.exported or p.error for p in due)
        return self.modified and not exported

    def to_project(self) -> Project:
        pictures = tuple(
            picture.to_saved(self.for_all) for picture in self.pictures if picture.pasted is None
        )
        present = {face.person for picture in pictures for face in picture.faces}
        names = tuple(name if number in present else "" for number, name in enumerate(self.names))
        return Project(self.default, pictures, self.model_path, names, self.export)

    def keep_choice(self, choice: ExportChoice) -> None:
        """It is part of the project, and so may need saving."""
        self.revision += choice != self.export and self.path is not None
        self.export = choice

    def mark_exported(self, choice: ExportChoice) -> None:
        self.keep_choice(replace(choice, copy_faceless=False))
        self._exported_revision = self.revision
        self.changed.emit()

    def mark_saved(self, path: Path) -> None:
        self.path, self._saved_revision = path, self.revision
        self.changed.emit()

    def touch(self) -> None:
        """Note a change that is not saved."""
        self.revision += 1
        self.changed.emit()

    def add(self, pictures: Iterable[Picture]) -> None:
        """Append those that are not open yet, and show the first of all that were given."""
        known = {picture.path: picture for picture in self.opened}
        given = [known.setdefault(picture.path, picture) for picture in pictures]
        if len(known) > len(self.opened):
            self.default = protecting(self.default)
            self.history.amend(lambda state: replace(state, default=protecting(state.default)))
        if back := self._removed.intersection(given):
            self.history.amend(lambda state: replace(state, removed=state.removed - back))
        self.opened, self._removed = list(known.values()), self._removed - set(given)
        self.revision += self.path is not None and not set(given) <= set(self.pictures)
        self._relist(given[0] if given else None)

    def remove(self, picture: Picture) -> None:
        self.history.record("remove picture", self._snapshot())
        index = self.pictures.index(picture)
        neighbours = self.pictures[index + 1 : index + 2] or self.pictures[:index][-1:]
        self._removed |= {picture}
        self.revision += 1
        self._relist(next(iter(neighbours), None))

    def renew(self, picture: Picture, note: str) -> None:
        """Start a picture afresh, since its file is no longer the one on which the faces were found."""
        saved = picture.to_saved(self.for_all)
        new = Picture(picture.path, picture.relative, saved=saved, note=note, renewed=True)
        self.opened[self.opened.index(picture)] = new
        self._removed = frozenset(new if each is picture else each for each in self._removed)
        self._relist(new if picture is self.current else None)

    def show(
        self, picture: Picture | None, face: Face | None = None, also: Sequence[tuple[Picture, Face]] = ()
    ) -> None:
        """Go to a picture and select `face`, or else the largest of those that the sliders can change."""
        if picture and face is None and (picture is not self.current or self.edit is None):
            faces = (edit.face for edit in picture.faces)
            face = max(faces, key=lambda one: (not one.problem, not one.doubtful, one.box[3]), default=None)
        elif picture and face is None:
            face = self.selected
        if self.current and picture is not self.current and not self.current.waiting:
            self.current.seen = True
        self.current, self.selected, self.also, self.region = picture, face, also, None
        self.history.end_gesture()
        self.changed.emit()

    def show_region(self, number: int) -> None:
        self.selected, self.also, self.region = None, (), number
        self.history.end_gesture()
        self.changed.emit()

    def set_page(self, page: str) -> None:
        """Edits reach what the page shows: people on theirs, and single faces elsewhere."""
        if page != self.page:
            self.page, self.scope = page, "person" if page == "people" else "face"
            self.show(self.current)

    def set_scope(self, scope: str) -> None:
        self.scope = scope
        self.history.end_gesture()
        self.changed.emit()

    def set_found(self, picture: Picture, found: tuple[Found, ...]) -> None:
        """Give a picture its faces. Finding them is not an edit."""
        picture.found = found
        picture.edits = picture.first_edits(self.default, self.for_all)
        picture.regions = picture.first_regions
        if picture is self.current:
            self.show(picture)
        else:
            self.changed.emit()

    def commit(
        self,
        label: str,
        edits: Iterable[Placed],
        *,
        for_all: Settings | None = None,
        names: Mapping[int, str] | None = None,
        regions: Mapping[Picture, tuple[Region, ...]] | None = None,
        corrected: "Corrected | None" = None,
        gesture: Hashable = None,
    ) -> None:
        """Replace the edits of these faces, or add them, as one step that can be undone.

        `for_all` is set for the faces that are still to be found. `names` may have the next free number.
        `corrected` is what the step has done to a registry, which is undone with it.
        """
        before, fresh = self._snapshot(), dict[Picture, dict[Face, Edit]]()
        for picture, edit in edits:
            fresh.setdefault(picture, {})[edit.face] = edit
        for picture, new in fresh.items():
            picture.edits = tuple(({old.face: old for old in picture.edits} | new).values())
        for picture, drawn in (regions or {}).items():
            picture.regions = drawn
        if names:
            self.names = tuple({**dict(enumerate(self.names)), **names}.values())
        if corrected:
            self._corrections += (corrected,)
        if for_all:
            self.default, self.for_all = changed(self.default, for_all), {**self.for_all, **for_all}
        if self._snapshot() == before:
            self.changed.emit()
        else:
            self.history.record(label, before, gesture)
            self.touch()

    def undo(self) -> None:
        if self.history.undo_label:
            self._restore(self.history.undo(self._snapshot()))

    def redo(self) -> None:
        if self.history.redo_label:
            self._restore(self.history.redo(self._snapshot()))

    def _snapshot(self) -> _Snapshot:
        edits = {picture: picture.edits for picture in self.opened if picture.found is not None}
        regions = {picture: picture.regions for picture in edits if picture.regions}
        return _Snapshot(
            self.default, self.for_all, self._removed, self.names, edits, regions, self._corrections
        )

    def _restore(self, state: _Snapshot) -> None:
        """Go back or forward, and show a picture that this affects."""
        affected = [picture for picture in self.opened if picture in self._removed - state.removed]
        self.default, self.for_all, self._removed = state.default, state.for_all, state.removed
        self.names, face = state.names, None
        for picture in self.opened:
            edits, regions = state.edits.get(picture), state.regions.get(picture, ())
            if edits is None:  # faces found since the step was taken start from the default of that time
                edits, regions = picture.first_edits(state.default, state.for_all), picture.first_regions
            if (edits, regions) != (picture.edits, picture.regions):
                if picture not in state.removed:
                    face = face if affected else next((e.face for e in edits if e not in picture.edits), None)
                    affected.append(picture)
                picture.edits, picture.regions = edits, regions
        self.revision += 1
        stay = self.current in affected and (len(affected) > 1 or self.page != "review")
        self._relist(*(() if stay or not affected else (affected[0], face)))
        # Last, so that a registry that refuses leaves the rest of the step done.
        made, self._corrections = self._corrections, state.corrections
        for each in made[len(state.corrections) :]:
            each.undo()
        for each in state.corrections[len(made) :]:
            each.redo()

    def _relist(self, show: Picture | None = None, face: Face | None = None) -> None:
        self.pictures = [picture for picture in self.opened if picture not in self._removed]
        self._lists, self._faces, self._people = [], [], None
        kept = self.current if self.current in self.pictures else next(iter(self.pictures), None)
        self.show(show or kept, face)
