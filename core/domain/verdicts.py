"""What became of a face, and the words for it. Importing this loads no model and no OpenCV."""

import functools
import json
from dataclasses import dataclass

from guise.core.model_files import shipped

RATES_FILE = "privacy-rates.json"
STILL_MATCHED = "still matched after altering"
BY_CHOICE = "by choice"


@dataclass(frozen=True)
class Verdict:
    """`similarity` and `matched` are None where the face was not matched. `reason` says why it was
    covered, and `close` that it is more alike than most strangers."""

    action: str
    similarity: float | None = None
    matched: bool | None = None
    reason: str | None = None
    close: bool = False

    @classmethod
    def unchecked(cls, action: str, problem: str | None) -> "Verdict":
        """For a face that was not matched, and that may have had a `problem` for which it was covered."""
        return cls(action, reason=(problem or BY_CHOICE) if action == "covered" else None)


@functools.cache
def independent_rate() -> str:
    """What to say beside the verdict of a recogniser that steered the result. benchmarks/privacy.py measures
    it."""
    rates = json.loads(shipped(RATES_FILE).read_bytes())
    return (
        f"This recogniser steered the result. With default settings an independent one still matched "
        f"{rates['own']:.1%} of test faces, and an attacker who has Guise picked "
        f"{max(rates['parrot'], rates['trained']):.0%} of them out of {rates['people']} people."
    )
