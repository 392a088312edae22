"""The page for a video file: the picture, a line on what is selected, and the timeline."""

import math
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtGui import QAction, QImage
from PySide6.QtWidgets import QMenu, QVBoxLayout, QWidget

from guise import Face
from guise.core.export.report import counted
from guise.core.video.edit import Tracklet
from guise.core.video.painting import FrameFace, Shown
from guise.core.video.rendering import Stretch, moments
from guise.gui.actions import Actions
from guise.gui.dialogs.progress import time_left
from guise.gui.images import to_qimage
from guise.gui.state.video import VOICE, VideoSession
from guise.gui.state.wording import Status
from guise.gui.video.bars import PROGRESS_STEPS, FileBar
from guise.gui.video.film_actions import FilmActions
from guise.gui.video.lanes import face_status, rows_of
from guise.gui.video.preview import Preview
from guise.gui.video.timeline import Timeline, clock
from guise.gui.widgets.canvas import Canvas
from guise.gui.widgets.face_bar import FaceBar
from guise.gui.widgets.overlay import Mark

_POLL = 200  # milliseconds between looks at the analysis
_TO_ESTIMATE = 2.0  # seconds of analysis before its pace is worth quoting
_DRAFT = Status("Draft", "people can be chosen once the video is analysed", "muted")
_DRAWING = Status("Draw over what is to be hidden", "it is then followed to both ends of the shot", "muted")
_DRAWING_IN_MARKS = replace(_DRAWING, detail="only in the marked part; X clears the marks", tone="warning")
_MASK = Status("Mask", "where it has strayed, move or resize it to set a keyframe", "good")
_VOICE = Status("Voices", "to disguise them in one part only, mark it with I and O", "muted")


