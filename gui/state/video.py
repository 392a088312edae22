"""A video or a camera that is open: its edit, what is selected, and the history. Each change is one step."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guise import Recipe
from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.changes import Change
from guise.core.export.project import ExportChoice, Project, SavedVideo
from guise.core.media.video.export import VideoExport
from guise.core.video.edit import Edit, Mask, Tracklet
from guise.core.video.edit_file import SavedEdit
from guise.gui.state.events import Event
from guise.gui.state.history import History

if TYPE_CHECKING:
    from guise.core.domain.arrays import Array
    from guise.core.recognition.matcher import Matcher
    from guise.core.schemes.plan import Options
    from guise.core.video.analysis import VideoAnalysis

Lane = tuple[str, int]
"""A `person` by their number, a `mask` by its place, or the `voice`."""
VOICE: Lane = ("voice", 0)


@dataclass(frozen=True)
class VideoState:
    """All that undo brings back. `references` are the templates of those whom a camera is to spare."""

    edit: Edit
    export: VideoExport
    strict: bool = False
    references: tuple[Array, ...] = field(default=(), repr=False)


class VideoSession:
    """A camera has no `source`. A file has no lanes, and no `video`, until it is analysed.

    `frame` is the one on show, `track` the face that was clicked, and `marks` the first and last frame of the
    marked part. `options` are fields of `core.schemes.plan.Options`. `path` is the project's.
    """

    def __init__(self) -> None:
        self.changed, self.revision = Event(), 0
        self.history: History[VideoState] = History()
        self.model_path: Path | None = None
        self.reset(None, Recipe())

    def reset(self, source: Path | None, recipe: Recipe, project: Project | None = None) -> None:
        saved = project.video if project else None
        export, strict = (saved.export, saved.strict) if saved else (VideoExport(), False)
        self.choice = project.export if project else ExportChoice()
        self._saved = saved.edit if saved else SavedEdit()
        people = {each.number: each.person for each in self._saved.people}  # for changes during the analysis
        self.source, self.state = source, VideoState(Edit(recipe, people=people), export, strict)
        self.video: VideoAnalysis | None = None
        self.path: Path | None = None
        self.version: object = None
        self.options: dict[str, Any] = {}
        self.attempts: Callable[[], Mapping[int, Attempt]] = dict
        self.frame, self.scope = 0, "all"
        self.lane: Lane | None = None
        self.track: int | None = None
        self.marks: tuple[int, int] | None = None
        self.history.clear()
        self.modified = self.work_at_risk = False
        self.revision += 1

    @property
    def edit(self) -> Edit:
        return self.state.edit

    @property
    def schemes(self) -> Options:
        from guise.core.schemes.plan import Options

        return Options(**self.options, references=self.state.references)

    def analysed(self, video: VideoAnalysis, matcher: Matcher) -> None:
        """Take the people, or give a project's theirs again. Raises InputError if it is another video's."""
        from guise.core.video.restoring import edit_for

        self.state = replace(self.state, edit=edit_for(video, self.edit.recipe, matcher, self.saved_edit()))
        self.video = video
        self.history.clear()
        self.changed.emit()

    def drop_analysis(self) -> None:
        """Keep the edit, for another analysis."""
        self._saved, self.video, self.lane, self.scope = self.saved_edit(), None, None, "all"
        self.state = replace(self.state, edit=Edit(self.edit.recipe, people=self.edit.people))
        self.history.clear()

    def forget_people(self) -> None:
        """For a camera that stops: the next will number them afresh."""
        self.state = replace(self.state, edit=Edit(self.edit.recipe), references=())
        self.history.clear()
        self.select(None)

    def saved_edit(self) -> SavedEdit:
        from guise.core.video.restoring import saved_from

        if self.video:
            return saved_from(self.edit, self.video)
        people = (replace(each, person=self.edit.person(each.number)) for each in self._saved.people)
        return replace(self._saved, people=tuple(people))

    def to_project(self) -> Project:
        assert self.source is not None
        video = SavedVideo(
            self.source,
            self.saved_edit(),
            self.state.export,
            self.state.strict,
            self.options.get("diversity"),
        )
        return Project(self.edit.recipe, model=self.model_path, export=self.choice, video=video)

    def mark_saved(self, path: Path) -> None:
        self.path, self.modified, self.work_at_risk = path, False, False
        self.revision += 1
        self.changed.emit()

    def commit(self, label: str, gesture: Hashable = None, **changes: Any) -> None:
        state = replace(self.state, **changes)
        if self.video and state.edit.tracklets != self.edit.tracklets:
            from guise.core.video.doubles import without_doubles

            state = replace(state, edit=without_doubles(state.edit, self.video, set(self.edit.tracklets)))
        if state != self.state:
            self.history.record(label, self.state, gesture)
            self._put(state)
        else:
            self.changed.emit()

    def _put(self, state: VideoState) -> None:
        self.state, self.revision = state, self.revision + 1
        self.modified = self.work_at_risk = self.source is not None
        kind, number = self.lane or VOICE
        if (
            number >= len(self.edit.masks)
            if kind == "mask"
            else kind == "person" and not self._exists(number)
        ):
            self.lane, self.scope = None, "all"
        self.changed.emit()

    def _exists(self, person: int) -> bool:
        return self.source is None or person in self.edit.lanes

    def undo(self) -> None:
        self._put(self.history.undo(self.state))

    def redo(self) -> None:
        self._put(self.history.redo(self.state))

    def select(self, lane: Lane | None, track: int | None = None) -> None:
        self.lane, self.track = lane, track
        self.set_scope("person")

    def set_scope(self, scope: str) -> None:
        self.scope = "person" if scope != "all" and self.person is not None else "all"
        self.history.end_gesture()
        self.changed.emit()

    @property
    def person(self) -> int | None:
        return self.lane[1] if self.lane and self.lane[0] == "person" else None

    @property
    def mask(self) -> Mask | None:
        return self.edit.masks[self.lane[1]] if self.lane and self.lane[0] == "mask" else None

    @property
    def tracklet(self) -> Tracklet | None:
        """The selected person's in this frame."""
        here = [
            each
            for each in self.edit.lanes.get(self.person or -1, ())
            if each.first <= self.frame <= each.last
        ]
        return min(here, key=lambda each: each.track != self.track, default=None)

    @property
    def marks_here(self) -> tuple[int, int] | None:
        """The marks, if this frame is between them. A mask that is drawn here keeps to them."""
        return self.marks if self.marks and self.marks[0] <= self.frame <= self.marks[1] else None

    def may_be_no_face(self, tracklet: Tracklet) -> bool:
        """Whether its track is doubtful, or never shows a clear face: a fist can score as high as one."""
        return tracklet.doubtful or not (self.video and self.video.logs[tracklet.track].views)

    def name_of(self, person: int) -> str:
        return self.edit.person(person).name or f"Person {person}"

    @property
    def in_scope(self) -> int | None:
        """The one person whom the sliders change, or None for everyone."""
        return self.person if self.scope == "person" else None

    @property
    def recipe(self) -> Recipe:
        """The one that the sidebar shows."""
        return self.edit.recipe if self.in_scope is None else self.edit.recipe_of(self.in_scope)

    @property
    def others_in_scope(self) -> list[Recipe]:
        """The recipes that a change would reach beside `recipe`."""
        people = self.edit.people if self.in_scope is None else ()
        return [recipe for recipe in map(self.edit.recipe_of, people) if recipe.action != "spare"]

    def change(self, label: str, change: Change, *, dragging: bool = False, everyone: bool = False) -> None:
        """Change the recipes in scope. A change for everyone leaves the spared spared."""
        edit, attempts = self.edit, self.attempts()
        person = None if everyone else self.in_scope
        if person is None:
            edit = replace(edit, recipe=change(edit.recipe))
            if change(replace(edit.recipe, action="alter")).action == "cover":  # in spans too
                for number, each in edit.people.items():
                    spans = (replace(s, action="cover") if s.action == "alter" else s for s in each.spans)
                    edit = edit.with_person(number, spans=tuple(spans))
        for number in {*edit.people, *attempts} if person is None else [person]:
            old, before = self.edit.recipe_of(number), edit.person(number)
            if person is not None or before.recipe:
                edit = edit.rewritten(number, change)
            if person is None and before.recipe and old.action == "spare":
                spared = replace(edit.recipe_of(number), action="spare")
                edit = edit.with_person(number, recipe=spared, covered_before=before.covered_before)
            new, start = edit.recipe_of(number), attempts.get(number, before.start)
            if new != old:
                same_face = (new.seed, new.identity) == (old.seed, old.identity) and not start.failed
                edit = edit.with_person(
                    number, start=Attempt(start.draw, start.boost) if same_face else FIRST
                )
            elif person is not None:
                edit = self.edit  # they go on following everyone's recipe
        self.commit(label, label if dragging else None, edit=edit)

    def reset_recipes(self) -> None:
        references = () if self.in_scope is None else self.state.references
        self.commit("reset", edit=self.edit.reset(self.in_scope), references=references)

    def treat(self, action: str, frames: tuple[int, int] | None = None) -> None:
        """Alter, cover or spare the selected person.

        A face that is only perhaps theirs is spared as someone new, or the wrong person might be shown.
        """
        if (person := self.person) is None:
            return
        edit, tracklet = self.edit, self.tracklet
        if action == "spare" and tracklet and not tracklet.sure:
            edit = edit.split(tracklet, tracklet.first)
            self.lane = "person", (person := max(edit.lanes))
        self.commit(action, edit=edit.treated(person, action, frames))

    def toggle(self, action: str) -> None:
        if (person := self.person) is None:
            return
        if (asked := self.edit.recipe_of(person).action) == action == "spare":
            self.commit("stop sparing", edit=self.edit.unspared(person))
        else:
            self.treat("alter" if asked == action else action)

    def spare_like(self, reference: Array, matcher: Matcher) -> Sequence[int]:
        """Spare whom a reference shows. Returns those found in a file."""
        from guise.core.video.linking import apart_from_lookalikes, referenced

        edit, references = self.edit, () if self.source else (*self.state.references, reference)
        found = []
        if self.video:
            edit = apart_from_lookalikes(edit, self.video.logs, reference, matcher)
            found = sorted(referenced(edit.lanes, self.video.logs, [reference], matcher))
        for person in found:
            edit = edit.treated(person, "spare")
        self.commit("spare", edit=edit, references=references)
        return found

    def put_mask(self, label: str, mask: Mask | None, *, new: bool = False) -> None:
        """A `new` one, or in the place of the selected one."""
        masks = list(self.edit.masks)
        place = len(masks) if new or self.lane is None else self.lane[1]
        masks[place : place + 1] = [mask] if mask else []
        self.lane, self.scope = ("mask", place) if mask else None, "all"
        self.commit(label, edit=replace(self.edit, masks=tuple(masks)))

    def restyle_mask(self, cover: str | None) -> None:
        if cover and (mask := self.mask):
            self.put_mask("cover", replace(mask, region=replace(mask.region, cover=cover)))
