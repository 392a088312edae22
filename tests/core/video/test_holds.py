"""One track's cover, at ten frames a second."""

import numpy as np
import pytest

from guise.core.domain.face import Face
from guise.core.tracking.motion import grow
from guise.core.tracking.track import LOST
from guise.core.video.holds import Holds
from tests import clips

ROOM, BOX = clips.backdrop(), (165, 70, 50, 62)
FACES = {"F": Face(BOX, 0.9), "-": Face(grow(BOX, 0.2), 0.9, problem=LOST)}


@pytest.fixture
def empty(eileen):
    """The picture has the face (F), an empty room (.), a board over half (h) or most of it (m), the face in
    the dark (d), or something that moves (~). The track has it seen, lost or neither."""
    face = clips.stage(ROOM, (eileen, 130, 40))
    half, most = (clips.stage(face, (clips.backdrop(5, (120, 150)), x, 30)) for x in (192, 176))
    pictures = {"F": face, ".": ROOM, "h": half, "m": most, "d": face // 8}

    def run(shown, tracked):
        holds = Holds()
        for n, (sign, state) in enumerate(zip(shown, tracked, strict=True)):
            pixels = np.roll(ROOM, 15 * n, axis=1) if sign == "~" else pictures[sign]
            holds.see(n / 10, pixels, {0: FACES[state]} if state in FACES else {})
        return holds.finish()[0]

    return run


@pytest.mark.parametrize(
    ("shown", "tracked", "wanted"),
    [
        (".....F.....", "-----F-----", (5, 5)),
        ("...~~F~~...", " ----F---- ", (2, 2)),
        ("..~F~~.....", "---F-----  ", (2, 3)),
    ],
)
def test_a_cover_is_taken_off_a_place_that_is_plainly_empty(empty, shown, tracked, wanted):
    assert empty(shown, tracked) == wanted


@pytest.mark.parametrize(
    ("shown", "tracked"),
    [
        ("FFFFFFFFFFF", " ----F---- "),
        ("hhhhhFhhhhh", " ----F---- "),
        ("dddddFddddd", " ----F---- "),
        ("mmmmhFhmmmm", "-----F-----"),
        ("~~~~~F~~~~~", " ----F---- "),
        ("F.........F", "F---------F"),
        (".F.", "-F-"),
    ],
)
def test_a_cover_stays_where_a_face_may_be(empty, shown, tracked):
    assert empty(shown, tracked) == (0, 0)
