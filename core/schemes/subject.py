"""What the schemes need to know of a face. It holds no pixels, so that a whole batch fits in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from guise.core.domain.arrays import Array


@dataclass(frozen=True, eq=False)
class Subject:
    """A face that can be altered.

    `number` is its place among all the picture's faces, from 1, as `guise detect` lists them. `template`
    comes from the matcher, and `residual` from the face's analysis; only k-same needs that.
    `appearance` is what `describe` gives. A `child` is covered, unless their recipe says otherwise.
    `beside` are templates of those in view with it, who are other people. The faces that the user has
    confirmed as one `person` share that number. One that `stands_out` is whom its picture plainly shows.
    """

    picture: Path
    number: int
    template: Array = field(repr=False)
    residual: Array | None = field(default=None, repr=False)
    appearance: Array | None = field(default=None, repr=False)
    child: bool = False
    beside: Sequence[Array] = field(default=(), repr=False)
    person: int | None = None
    stands_out: bool = True
