"""What the user asked for, for one face, as an immutable value that can be saved."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from guise.core.domain.errors import UsageError

ATTRIBUTES = ("gender", "race", "age")
IDENTITIES = ("replace", "pseudonym", "keep", "negate", "scale", "noise", "average", "k-same", "l-diverse")
WITH_STRENGTH = ("replace", "pseudonym", "noise", "scale", "negate")
UNPROTECTED = ("keep", "scale", "negate")
"""Identity schemes that leave the person recognisable, or that anyone can reverse."""
COMPUTED = ("pseudonym", "k-same", "l-diverse")
"""Identity schemes that need a key or other faces."""
ACTIONS = ("alter", "cover", "spare")
COVERS = ("blur", "pixelate", "solid")
SPECTACLES = ("remove", "keep")
"""What becomes of a person's spectacles on their new face."""
CHILDREN = ("cover", "alter")
COVER_AREAS = ("face", "head")
_CHOICES = {
    "identity": IDENTITIES,
    "action": ACTIONS,
    "cover": COVERS,
    "spectacles": SPECTACLES,
    "children": CHILDREN,
    "cover_area": COVER_AREAS,
}
MAX_INTENSITY = 2.5
DEFAULT_INTENSITY = 1.5
RANDOM = "random"


def _check_range(name: str, value: float) -> None:
    if not 0 <= value <= MAX_INTENSITY:
        raise UsageError(f"{name} must be from 0 to {MAX_INTENSITY}, not {value:g}")


@dataclass(frozen=True)
class Target:
    """Where one attribute should go: `intensity` (the paper's sigma) times a mix of class constants.

    No classes means neutral, and `(RANDOM,)` one class drawn from the recipe's seed.
    `shares` weighs the classes; without it they count equally.
    """

    classes: tuple[str, ...] = ()
    intensity: float = DEFAULT_INTENSITY
    shares: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _check_range("intensity", self.intensity)
        if self.shares and not (
            len(self.shares) == len(self.classes) and min(self.shares) >= 0 and 0 < sum(self.shares) < 1e9
        ):
            raise UsageError("a mix needs one share for each class, none negative and not all zero")

    @classmethod
    def parse(cls, text: str, intensity: float = DEFAULT_INTENSITY) -> "Target | None":
        """Read `female`, `male:2`, `black+white`, `neutral` or `random`; `keep` gives None."""
        names, colon, sigma = (part.strip() for part in text.lower().partition(":"))
        if colon:
            try:
                intensity = float(sigma)
            except ValueError:
                raise UsageError(
                    f"'{text}': the intensity after the colon must be a number like 1.5"
                ) from None
        if names == "keep":
            return None
        classes = () if names == "neutral" else tuple(name.strip() for name in names.split("+"))
        return cls(classes, intensity)


@dataclass(frozen=True)
class Recipe:
    """One face's edit. The same picture, model and recipe always give the same pixels.

    An attribute of None is kept. `seed` decides every random choice; for `pseudonym` it is the keyed hash
    of the person's id. `residual` is the identity vector that `k-same` and `l-diverse` put in place of the
    face's own.
    """

    gender: Target | None = None
    race: Target | None = None
    age: Target | None = None
    identity: str = "replace"
    identity_strength: float = 1.0
    action: str = "alter"
    cover: str = "blur"
    spectacles: str = "remove"
    children: str = "cover"
    cover_area: str = "face"
    seed: int = field(default_factory=lambda: secrets.randbits(128), repr=False)
    residual: tuple[float, ...] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in allowed:
                raise UsageError(f"{name} must be one of {', '.join(allowed)}, not '{getattr(self, name)}'")
        _check_range("identity strength", self.identity_strength)

    @property
    def targets(self) -> dict[str, Target]:
        """The attributes that are not kept."""
        return {name: target for name in ATTRIBUTES if (target := getattr(self, name)) is not None}

    @property
    def changes_nothing(self) -> bool:
        """Whether it is an edit that keeps the identity and every attribute."""
        return self.action == "alter" and self.identity == "keep" and not self.targets

    @property
    def covers_children(self) -> bool:
        return self.children == "cover" and not self.changes_nothing

    @property
    def recognisable_by_choice(self) -> bool:
        """Whether the user asked for something that does not hide who this is."""
        if self.action != "alter":
            return self.action == "spare"
        partial = self.identity in ("replace", "pseudonym", "noise") and self.identity_strength < 1
        return partial or self.identity in UNPROTECTED

    def reseeded(self, *labels: object) -> "Recipe":
        """The same request with a seed of its own for `labels`, such as a file's name and a face's number."""
        digest = hashlib.blake2b(ascii((self.seed, labels)).encode(), digest_size=16).digest()
        return replace(self, seed=int.from_bytes(digest, "big"))

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. The file that holds them carries the format version."""
        return asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Recipe":
        """The reverse of `to_dict`."""
        fields = dict(values)
        try:
            for name in ATTRIBUTES:
                if (target := fields.get(name)) is not None:
                    fields[name] = Target(
                        tuple(target["classes"]), target["intensity"], tuple(target["shares"])
                    )
            if fields.get("residual") is not None:
                fields["residual"] = tuple(map(float, fields["residual"]))
            return cls(**fields)
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"not a valid recipe ({error})") from None
