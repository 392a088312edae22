"""Hard clips composed from the London set's stills, in which it is known where every face is."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels

SIZE = (960, 540)
RATE = 25
# In a 675-pixel London photo: the face's centre, its height, and the head's and the features' half axes.
_CENTRE, _HEIGHT, _HEAD, _FEATURES = (337, 330), 290, (175, 255), (80, 90)
_SKIN = (205, 160, 135)
_NOISE = 2.0  # grey levels, as from a camera
_LEAST_SHARE = 0.25  # of its full contrast, from which a fading face counts as showing
_SAMPLE_RATE = 48_000  # Hz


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
    """One frame: people from back to front, which backdrop, how far it has panned, and a hand's centre.

    `smear` is motion blur in pixels, and `under` another shot with the share of it that shows through.
    """

    people: tuple[Placed, ...]
    backdrop: int = 0
    pan: float = 0
    hand: tuple[float, float] | None = None
    smear: int = 1
    light: float = 1
    under: "tuple[Shot, float] | None" = None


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


def _interview(frame: int) -> Shot:
    """Both, then each alone in the same place, and both again from the other side."""
    one, shot = _sway(frame), frame // 25
    other = replace(one, person=1)
    people = [
        (one, replace(other, x=960 - one.x)),
        (replace(other, height=240),),
        (replace(one, height=240),),
    ]
    return Shot([*people, (other, replace(one, x=960 - one.x))][shot], backdrop=shot)


def _dissolve(frame: int) -> Shot:
    later = Shot((Placed(1, 620, 250, 120), Placed(2, 340, 300, 170)), backdrop=1)
    return Shot((_sway(frame),), under=(later, min(max((frame - 8) / 16, 0), 1)))


def _whip(frame: int) -> Shot:
    pan = 110 * min(max(frame - 8, 0), 9)
    people = (Placed(0, 400 - pan, 270), Placed(1, 1000 - pan, 180, 70), Placed(2, 1500 - pan, 260, 120))
    return Shot(people, pan=pan, smear=25 if 8 < frame <= 17 else 1)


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
    "dissolve": (32, _dissolve),
    "fade in": (24, lambda n: Shot((_sway(n), Placed(1, 700, 200, 45)), light=min(n / 18, 1))),
    "whip pan": (26, _whip),
    "from behind": (36, lambda n: Shot((Placed(1, 300 + 6 * n, 250, 110), Placed(0, 300, 270)))),
    "coming close": (36, lambda n: Shot((Placed(0, 480, 270, 25 * 1.1**n),))),
    "interview": (100, _interview),
}


def photos_for(data: Path, name: str, cast: int) -> list[Path]:
    """Those of a clip's three people."""
    files, first = sorted((data / "london").glob("*-neutral.jpg")), 3 * list(SCRIPTS).index(name) + 27 * cast
    return [files[(first + n) % len(files)] for n in range(3)]


def compose(data: Path, name: str, cast: int = 0) -> Iterator[tuple[Pixels, Array]]:
    """Each frame, with a map of whose eyes, nose and mouth show at each pixel (person + 1, or 0)."""
    photos = [
        cv2.resize(cv2.imread(str(each)), (675, 675))[..., ::-1] for each in photos_for(data, name, cast)
    ]
    cv2.setRNGSeed(cast)
    grain = np.zeros((SIZE[1] + 64, SIZE[0], 3), np.int16)
    cv2.randn(grain, (0,) * 3, (_NOISE,) * 3)  # type: ignore[call-overload]
    length, script = SCRIPTS[name]
    for number in range(length):
        pixels, showing = _draw(script(number), photos)
        yield cv2.add(pixels, grain[number % 64 :][: SIZE[1]], dtype=cv2.CV_8U), showing


def _draw(shot: Shot, photos: list[Array]) -> tuple[Array, Array]:
    pixels = np.roll(_backdrop(shot.backdrop), -round(shot.pan), axis=1)
    showing = np.zeros(SIZE[::-1], np.uint8)
    for placed in shot.people:
        zoom = placed.height / _HEIGHT
        move: Array = cv2.getRotationMatrix2D(_CENTRE, placed.tilt, zoom)
        move[:, 2] += (placed.x - _CENTRE[0], placed.y - _CENTRE[1])
        photo = cv2.GaussianBlur(photos[placed.person], (0, 0), 0.4 / zoom)
        picture, head, features = (
            cv2.warpAffine(each, move, SIZE) for each in (photo, _oval(_HEAD), _oval(_FEATURES))
        )
        cv2.copyTo(picture, head, pixels)
        showing[head > 0] = 0
        showing[features > 0] = placed.person + 1
    if shot.hand:
        _draw_hand(pixels, shot.hand, _SKIN, creases=True)
        _draw_hand(showing, shot.hand, (0, 0, 0), creases=False)
    own = shot.light
    if shot.under:
        (other, others), share = _draw(shot.under[0], photos), shot.under[1]
        pixels, own = cv2.addWeighted(pixels, 1 - share, other, share, 0), 1 - share
        if share >= _LEAST_SHARE:
            showing[(others > 0) & (share > own)] = 0
            showing = np.where((showing > 0) & (own >= _LEAST_SHARE), showing, others)
            own = 1
    return cv2.convertScaleAbs(cv2.blur(pixels, (shot.smear, 1)), alpha=shot.light), showing * (
        own >= _LEAST_SHARE
    )


@functools.cache
def _oval(axes: tuple[int, int]) -> Array:
    return cv2.ellipse(np.zeros((675, 675), np.uint8), _CENTRE, axes, 0, 0, 360, (1,), -1)


def save_as_phone(path: Path, pictures: Iterable[Pixels]) -> None:
    """Stored on its side with a tag that turns it upright, and with sound. Not by Guise's writer."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "17"})
        sound = container.add_stream("aac", _SAMPLE_RATE, layout="mono")
        video.height, video.width = SIZE
        video.set_display_rotation(-90)
        samples = _SAMPLE_RATE // RATE
        for number, pixels in enumerate(pictures):
            stored: Array = cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE)
            container.mux(video.encode(av.VideoFrame.from_ndarray(stored, "rgb24")))
            wave = np.sin(np.arange(samples, dtype=np.float32) * (0.05 + 0.002 * number)) / 4
            note = av.AudioFrame.from_ndarray(wave[None], "flt", "mono")
            note.sample_rate, note.pts = _SAMPLE_RATE, number * samples
            container.mux(sound.encode(note))
        container.mux(video.encode(None) + sound.encode(None))


@functools.cache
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