class FilmView(QWidget):
    """It shows the session. `face_shown` gives the still frame, and its face that is of most interest."""

    face_shown = Signal(object, object)  # Shown, FrameFace or None

    def __init__(self, session: VideoSession, commands: Actions) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self.preview, self.own = Preview(session, self), FilmActions(commands)
        self.canvas, self.timeline, self.bar = Canvas(), Timeline(), FileBar(self.own)
        offers = [
            self.own.same,
            self.own.split,
            commands.confirm,
            commands.dismiss,
            commands.adult,
            commands.review,
        ]
        self.line = FaceBar(self.own.rename, offers)
        self.shown: Shown | None = None
        self.stretches: list[Stretch] = []
        self._faces: dict[Face, FrameFace] = {}
        self._told: object = None
        self._masks: list[int] = []
        self._pictures: dict[Tracklet, QImage | None] = {}
        self._problem, self._listed = "", session.state
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget in (self.canvas, self.line, self.bar, self.timeline):
            column.addWidget(widget, widget is self.canvas)
        self.setFocusProxy(self.canvas)
        self._timer = QTimer(self, interval=_POLL)
        self._timer.timeout.connect(self._show_progress)
        self._connect()

    def _connect(self) -> None:
        session, preview, canvas = self._session, self.preview, self.canvas
        preview.opened.connect(self._opened)
        preview.shown.connect(self._take)
        preview.settled.connect(self.show_lanes)
        preview.stopped.connect(session.changed.emit)
        preview.failed.connect(self._give_up)
        session.changed.connect(self._show)
        canvas.tool_changed.connect(self._show)
        canvas.face_clicked.connect(self._pick)
        canvas.region_clicked.connect(lambda index: session.select(("mask", self._masks[index])))
        self.line.brush.moved.connect(lambda size: setattr(canvas, "brush", size))
        self.timeline.sought.connect(self.seek)
        self.timeline.picked.connect(session.select)
        self.timeline.renamed.connect(self.own.rename.trigger)
        for widget in (canvas, self.timeline):
            widget.menu_wanted.connect(self._show_menu)
        self.bar.strict.clicked.connect(lambda strict: session.commit("strict mode", strict=strict))
        self.bar.sound.activated.connect(self._choose_sound)

    def clear(self, words: str = "") -> None:
        self.shown, self.stretches, self._faces, self._pictures, self._problem = None, [], {}, {}, words
        self._told = None
        self.canvas.set_tool("")
        self.canvas.show_picture(None)
        self.timeline.show_rows(())
        self._timer.stop()
        self._show()

    def _give_up(self, problem: str) -> None:
        self.preview.close()
        self._session.drop_analysis()
        self.clear(problem)

    def _opened(self) -> None:
        reader, video = self.preview.reader, self._session.video
        assert reader is not None
        if video:
            self.timeline.reset(video.times - video.times[0], video.cuts[1:])
            self._timer.stop()
        else:
            rate = float(reader.format.rate)
            self.timeline.reset(np.arange(max(math.floor(reader.seconds * rate), 1)) / rate, ())
            self.canvas.show_picture(reader.format.size)
            self._problem = ""
            self._timer.start()
            self._show_progress()
        self.show_lanes()
        self._session.changed.emit()

    def _show_progress(self) -> None:
        fraction, began = self.preview.progress
        spent = time.monotonic() - began
        left = spent * (1 - fraction) / fraction if fraction and spent > _TO_ESTIMATE else None
        self.bar.progress.setValue(round(fraction * PROGRESS_STEPS))
        self.bar.left.setText(f"Analysing: {fraction:.0%}{time_left(left)}")

    def seek(self, frame: int) -> None:
        self.preview.pause()
        self._session.frame = min(max(frame, 0), self.timeline.length - 1)
        self.preview.show()
        self._session.changed.emit()

    def _choose_sound(self) -> None:
        export, sound = self._session.state.export, self.bar.sound.currentData()
        if sound != export.sound:
            spans = () if sound == "keep" else export.voice_spans
            self._session.commit("sound", export=replace(export, sound=sound, voice_spans=spans))

    def _pick(self, face: Face) -> None:
        if (picked := self._faces.get(face)) and picked.person is not None:
            self._session.select(("person", picked.person), picked.track)

    def _take(self, shown: Shown, number: int) -> None:
        self.shown = shown
        self._faces = {
            replace(each.analysis.face, box=shown.outcome_of(each).box): each for each in shown.faces
        }
        if self.preview.playing:
            self._session.frame = number
        if shown.original:
            self.canvas.show_images(to_qimage(shown.original.pixels), to_qimage(shown.frame.pixels))
        else:
            self.canvas.show_images(blank := to_qimage(shown.frame.pixels), blank)
        self._show()

    def _selected(self) -> FrameFace | None:
        tracklet = self._session.tracklet
        faces = (each for each in self._faces.values() if tracklet and each.track == tracklet.track)
        return next(faces, None)

    def selected_box(self) -> tuple[float, float, float, float] | None:
        mask, face = self._session.mask, self._selected()
        region = mask.at(self._session.frame) if mask else None
        return region.box if region else self.shown.outcome_of(face).box if self.shown and face else None

    def show_lanes(self) -> None:
        session, renderer, reader = self._session, self.preview.renderer, self.preview.reader
        self._listed = session.state
        self.stretches = list(renderer.stretches(session.edit)) if renderer and session.video else []
        sound = bool(reader and reader.has_sound)
        self.timeline.show_rows(rows_of(session, self.stretches, self._pictures, sound=sound))
        self._show()

    def _show(self) -> None:
        session, preview = self._session, self.preview
        if session.state is not self._listed and not session.history.in_gesture:
            self.show_lanes()
            return
        selected, marks = self._selected(), []
        told = self._faces, session.person, selected
        if self.shown and not preview.playing and told != self._told:
            self._told = told
            self.face_shown.emit(self.shown, selected)
        for face, each in self._faces.items():
            status = self._status_of(each)
            name = f"{session.name_of(each.person)}: " if each.person is not None else ""
            marks.append(Mark(face, name + status.word, status.tone, each is selected))
        self.canvas.show_marks(marks, self._problem)
        regions = {n: here for n, mask in enumerate(session.edit.masks) if (here := mask.at(session.frame))}
        self._masks = list(regions)
        chosen = next((index for index, n in enumerate(regions) if session.lane == ("mask", n)), None)
        self.canvas.show_regions(list(regions.values()), chosen)
        self.timeline.show_place(session.frame, session.lane, session.marks)
        self.line.show_status(*self._about(selected), brush=self.canvas.tool == "brush")
        reader = preview.reader
        self.bar.time.setText(
            f"{clock(self.timeline.seconds_at(session.frame))} / {clock(reader.seconds if reader else 0)}"
        )
        self.bar.show_state(
            session.state,
            playing=preview.playing,
            analysing=self._timer.isActive(),
            has_sound=bool(reader and reader.has_sound),
        )

    def _status_of(self, face: FrameFace) -> Status:
        return face_status(face.outcome, checking=face.person in self.preview.unsettled)

    def _about(self, face: FrameFace | None) -> tuple[Status, list[QAction]]:
        session, commands, own = self._session, self._commands, self.own
        if self.shown and self.shown.failure:
            return Status("The picture is hidden", self.shown.failure, "danger"), []
        if session.video is None:
            return _DRAFT if self.preview.reader else Status("", "", "muted"), []
        if self.canvas.tool:
            return _DRAWING_IN_MARKS if session.marks_here else _DRAWING, []
        if session.mask or session.lane == VOICE:
            return _MASK if session.mask else _VOICE, []
        if session.person is None:
            return self._overview()
        name, tracklet = session.name_of(session.person), session.tracklet
        if face is None or tracklet is None:
            return Status(name, "not in this frame", "muted"), [own.rename]
        status, offered = self._status_of(face), [own.rename]
        if tracklet.dismissed and session.video.logs[tracklet.track].worn:
            status = replace(status, detail="taken for a part of someone's clothes, so left as it is")
        if tracklet.dismissed or tracklet.doubtful:
            offered = [commands.confirm] + [commands.dismiss] * (not tracklet.dismissed)
        elif session.may_be_no_face(tracklet) and not face.maybe_spared:
            offered.append(commands.dismiss)
        elif not tracklet.sure:
            name, offered = f"Perhaps {name}", [own.same, own.split]
        elif face.outcome.child and face.action == "covered":
            offered.append(commands.adult)
        return Status(f"{name}. {status.word}", status.detail, status.tone), offered

    def _overview(self) -> tuple[Status, list[QAction]]:
        lanes = [lane for lane in self._session.edit.lanes.values() if not all(t.dismissed for t in lane)]
        if not lanes:
            return Status("No face was found", "if one was missed, draw a box around it", "warning"), []
        doubtful = sum(all(each.doubtful or each.dismissed for each in lane) for lane in lanes)
        people = "1 person" if (count := len(lanes) - doubtful) == 1 else f"{count} people"
        people += f", and {doubtful} doubtful" * bool(doubtful)
        if moments := len(self.moments()):
            detail = f"{counted(moments, 'moment')} to look at. Click a face or a lane to choose someone"
            return Status(people, detail, "warning"), [self._commands.review]
        return Status(people, "click a face or a lane to choose someone", "muted"), []

    def moments(self) -> list[Stretch]:
        return moments(self.stretches)

    def _show_menu(self, point: QPoint) -> None:
        commands, own, menu = self._commands, self.own, QMenu(self)
        for group in (
            [commands.spare, commands.cover, commands.another, own.part.menuAction()],
            [own.rename, own.merge.menuAction(), own.split, own.same],
            [commands.confirm, commands.dismiss],
        ):
            menu.addSeparator()
            menu.addActions([action for action in group if action.isEnabled()])
        menu.exec(point)
        menu.deleteLater()
