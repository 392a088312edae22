"""SMPTE ST 12 time code, which numbers a recording's frames for an editor."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

_FORM = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})", re.ASCII)


def _dropped(rate: int, drops: bool) -> int:
    """The numbers that are skipped each minute but every tenth, to keep NTSC's count near the clock."""
    return rate // 15 if drops and rate % 30 == 0 else 0


@dataclass(frozen=True)
class Timecode:
    """A frame's number, as the `seconds` that so many frames take."""

    seconds: Fraction
    drops: bool

    @classmethod
    def parse(cls, text: str, rate: Fraction) -> Self | None:
        """None for any other text, which is then not carried over."""
        if not (found := _FORM.fullmatch(text)):
            return None
        hour, minute, second, frame = (int(found[n]) for n in (1, 2, 3, 5))
        minutes, whole, drops = hour * 60 + minute, round(rate), found[4] != ":"
        number = (minutes * 60 + second) * whole + frame - _dropped(whole, drops) * (minutes - minutes // 10)
        return cls(number / rate, drops)

    def after(self, seconds: Fraction) -> "Timecode":
        return Timecode(self.seconds + seconds, self.drops)

    def text(self, rate: Fraction) -> str:
        whole, number = max(round(rate), 1), round(self.seconds * rate)
        dropped = _dropped(whole, self.drops)
        tens, rest = divmod(number, 600 * whole - 9 * dropped)
        number += dropped * (9 * tens + max(rest - dropped, 0) // (60 * whole - dropped))
        seconds, frame = divmod(number, whole)
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if dropped else ':'}{frame:02}"
