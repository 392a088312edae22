"""What became of a face or a region. The window, the command, the report and the library only word it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum, StrEnum
from typing import Any

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import Box, Face
from guise.core.domain.recipe import Recipe
from guise.core.domain.region import Region

STILL_MATCHED = "still matched after altering"
BY_CHOICE = "by choice"
CHILD = "looks like a child"


class Verdict(StrEnum):
    """How well a face is hidden."""

    CLEAR = "clear"
    """Altered, and the recogniser no longer matches it."""
    CLOSE = "close"
    """Altered, but more like the original than most strangers are."""
    MATCHED = "matched"
    UNPROTECTED = "unprotected"
    """Altered with settings that do not hide who it is, whatever the recogniser says."""
    UNCHECKED = "unchecked"
    COVERED = "covered"
    SPARED = "spared"
    DISMISSED = "dismissed"
    """The user says that it is no face."""


class Risk(IntEnum):
    """How much a person should care, least first. A picture's risk is that of its worst face."""

    NONE = 0
    CHOSEN = 1
    """Recognisable, as the user asked."""
    DOUBT = 2
    EXPOSED = 3


_RISKS = {
    Verdict.CLOSE: Risk.DOUBT,
    Verdict.MATCHED: Risk.EXPOSED,
    Verdict.UNPROTECTED: Risk.EXPOSED,
    Verdict.UNCHECKED: Risk.DOUBT,
    Verdict.SPARED: Risk.CHOSEN,
}
_CONCERNS = {
    Verdict.CLOSE: "too close to call",
    Verdict.MATCHED: "still recognisable: the recogniser matches the original",
    Verdict.UNPROTECTED: "not protected by these settings",
    Verdict.SPARED: "spared, and recognisable",
}


@dataclass(frozen=True)
class Outcome:
    """`action` is `altered`, `covered`, `spared` or `dismissed`, and `reason` says why a face is covered.

    The evidence is the worst `similarity` to the original in `checks` pictures or frames, and whether those
    were `encoded` as in the saved file. `matched` is None without a check. `kind` is `face` or `region`.
    """

    box: Box
    action: str
    reason: str | None = None
    kind: str = "face"
    confidence: float | None = None
    doubtful: bool = False
    child: bool = False
    recognisable_by_choice: bool = False
    spectacles: str | None = None
    similarity: float | None = None
    matched: bool | None = None
    close: bool = False
    checks: int = 0
    encoded: bool = False
    maybe_spared: bool = False
    """In a video: whether it was hidden in places only for doubt that it is someone spared."""
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Further fields for the report, such as a video's frames."""

    @classmethod
    def planned(
        cls, face: Face, recipe: Recipe, attempt: Attempt = FIRST, *, problem: str | None, child: bool
    ) -> "Outcome":
        """What rendering does to a face, which a `problem` may keep from being altered."""
        child = child or face.child
        if recipe.action == "spare" or (recipe.changes_nothing and problem):
            action, reason = "spared", None
        elif recipe.action == "cover":
            action, reason = "covered", problem or BY_CHOICE
        elif child and recipe.covers_children:
            action, reason = "covered", CHILD
        elif problem or attempt.failed:
            action, reason = "covered", problem or STILL_MATCHED
        else:
            action, reason = "altered", None
        return cls(
            face.box,
            action,
            reason,
            confidence=float(face.confidence),
            doubtful=bool(face.doubtful),
            child=child,
            recognisable_by_choice=action == "spared"
            or (action == "altered" and recipe.recognisable_by_choice),
            spectacles=recipe.spectacles if action == "altered" and recipe.identity != "keep" else None,
        )

    @classmethod
    def of_region(cls, region: Region) -> "Outcome":
        return cls(region.box, "covered", BY_CHOICE, kind="region")

    @classmethod
    def dismissed(cls, face: Face) -> "Outcome":
        return cls(face.box, "dismissed", confidence=float(face.confidence), doubtful=bool(face.doubtful))

    def checked(self, similarity: float, *, match: float, close: float, encoded: bool) -> "Outcome":
        """With the evidence of one more check, by a recogniser whose bars are `match` and `close`."""
        worst = float(similarity if self.similarity is None else max(similarity, self.similarity))
        return replace(
            self,
            similarity=worst,
            matched=bool(worst >= match),
            close=bool(close <= worst < match),
            checks=self.checks + 1,
            encoded=encoded and (self.encoded or not self.checks),
        )

    @property
    def verdict(self) -> Verdict:
        if self.action != "altered":
            return Verdict(self.action)
        if self.matched:
            return Verdict.MATCHED
        if self.recognisable_by_choice:
            return Verdict.UNPROTECTED
        if self.matched is None:
            return Verdict.UNCHECKED
        return Verdict.CLOSE if self.close else Verdict.CLEAR

    @property
    def recognisable(self) -> bool:
        return bool(self.matched) or self.recognisable_by_choice

    @property
    def risk(self) -> Risk:
        if self.action == "dismissed":  # a slip of one key can dismiss what the detector is sure of
            return Risk.NONE if self.doubtful else Risk.EXPOSED
        doubt = self.doubtful or self.maybe_spared
        return max(_RISKS.get(self.verdict, Risk.NONE), Risk.DOUBT if doubt else Risk.NONE)

    @property
    def concerns(self) -> list[str]:
        """Why someone should look before publishing, in words that follow "2 faces"."""
        if self.action == "dismissed":
            return [] if self.doubtful else ["dismissed though clearly detected, and left unaltered"]
        found = [
            f"covered ({self.reason})"
            if self.reason not in (None, BY_CHOICE)
            else _CONCERNS.get(self.verdict),
            "doubtful (perhaps not a face)" if self.doubtful else None,
            "hidden in places, for doubt that it is the person spared" if self.maybe_spared else None,
        ]
        return [each for each in found if each]

    def to_dict(self) -> dict[str, Any]:
        """As it stands in a report."""
        return {name: value for name, value in vars(self).items() if name != "details"} | {
            "box": [round(edge) for edge in self.box],
            "confidence": None if self.confidence is None else round(self.confidence, 3),
            "similarity": None if self.similarity is None else round(self.similarity, 4),
            "verdict": str(self.verdict),
            **self.details,
        }

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Outcome":
        known = {each.name: values[each.name] for each in fields(cls) if each.name in values}
        details = {name: value for name, value in values.items() if name not in (*known, "verdict")}
        return replace(cls(**known), box=tuple(values["box"]), details=details)
