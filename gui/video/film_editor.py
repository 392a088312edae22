"""What the commands do to a video file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit

from guise import Box, Cancelled, Region
from guise.core.media.video.reader import VideoReader
from guise.core.video.edit import Mask
from guise.core.video.masks import with_keyframe
from guise.gui.actions import Actions
from guise.gui.dialogs.base import Dialog
from guise.gui.dialogs.progress import ProgressDialog
from guise.gui.flows.context import Context
from guise.gui.labels import plain_menu_text
from guise.gui.state.regions import Grip, dragged
from guise.gui.state.video import VOICE, VideoSession
from guise.gui.state.viewport import Point
from guise.gui.video.film_view import FilmView

_ZOOM_STEP = 1.4
_TWICE = "{} is in view at the same time, so this face stays in doubt. To spare a mirror image, split it off."


class FilmEditor:
    """`steps` take the place of the window's own, while the video has the window."""

    def __init__(self, context: Context, session: VideoSession, view: FilmView, commands: Actions) -> None:
        self._context, self._session, self._view, self._commands = context, session, view, commands
        own, canvas = view.own, view.canvas
        self.steps: dict[QAction, Callable[[], object]] = {
            commands.confirm: self._confirm,
            commands.dismiss: self._delete,
            commands.review: self._next_moment,
            commands.next_face: partial(self._step_lane, 1),
            commands.previous_face: partial(self._step_lane, -1),
            commands.zoom_in: partial(canvas.zoom_by, _ZOOM_STEP),
            commands.zoom_out: partial(canvas.zoom_by, 1 / _ZOOM_STEP),
            commands.fit: canvas.fit,
            commands.zoom_face: lambda: canvas.frame(box) if (box := view.selected_box()) else None,
            **{action: partial(self._take_tool, tool) for tool, action in commands.tools.items()},
        }
        steps: dict[QAction, Callable[[], object]] = {
            own.play: self._play_or_pause,
            **{action: partial(self._step, way) for way, action in own.steps.items()},
            **{action: partial(self._leap, way) for way, action in own.leaps.items()},
            own.mark_in: partial(self._mark, 0),
            own.mark_out: partial(self._mark, 1),
            own.unmark: partial(self._mark, None),
            **{
                action: lambda name=name: session.treat(name, session.marks)
                for name, action in own.treat.items()
            },
            own.disguise: self._disguise,
            own.confine: self._confine,
            own.rename: self._rename,
            own.split: self._split,
            own.same: self._confirm,
        }
        for action, step in steps.items():
            action.triggered.connect(lambda _=False, step=step: context.guarded(step))
        own.merge.aboutToShow.connect(self._fill_merge)
        canvas.box_drawn.connect(lambda box: context.guarded(self._draw, Region(box)))
        canvas.region_drawn.connect(partial(context.guarded, self._draw))
        canvas.region_dragged.connect(lambda grip, by, _: context.guarded(self._drag, grip, by))
        canvas.tool_changed.connect(self._show_tool)

    def enable(self) -> None:
        session, commands, own = self._session, self._commands, self._view.own
        ready, marks, mask, tracklet = (
            session.video is not None,
            session.marks,
            session.mask,
            session.tracklet,
        )
        person, reader = session.person is not None, self._view.preview.reader
        rules = {
            (*own.steps.values(), *own.leaps.values(), commands.save, commands.save_as): reader is not None,
            (commands.zoom_in, commands.zoom_out, commands.fit): reader is not None,
            (own.play, own.mark_in, own.mark_out, *commands.tools.values(), commands.review): ready,
            (commands.export, commands.spare_photo, commands.next_face, commands.previous_face): ready,
            (own.unmark, own.part.menuAction()): bool(marks),
            tuple(own.treat.values()): bool(marks and person),
            (own.disguise,): bool(marks and reader and reader.has_sound),
            (own.confine,): bool(marks and mask and mask.first <= marks[1] and marks[0] <= mask.last),
            (own.rename,): person,
            (own.merge.menuAction(),): person and len(session.edit.lanes) > 1,
            (own.split,): bool(tracklet),
            (own.same,): bool(tracklet and not tracklet.sure),
            (commands.confirm,): bool(
                tracklet and (tracklet.dismissed or tracklet.doubtful or not tracklet.sure)
            ),
            (commands.dismiss,): bool(tracklet or mask or (session.lane == VOICE and self._voice_span())),
            (commands.zoom_face,): bool(tracklet or mask),
            (commands.outlines,): False,  # its key marks the out point
        }
        for group, enabled in rules.items():
            for action in group:
                action.setEnabled(enabled)
        commands.dismiss.setText("&Not a face" if person else "&Delete mask" if mask else "&Delete span")

    def _take_tool(self, tool: str) -> None:
        self._view.preview.pause()
        self._view.canvas.set_tool("" if self._view.canvas.tool == tool else tool)

    def _show_tool(self) -> None:
        for tool, action in self._commands.tools.items():
            action.setChecked(tool == self._view.canvas.tool)

    def _play_or_pause(self) -> None:
        if self._view.preview.playing:
            self._view.seek(self._session.frame)
        else:
            self._view.preview.play()
            self._session.changed.emit()

    def _step(self, frames: int) -> None:
        self._view.seek(self._session.frame + frames)

    def _leap(self, seconds: int) -> None:
        if reader := self._view.preview.reader:
            self._step(seconds * max(round(reader.format.rate), 1))

    def _mark(self, end: int | None) -> None:
        """An end that would come on the wrong side of the other sends that to the video's own."""
        session, last = self._session, self._view.timeline.length - 1
        start, stop = session.marks or (0, last)
        if end == 0:
            session.marks = session.frame, stop if stop >= session.frame else last
        else:
            session.marks = None if end is None else (start if start <= session.frame else 0, session.frame)
        session.changed.emit()

    def _step_lane(self, way: int) -> None:
        lanes, lane = [row.lane for row in self._view.timeline.rows], self._session.lane
        if lanes:
            self._session.select(lanes[(lanes.index(lane) + way) % len(lanes) if lane in lanes else 0])

    def _next_moment(self) -> None:
        session, moments = self._session, self._view.moments()
        if not moments:
            self._context.say(
                "Nothing needs a look. Watch the video all the same: a missed face has no lane."
            )
            return
        here = session.frame, -1 if session.person is None else session.person
        moment = next((each for each in moments if (each.first, each.tracklet.person) > here), moments[0])
        self._view.seek(moment.first)
        session.select(("person", moment.tracklet.person), moment.tracklet.track)

    def _confirm(self) -> None:
        session = self._session
        if (tracklet := session.tracklet) is None:
            return
        if tracklet.dismissed or tracklet.doubtful:
            track = [each for each in session.edit.lanes[tracklet.person] if each.track == tracklet.track]
            session.commit(
                "confirm", edit=session.edit.with_tracklets(track, dismissed=False, doubtful=False)
            )
        else:
            session.commit("confirm", edit=session.edit.with_tracklets([tracklet], sure=True))
            if session.tracklet == tracklet:
                self._context.say(_TWICE.format(session.name_of(tracklet.person)))

    def _delete(self) -> None:
        session, export = self._session, self._session.state.export
        if tracklet := session.tracklet:
            track = [each for each in session.edit.lanes[tracklet.person] if each.track == tracklet.track]
            chosen = track if session.may_be_no_face(tracklet) else [tracklet]  # else the rest is a face
            session.commit("dismiss", edit=session.edit.with_tracklets(chosen, dismissed=True))
        elif session.mask:
            session.put_mask("delete mask", None)
        elif session.lane == VOICE and (span := self._voice_span()):
            spans = tuple(each for each in export.voice_spans if each != span)
            session.commit("delete span", export=replace(export, voice_spans=spans))

    def _voice_span(self) -> tuple[float, float] | None:
        now = self._view.timeline.seconds_at(self._session.frame)
        return next(
            (span for span in self._session.state.export.voice_spans if span[0] <= now < span[1]), None
        )

    def _disguise(self) -> None:
        session, export = self._session, self._session.state.export
        if export.sound == "mute" or (export.sound == "disguise" and not export.voice_spans):
            self._context.say("No voice can be heard as it is. To disguise only a part, choose Keep voices.")
        elif session.marks:
            spans = (*export.voice_spans, self._view.timeline.span_of(*session.marks))
            session.commit("disguise voices", export=replace(export, sound="disguise", voice_spans=spans))

    def _rename(self) -> None:
        session = self._session
        if (person := session.person) is not None:
            dialog, name = Dialog(self._context.window, "Name"), QLineEdit(session.name_of(person))
            name.setAccessibleName("Name")
            name.selectAll()
            dialog.column.addWidget(name)
            dialog.finish("Name")
            if dialog.run():
                session.commit("name", edit=session.edit.with_person(person, name=name.text().strip()))

    def _fill_merge(self) -> None:
        session, menu = self._session, self._view.own.merge
        menu.clear()
        for other in (each for each in session.edit.lanes if each != session.person):
            menu.addAction(plain_menu_text(session.name_of(other)), partial(self._merge, other))

    def _merge(self, into: int) -> None:
        session = self._session
        if (person := session.person) is not None:
            session.lane, merged = ("person", into), session.edit.merged(person, into)
            session.commit("merge", edit=merged)
            if session.edit != merged:
                self._context.say(_TWICE.format(session.name_of(into)))

    def _split(self) -> None:
        """A track in doubt goes whole."""
        session = self._session
        if tracklet := session.tracklet:
            edit = session.edit.split(tracklet, session.frame if tracklet.sure else tracklet.first)
            session.lane = "person", max(edit.lanes)
            session.commit("split", edit=edit)

    def _draw(self, region: Region) -> None:
        session = self._session
        style = session.edit.masks[-1].region.cover if session.edit.masks else session.edit.recipe.cover
        session.put_mask("hide region", self._followed(replace(region, cover=style), region.box), new=True)

    def _drag(self, grip: Grip, by: Point) -> None:
        session = self._session
        if (mask := session.mask) and (region := mask.at(session.frame)):
            box = dragged(region.box, grip, by, self._view.canvas.viewport.picture)
            session.put_mask("keyframe", self._followed(mask, box))

    def _confine(self) -> None:
        if (mask := self._session.mask) and self._session.marks:
            self._session.put_mask("shorten mask", mask.within(*self._session.marks))

    def _followed(self, mask: Mask | Region, box: Box) -> Mask:
        session, dialog = self._session, ProgressDialog(self._context.window, "Following the mask")
        source, video, frame, within = session.source, session.video, session.frame, session.marks_here
        assert source is not None and video is not None
        self._view.preview.pause()

        def step(fraction: float = 0.0) -> None:
            if dialog.cancel.is_set():
                raise Cancelled
            dialog.state = "Following the mask…", fraction

        def work() -> Mask:
            with VideoReader(source, go_on=step) as reader:
                return with_keyframe(mask, frame, box, video, reader, within, step)

        return dialog.work(work)
