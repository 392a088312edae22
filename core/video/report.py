"""What was done to a video: one outcome for each person, and the spans in which some face was covered."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from guise.core.domain.outcome import BY_CHOICE, Outcome
from guise.core.protect.check import judged
from guise.core.recognition.matcher import Matcher
from guise.core.video.painting import Shown

_ACTIONS = ("spared", "altered", "covered", "dismissed")  # the first that happened to a person names them


@dataclass
class CoveredSpan:
    """Frames in a row with a covered face: all only by choice, or none.

    Times are seconds from the first frame; frames count from 0.
    """

    start: float
    end: float
    first_frame: int
    last_frame: int
    reasons: list[str]


@dataclass
class _Tally:
    """One person so far. `outcomes` has the first for each action."""

    first: Outcome
    first_frame: int
    last_frame: int = -1
    frames: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_ACTIONS, 0))
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    maybe_spared: bool = False

    def add(self, frame: int, outcomes: Sequence[Outcome]) -> None:
        self.last_frame = frame
        self.frames[min((each.action for each in outcomes), key=_ACTIONS.index)] += 1
        for each in outcomes:
            self.outcomes.setdefault(each.action, each)
            self.maybe_spared |= each.maybe_spared


@dataclass
class VideoReport:
    """Takes the frames in order. `notes` are sentences for the user."""

    written: bool = False
    sound: bool = False
    overruled: bool = False
    """Whether a reviewer kept someone who matches a reference from being spared."""
    notes: list[str] = field(default_factory=list)
    regions: list[Outcome] = field(default_factory=list)
    spans: list[CoveredSpan] = field(default_factory=list)
    exposures: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For each person, the spans that are covered since they still matched once saved."""
    frames: int = 0
    seconds: float = 0.0
    _zero: float | None = None
    _people: dict[int, _Tally] = field(default_factory=dict)

    def add(self, shown: Shown) -> None:
        frame, people = shown.frame, dict[int, list[Outcome]]()
        self._zero = float(frame.time) if self._zero is None else self._zero
        start = round(float(frame.time) - self._zero, 3)
        self.seconds = round(float(frame.time + frame.duration) - self._zero, 3)
        for face in shown.faces:
            people.setdefault(face.person or 0, []).append(shown.outcome_of(face))
        for person, outcomes in people.items():
            self._people.setdefault(person, _Tally(outcomes[0], self.frames)).add(self.frames, outcomes)
        if reasons := {each.reason for own in people.values() for each in own if each.reason}:
            last = self.spans[-1] if self.spans and self.spans[-1].last_frame == self.frames - 1 else None
            if not last or (last.reasons == [BY_CHOICE]) != (reasons == {BY_CHOICE}):
                self.spans.append(CoveredSpan(start, start, self.frames, self.frames, []))
            span = self.spans[-1]
            span.end, span.last_frame, span.reasons = (
                self.seconds,
                self.frames,
                sorted({*span.reasons, *reasons}),
            )
        self.frames += 1

    def judge(self, person: int, similarity: float, matcher: Matcher) -> None:
        """Take the evidence of one of a person's altered frames, as it was saved."""
        outcomes = self._people[person].outcomes
        outcomes["altered"] = judged(outcomes["altered"], similarity, matcher, encoded=True)

    @property
    def outcomes(self) -> list[Outcome]:
        """One for each person, in order of appearance."""
        return [self._outcome(person, tally) for person, tally in self._people.items()]

    def _outcome(self, person: int, tally: _Tally) -> Outcome:
        action = min(tally.outcomes, key=_ACTIONS.index)
        frames = {name: count for name, count in tally.frames.items() if count or name != "dismissed"}
        details = {"person": person, "first_frame": tally.first_frame, "last_frame": tally.last_frame}
        return replace(
            tally.outcomes[action],
            box=tally.first.box,
            maybe_spared=tally.maybe_spared,
            details=details | {"frames": frames, "still_matched": self.exposures.get(person, [])},
        )

    @property
    def faces(self) -> list[Outcome]:
        return [each for each in self.outcomes if each.action != "dismissed"]

    @property
    def dismissed(self) -> list[Outcome]:
        """Also for someone of whom only a part was dismissed, since that part is left as it is."""
        return [
            tally.outcomes["dismissed"] for tally in self._people.values() if "dismissed" in tally.outcomes
        ]

    @property
    def details(self) -> dict[str, Any]:
        """The fields that a video adds to a file's entry in the JSON report."""
        spans = [asdict(span) for span in self.spans]
        return {"frames": self.frames, "seconds": self.seconds, "sound": self.sound, "covered_spans": spans}


def runs_of(frames: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each row of consecutive numbers."""
    runs: list[tuple[int, int]] = []
    for frame in sorted(set(frames)):
        joins = bool(runs) and runs[-1][1] == frame - 1
        runs.append((runs.pop()[0] if joins else frame, frame))
    return runs
