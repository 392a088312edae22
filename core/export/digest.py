"""Whether a file still holds the picture that was edited. A spared face must not pass to another one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from guise.core.media.files.paths import file_digest

if TYPE_CHECKING:
    from guise.core.media.photo.photo import Photo


@dataclass(frozen=True)
class Digest:
    """The SHA-256 of a `file`, which outlasts a change of decoder, and of its decoded `pixels`, which
    outlasts a new keyword or rating. Either is enough. One that is empty is not known."""

    file: str
    pixels: str = ""

    @classmethod
    def of(cls, photo: "Photo", path: Path | None = None) -> "Digest":
        """Transparency, projection and the pixels' shape count too: they decide where faces can be seen."""
        (across, down), panorama = photo.dpi or (1, 1), photo.panorama
        view = photo.pixels.shape, across / down, panorama and (panorama.projection, panorama.all_round)
        pixels = hashlib.sha256(ascii(view).encode())
        under = (photo.alpha, photo.samples.values) if photo.alpha is not None and photo.samples else ()
        for values in (photo.pixels, *under):
            pixels.update(np.ascontiguousarray(values).data)
        return cls(file_digest(path).hex() if path else "", pixels.hexdigest())

    def matches(self, other: "Digest | None") -> bool:
        return other is not None and ("" != self.file == other.file or "" != self.pixels == other.pixels)

    def holds_for(self, path: Path) -> bool:
        """Decodes only a file whose bytes have changed. Raises InputError if it cannot be read."""
        from guise.core.media.photo.photo import read_photo

        if file_digest(path).hex() == self.file:
            return True
        return bool(self.pixels) and self.matches(Digest.of(read_photo(path)))
