"""Between the values that a file stores and the pixels that a viewer shows: sRGB, on a white page."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.media.colour.spaces import SRGB, Space

BAND = 256  # rows at a time, which keeps the copies small
_WHITE = 255


def bands(height: int) -> Iterator[slice]:
    return (slice(top, min(top + BAND, height)) for top in range(0, height, BAND))


def differing(one: Pixels, other: Pixels) -> Array:
    """Which pixels differ; twenty times as quick as numpy's `any` over channels."""
    return cv2.inRange(cv2.absdiff(one, other), (0, 0, 0), (0, 0, 0)) == 0  # type: ignore[call-overload]


def on_white(values: Pixels, alpha: Array) -> Pixels:
    return _WHITE - cv2.multiply(_WHITE - values, cv2.merge([alpha] * 3), scale=1 / _WHITE)


def _off_white(pixels: Pixels, alpha: Array) -> Pixels:
    """The values that come nearest to `pixels` on white. OpenCV's 0 / 0 is 0, so the unseen are white."""
    return _WHITE - cv2.divide(_WHITE - pixels, cv2.merge([alpha] * 3), scale=_WHITE)


@dataclass(frozen=True, eq=False)
class Samples:
    """A picture's `values` in its own `space`, its `alpha` (H, W), and how they are `shown`."""

    values: Pixels = field(repr=False)
    alpha: Array | None = field(repr=False)
    space: Space
    shown: Pixels = field(repr=False)

    @classmethod
    def of(cls, values: Pixels, alpha: Array | None, space: Space) -> "Samples":
        shown = values
        if space != SRGB or alpha is not None:
            shown = np.empty_like(values)
            for rows in bands(len(values)):
                band = space.to_srgb(values[rows])
                shown[rows] = band if alpha is None else on_white(band, alpha[rows])
        shown.flags.writeable = False
        return cls(values, alpha, space, shown)

    def edited(
        self, rows: slice, pixels: Pixels, alpha: Array | None, space: Space, *, unseen: bool
    ) -> Pixels:
        """The values in `space` (their own, or sRGB) that show these `rows` of `pixels` through `alpha`.

        What was not edited keeps its values. Those that `alpha` hides altogether turn white, unless the
        `unseen` are asked for: they may be all that was cut out of the picture.
        """
        values, wanted = self.values[rows], pixels[rows]
        if space != self.space:
            values = self.space.to_srgb(values)
        if alpha is None and self.alpha is not None:
            values = on_white(values, self.alpha[rows])
        changed = differing(wanted, self.shown[rows])
        if alpha is not None and self.alpha is not None:
            changed |= alpha[rows] != self.alpha[rows]
            wanted = _off_white(wanted, alpha[rows])
        if changed.any():
            left, _, width, _ = cv2.boundingRect(changed.view(np.uint8))
            part, values = np.s_[:, left : left + width], values.copy()
            cv2.copyTo(space.from_srgb(wanted[part]), changed[part].view(np.uint8), values[part])
        if alpha is not None and not unseen:
            values = np.where(alpha[rows, :, None] == 0, np.uint8(_WHITE), values)
        return values
