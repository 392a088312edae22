"""The gender that can be read from a face's template, plain and suppressed."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from guise.core.domain.arrays import Array
from guise.core.media.files.paths import real, stamp_of
from guise.core.model_set import Models
from guise.core.recognition.comparison import View
from guise.core.recognition.matcher import Matcher
from guise.core.suppression.suppressor import Suppressor
from guise.core.suppression.variants import suppressor_path


@dataclass(frozen=True, eq=False)
class GenderReading:
    """One face's plain template (d,), and the log-odds of "female" read from it and from its z_ind."""

    template: Array
    plain: float
    suppressed: float


@functools.cache
def _loaded(path: Path, device: str, *_version: object) -> Suppressor:
    return Suppressor(path, device)


def load_pair(
    choice: str | os.PathLike[str], models: Models, recogniser: str = "built-in"
) -> tuple[Matcher, Suppressor]:
    """A recogniser and a suppressor that was made for it, which is read again only if its file changes."""
    matcher, path = models.but(matcher=recogniser).matcher, suppressor_path(choice)
    suppressor = _loaded(path, models.choice.device, real(path), stamp_of(real(path)))
    suppressor.check(matcher.id)
    return matcher, suppressor


def read_gender(recogniser: Matcher, suppressor: Suppressor, faces: Sequence[View]) -> list[GenderReading]:
    templates = recogniser.extract(faces)
    plain, suppressed = (
        suppressor.plain_reader(templates),
        suppressor.attacker(suppressor.split(templates)[0]),
    )
    return [GenderReading(*row) for row in zip(templates, plain.tolist(), suppressed.tolist(), strict=True)]
