"""The open pictures, the selection, and the edits with their history."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe
from guise.core.export.project import Project
from guise.core.media.files import Stamp
from guise.gui.state.events import Event
from guise.gui.state.history import History
from guise.gui.state.picture import Edit, Found, Picture
from guise.gui.state.settings import Settings, changed

SCOPES = ("face", "person", "picture", "all")


@dataclass(frozen=True)
class _Snapshot:
    default: Recipe
    for_all: Settings
    removed: frozenset[Picture]
    edits: Mapping[Picture, tuple[Edit, ...]]


class Session:
    """`changed` tells of any change; views read the rest from here.

    `default` is the recipe of faces that are found from now on, and `for_all` what has been set for all
    since the project was opened. `people` gives one person's faces one id. `revision` counts the user's
    changes. `opened` also holds the removed pictures, which undo can bring back. `stamp` is that of the
    project's file as it was last read or saved. `passed_over` says why other files of the opened folders are
    not among the pictures.
    """

    def __init__(self) -> None:
        self.changed = Event()
        self.scope = SCOPES[0]
        self.revision = 0
        self.pictures: list[Picture] = []
        self.model_path: Path | None = None
        self.reset()

    def reset(self, project: Project | None = None, path: Path | None = None) -> None:
        """Start again, empty or from a project."""
        self.default = project.recipe if project else Recipe()
        self.for_all: Settings = {}
        self.path = path
        self.stamp: Stamp | None = None
        self.model_path = project.model if project else self.model_path
        saved = project.pictures if project else ()
        self.opened = [Picture(each.path, each.name, saved=each) for each in saved]
        self._removed: frozenset[Picture] = frozenset()
        self.passed_over: dict[Path, str] = {}
        self.people: dict[Face, int] = {}
        self.history: History[_Snapshot] = History()
        self.current: Picture | None = None
        self.selected: Face | None = None
        self._saved_revision = self.revision
        self._relist()

    @property
    def edit(self) -> Edit | None:
        """That of the selected face."""
        return self.current.edit_of(self.selected) if self.current else None

    @property
    def faces(self) -> list[tuple[Picture, Edit]]:
        return [(picture, edit) for picture in self.pictures for edit in picture.faces]

    @property
    def modified(self) -> bool:
        return bool(self.pictures) and self.revision != self._saved_revision

    @property
    def work_at_risk(self) -> bool:
        """Whether closing would lose edits that are neither saved nor exported."""
        return self.modified and not all(picture.exported for picture in self.pictures if not picture.error)

    def to_project(self) -> Project:
        pictures = tuple(
            picture.to_saved(self.for_all) for picture in self.pictures if picture.pasted is None
        )
        return Project(self.default, pictures, self.model_path)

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
        if len(known) > len(self.opened) and self.default.recognisable_by_choice:  # newcomers start protected
            self.default = changed(self.default, {"identity": "replace", "identity_strength": 1.0})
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
        new = Picture(picture.path, picture.relative, note=note)
        self.opened[self.opened.index(picture)] = new
        self._removed = frozenset(new if each is picture else each for each in self._removed)
        self._relist(new if picture is self.current else None)

    def show(self, picture: Picture | None, face: Face | None = None) -> None:
        """Go to a picture and select `face`, or else the largest of those that the sliders can change."""
        if picture and face is None and (picture is not self.current or self.edit is None):
            faces = (edit.face for edit in picture.faces)
            face = max(faces, key=lambda one: (not one.problem, not one.doubtful, one.box[3]), default=None)
        elif picture and face is None:
            face = self.selected
        if self.current and picture is not self.current and not self.current.waiting:
            self.current.seen = True
        self.current, self.selected = picture, face
        self.history.end_gesture()
        self.changed.emit()

    def set_scope(self, scope: str) -> None:
        self.scope = scope
        self.history.end_gesture()
        self.changed.emit()

    def set_found(self, picture: Picture, found: tuple[Found, ...]) -> None:
        """Give a picture its faces. Finding them is not an edit."""
        picture.found = found
        picture.edits = picture.first_edits(self.default, self.for_all)
        if picture is self.current:
            self.show(picture)
        else:
            self.changed.emit()

    def commit(
        self,
        label: str,
        edits: Iterable[tuple[Picture, Edit]],
        *,
        for_all: Settings | None = None,
        gesture: Hashable = None,
    ) -> None:
        """Replace the edits of these faces, or add them, as one step that can be undone.

        `for_all` is set for the faces that are still to be found.
        """
        before, fresh = self._snapshot(), dict[Picture, dict[Face, Edit]]()
        for picture, edit in edits:
            fresh.setdefault(picture, {})[edit.face] = edit
        for picture, new in fresh.items():
            picture.edits = tuple(({old.face: old for old in picture.edits} | new).values())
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
        return _Snapshot(self.default, self.for_all, self._removed, edits)

    def _restore(self, state: _Snapshot) -> None:
        """Go back or forward, and show a picture that this affects."""
        affected = [picture for picture in self.opened if picture in self._removed - state.removed]
        self.default, self.for_all, self._removed = state.default, state.for_all, state.removed
        for picture in self.opened:
            # Faces found since the step was taken start again from the default of that time.
            if (edits := state.edits.get(picture)) is None:
                edits = picture.first_edits(state.default, state.for_all)
            if edits != picture.edits and picture not in state.removed:
                affected.append(picture)
            picture.edits = edits
        self.revision += 1
        self._relist(None if self.current in affected else next(iter(affected), None))

    def _relist(self, show: Picture | None = None) -> None:
        self.pictures = [picture for picture in self.opened if picture not in self._removed]
        kept = self.current if self.current in self.pictures else next(iter(self.pictures), None)
        self.show(show or kept)
