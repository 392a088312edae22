"""What was done to a video: the people in it, and the spans in which some face was covered."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from guise.core.media.video import Frame
from guise.core.video.casting import Part


@dataclass
class Span:
    """Frames in a row with a covered face. Times are seconds from the first frame; frames count from 0."""

    start: float
    end: float
    first_frame: int
    last_frame: int
    reasons: list[str]


@dataclass
class Spans:
    """Collects spans from frames given in order."""

    found: list[Span] = field(default_factory=list)
    frames: int = 0
    seconds: float = 0.0
    _zero: float | None = None

    def add(self, frame: Frame, problems: Iterable[str | None]) -> None:
        """`problems` has, for each face in the frame, why it is covered or else None."""
        self._zero = float(frame.time) if self._zero is None else self._zero
        start = round(float(frame.time) - self._zero, 3)
        self.seconds = round(float(frame.time + frame.duration) - self._zero, 3)
        if reasons := set(filter(None, problems)):
            if not self.found or self.found[-1].last_frame < self.frames - 1:
                self.found.append(Span(start, start, self.frames, self.frames, []))
            span = self.found[-1]
            span.end, span.last_frame, span.reasons = (
                self.seconds,
                self.frames,
                sorted({*span.reasons, *reasons}),
            )
        self.frames += 1


@dataclass
class VideoReport:
    """`notes` are sentences for the user."""

    written: bool = False
    sound: bool = False
    notes: list[str] = field(default_factory=list)
    spans: Spans = field(default_factory=Spans)
    _faces: dict[tuple[str, int], dict[str, Any]] = field(default_factory=dict)

    def add(self, frame: Frame, parts: Sequence[Part]) -> None:
        number = self.spans.frames
        self.spans.add(frame, (part.reason for part in parts))
        # A track that went astray is also covered in a second place, which comes later in the list.
        for part in reversed({part.track: part for part in reversed(parts)}.values()):
            entry = self._entry(part, number)
            entry["last_frame"] = number
            entry["frames"][part.action] += 1
            # The least protected thing that happened to the face names it.
            entry["action"] = next(action for action, count in entry["frames"].items() if count)
            entry["reason"] = part.reason if entry["action"] == "covered" else None
            if part.verdict and (similarity := part.verdict.similarity) is not None:
                worst = similarity if entry["similarity"] is None else max(similarity, entry["similarity"])
                entry["similarity"] = round(worst, 4)
                entry["matched"] = bool(entry["matched"] or part.verdict.matched)

    def _entry(self, part: Part, frame: int) -> dict[str, Any]:
        new = {
            "box": [round(float(edge), 1) for edge in part.analysis.face.box],
            "action": None,
            "similarity": None,
            "matched": None,
            "first_frame": frame,
            "frames": {"spared": 0, "altered": 0, "covered": 0},
        }
        if part.person is None:
            return self._faces.setdefault(("track", part.track), new)
        entry = self._faces.setdefault(("person", part.person), new)
        if unnamed := self._faces.pop(("track", part.track), None):
            entry["frames"]["covered"] += unnamed["frames"]["covered"]
            if unnamed["first_frame"] < entry["first_frame"]:
                entry.update(first_frame=unnamed["first_frame"], box=unnamed["box"])
        return entry

    @property
    def faces(self) -> list[dict[str, Any]]:
        """One entry for each person, and for each face that was only ever covered, in order of appearance."""
        return sorted(self._faces.values(), key=lambda entry: entry["first_frame"])

    @property
    def details(self) -> dict[str, Any]:
        """The fields that a video adds to a file's entry in the JSON report."""
        return {
            "frames": self.spans.frames,
            "seconds": self.spans.seconds,
            "sound": self.sound,
            "covered_spans": [asdict(span) for span in self.spans.found],
        }
