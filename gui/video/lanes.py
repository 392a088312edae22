"""The timeline's rows, and the words for a video's faces."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QImage

from guise import Outcome, Verdict
from guise.core.tracking.motion import grow
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.edit import Tracklet
from guise.core.video.rendering import Stretch
from guise.gui.images import to_qimage
from guise.gui.state.video import VOICE, VideoSession
from guise.gui.state.wording import CHECKING, Status, status_of
from guise.gui.video.timeline import Bar, Row

_SOUNDS = {
    "keep": ("danger", "Voices are unchanged, and can identify someone."),
    "disguise": ("good", "Voices are disguised."),
    "mute": ("muted", "The sound is left out."),
}


def face_status(outcome: Outcome, *, checking: bool = False) -> Status:
    status = status_of(outcome)
    if outcome.maybe_spared:
        return Status("In doubt", f"{outcome.action}, since this may be someone else", status.tone)
    return (
        CHECKING
        if outcome.action == "altered" and (checking or outcome.verdict == Verdict.UNCHECKED)
        else status
    )


def portrait(video: VideoAnalysis, lane: Sequence[Tracklet]) -> QImage | None:
    """A person's own face, as a square."""
    for each in sorted(lane, key=lambda each: not each.sure):
        for frame in (n for n in video.logs[each.track].portraits if each.first <= n <= each.last):
            pixels, face = video.portrait(each.track, frame)
            x, y, width, height = grow(face.box, 0.1)
            return to_qimage(pixels).copy(*map(round, (x + (width - height) / 2, y, height, height)))
    return None


def rows_of(
    session: VideoSession,
    stretches: Sequence[Stretch],
    pictures: dict[Tracklet, QImage | None],
    *,
    sound: bool,
) -> list[Row]:
    """Doubtful and dismissed people come last. `pictures` keeps the portraits."""
    video, edit, export = session.video, session.edit, session.state.export
    if video is None:
        return []
    bars: dict[int, list[Bar]] = {}
    for each in stretches:
        status = face_status(each.outcome)
        bar = Bar(each.first, each.last, status.tone, f"{status}.", each.outcome.action == "covered")
        bars.setdefault(each.tracklet.person, []).append(bar)
    people, others = list[Row](), list[Row]()
    for person, lane in edit.lanes.items():
        if lane[0] not in pictures:
            pictures[lane[0]] = portrait(video, lane)
        row = Row(("person", person), session.name_of(person), bars.get(person, ()), (), pictures[lane[0]])
        (others if all(each.doubtful or each.dismissed for each in lane) else people).append(row)
    masks = [
        Row(
            ("mask", n),
            f"Mask {n + 1}",
            [Bar(mask.first, mask.last, "good", "Covered whole.", True)],
            mask.keys,
        )
        for n, mask in enumerate(edit.masks)
    ]
    spans = export.voice_spans if export.sound == "disguise" else ()
    voice = [Bar(0, len(video) - 1, *_SOUNDS[export.sound])]
    if spans:
        edges = np.searchsorted(video.times - video.times[0], np.array(spans) - 1e-6).tolist()
        voice = [Bar(0, len(video) - 1, "chosen", _SOUNDS["keep"][1])]
        voice += [Bar(first, end - 1, *_SOUNDS["disguise"]) for first, end in edges]
    return [*people, *masks, *[Row(VOICE, "Voices", voice)] * sound, *others]
