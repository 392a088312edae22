"""Hard clips composed from the London set's stills, in which it is known where every face is."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from core.arrays import Array, Pixels

SIZE = (960, 540)
RATE = 25
# In a 675-pixel London photo: the face's centre, its height, and the head's and the features' half axes.
_CENTRE, _HEIGHT, _HEAD, _FEATURES = (337, 330), 290, (175, 255), (80, 90)
_SKIN = (205, 160, 135)
_NOISE = 2.0  # grey levels, as from a camera


@dataclass(frozen=True)
class Placed:
    """One of the clip's people, with the face's centre and height in pixels and its tilt in degrees."""

    person: int
    x: float
    y: float
    height: float = 150
    tilt: float = 0


@dataclass(frozen=True)
class Shot:
    """One frame: people from back to front, which backdrop, how far it has panned, and a hand's centre."""

    people: tuple[Placed, ...]
    backdrop: int = 0
    pan: float = 0
    hand: tuple[float, float] | None = None


def _sway(frame: int) -> Placed:
    return Placed(
        0, 300 + 25 * math.sin(frame / 7), 270 + 8 * math.cos(frame / 5), tilt=6 * math.sin(frame / 9)
    )


def _cuts(frame: int) -> Shot:
    shot = frame // 12
    people = [
        (_sway(frame),),
        (Placed(1, 300, 270),),
        (Placed(0, 650, 250, 200),),
        (Placed(2, 500, 200, 30),),
    ]
    return Shot(people[shot % 4], backdrop=shot % 4)


SCRIPTS: dict[str, tuple[int, Callable[[int], Shot]]] = {
    "entering": (50, lambda n: Shot((_sway(n), Placed(1, max(1200 - 18 * n, 640), 280)))),
    "running past": (36, lambda n: Shot((Placed(0, -250 + 45 * n, 260 + 25 * math.sin(n), 130),))),
    "small newcomer": (50, lambda n: Shot((Placed(1, 1080 - 8 * n, 120, 28), _sway(n)), pan=3 * n)),
    "crossing": (50, lambda n: Shot((Placed(0, 200 + 11 * n, 260, 130), Placed(1, 760 - 11 * n, 280, 160)))),
    "passing hand": (
        60,
        lambda n: Shot((_sway(n),), hand=(-120 + 22 * min(n, 19) + 22 * max(n - 36, 0), 275)),
    ),
    "cuts": (60, _cuts),
    "one-frame face": (30, lambda n: Shot((_sway(n), *[Placed(1, 700, 200, 60)] * (n == 13)))),
    "rolling over": (50, lambda n: Shot((Placed(0, 480, 270, 150, 5 * n),))),
    "sideways newcomer": (40, lambda n: Shot((_sway(n), Placed(1, max(1200 - 20 * n, 700), 280, 120, 90)))),
}


def compose(data: Path, name: str, cast: int = 0) -> Iterator[tuple[Pixels, Array]]:
    """Each frame, with a map of whose eyes, nose and mouth show at each pixel (person + 1, or 0)."""
    files = sorted((data / "london").glob("*-neutral.jpg"))
    first = 3 * list(SCRIPTS).index(name) + 27 * cast
    photos = [
        cv2.resize(cv2.imread(str(files[(first + n) % len(files)])), (675, 675))[..., ::-1] for n in range(3)
    ]
    head, features = (
        cv2.ellipse(np.zeros((675, 675), np.float32), _CENTRE, axes, 0, 0, 360, (1,), -1)
        for axes in (_HEAD, _FEATURES)
    )
    random = np.random.default_rng(cast)
    grain = np.zeros((*SIZE[::-1], 3), np.int16)
    length, script = SCRIPTS[name]
    for shot in map(script, range(length)):
        pixels = np.roll(_backdrop(shot.backdrop), -round(shot.pan), axis=1)
        showing = np.zeros(SIZE[::-1], np.uint8)
        for placed in shot.people:
            zoom = placed.height / _HEIGHT
            move: Array = cv2.getRotationMatrix2D(_CENTRE, placed.tilt, zoom)
            move[:, 2] += (placed.x - _CENTRE[0], placed.y - _CENTRE[1])
            photo = cv2.GaussianBlur(photos[placed.person], (0, 0), 0.4 / zoom)
            picture, opacity, inner = (cv2.warpAffine(each, move, SIZE) for each in (photo, head, features))
            pixels = cv2.blendLinear(picture, pixels, opacity, 1 - opacity)
            showing[opacity > 0.5] = 0
            showing[inner > 0.5] = placed.person + 1
        if shot.hand:
            _draw_hand(pixels, shot.hand, _SKIN, creases=True)
            _draw_hand(showing, shot.hand, (0, 0, 0), creases=False)
        cv2.setRNGSeed(int(random.integers(1 << 30)))
        cv2.randn(grain, (0,) * 3, (_NOISE,) * 3)  # type: ignore[call-overload]
        yield cv2.add(pixels, grain, dtype=cv2.CV_8U), showing


def _backdrop(seed: int) -> Pixels:
    blocks = np.random.default_rng(seed).integers(60, 190, (6, 10, 3), np.uint8)
    return cv2.blur(cv2.resize(blocks, SIZE, interpolation=cv2.INTER_NEAREST), (9, 9))


def _draw_hand(canvas: Array, at: tuple[float, float], colour: tuple[int, ...], *, creases: bool) -> None:
    x, y = map(round, at)
    cv2.ellipse(canvas, (x, y + 35), (68, 70), 0, 0, 360, colour, -1)
    for finger in (-51, -17, 17, 51):
        cv2.line(canvas, (x + finger, y + 20), (x + finger, y - 70 + abs(finger) // 3), colour, 33)
        if creases:
            cv2.line(canvas, (x + finger + 15, y), (x + finger + 15, y - 50), [c // 2 for c in colour], 2)
