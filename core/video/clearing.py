"""Mending the mesh of a face that comes out from behind something.

While a part is hidden the network guesses, and its mesh then creeps into place. So the mesh of the frame in
which the face is clear is carried back through those before it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Face
from guise.core.tracking.motion import flow
from guise.core.tracking.smoothing import carried
from guise.core.video.tracks import CLEARING, TrackLog

_GAPS = np.array([[159, 386, 13], [145, 374, 14]])  # pairs of points across the eyes and the mouth
_PARTED = (0.02, 0.04)  # of the face's size: from twice the network's jitter to a blink


class Clearings:
    """Takes every frame in order, and changes its `faces` until `CLEARING` frames have followed."""

    def __init__(self) -> None:
        self._last: tuple[Pixels, dict[int, Face]] | None = None
        self._steps: dict[int, list[tuple[dict[int, Face], Array]]] = {}
        """For each track: earlier frames' faces, and how its skin moved from there to the next."""

    def see(self, frame: int, pixels: Pixels, faces: dict[int, Face], logs: Sequence[TrackLog]) -> None:
        last, earlier, self._last, self._steps = self._last, self._steps, (pixels, faces), {}
        for track, later in faces.items():
            if last is None or frame not in (clearing := logs[track].clearing(frame))[1:]:
                continue
            if (step := _step(last[0], pixels, last[1][track])) is not None:
                self._steps[track] = [*earlier.get(track, ()), (last[1], step)]
            if len(clearing) == CLEARING:
                for before, step in reversed(self._steps.get(track, [])):
                    later = before[track] = _mended(before[track], later, step)


def _step(before: Pixels, after: Pixels, face: Face) -> Array | None:
    assert face.landmarks is not None
    if (motion := flow(before, after, face.box, np.zeros(2))) is None:
        return None
    return carried(before, after, face.landmarks, motion, wary=True)[0] - face.landmarks


def _mended(face: Face, later: Face, step: Array) -> Face:
    """Lids and lips part too quickly for the flow. Where they have, the face keeps its own mesh."""
    assert face.landmarks is not None and later.landmarks is not None
    change = later.landmarks - step - face.landmarks
    parted = np.linalg.norm(np.subtract(*change[_GAPS, :2]), axis=1).max() / max(face.box[2:])
    return replace(face, landmarks=face.landmarks + np.interp(parted, _PARTED, (1, 0)) * change)
