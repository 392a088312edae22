"""What the check settled on for a face, so that an export equals its preview."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Attempt:
    """`draw` says which of the seed's faces was taken, and `boost` how far the edit was strengthened.

    The new person leans away from the template `lean`, or else from the face's own. It is never saved.
    After a `failed` attempt the face is covered.
    """

    draw: int = 0
    boost: float = 0.0
    lean: tuple[float, ...] | None = field(default=None, repr=False)
    failed: bool = False


FIRST = Attempt()
