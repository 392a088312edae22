import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.domain.recipe import COVERS
from guise.core.render.cover import cover


def covered(pixels, box, style):
    canvas = pixels.copy()
    cover(canvas, box, style)
    return canvas


@pytest.mark.parametrize("style", COVERS)
def test_no_detail_survives_anywhere_in_the_box(style):
    random = np.random.default_rng(0)
    for _ in range(40):
        x, y = random.uniform(-15, 180, 2)
        width, height = random.uniform(30, 150, 2)
        board = (
            (np.indices((200, 200)).sum(axis=0) % 2 * 200 + 20).astype(np.uint8)[..., None].repeat(3, axis=2)
        )
        result = covered(board, (x, y, width, height), style).astype(int)
        inside = result[max(0, int(y)) : int(y + height) + 1, max(0, int(x)) : int(x + width) + 1]
        assert np.abs(np.diff(inside, axis=0)).max() <= 8  # the board's own steps are 200


@pytest.mark.parametrize("style", ["blur", "pixelate"])
def test_faces_that_differ_only_in_detail_give_the_same_cover(portrait, style):
    shuffled = portrait.copy()
    shuffled[112:134, 212:236] = portrait[112:134, 212:236][::-1, ::-1]
    box = (178, 68, 92, 110)
    assert np.array_equal(covered(portrait, box, style), covered(shuffled, box, style))


@pytest.mark.parametrize("style", COVERS)
def test_the_face_is_gone_and_the_rest_untouched(portrait, style):
    (face,) = find_faces(portrait, detector="built-in")
    result = covered(portrait, face.box, style)
    assert all(each.problem or each.doubtful for each in find_faces(result, detector="built-in"))
    rows, columns = np.nonzero((result != portrait).any(axis=2))
    assert np.ptp(columns) < 1.5 * face.box[2] and np.ptp(rows) < 1.5 * face.box[3]


@pytest.mark.parametrize("box", [(-300, 10, 50, 50), (10, 900, 50, 50)])
def test_a_box_off_the_picture_changes_nothing(portrait, box):
    assert np.array_equal(covered(portrait, box, "blur"), portrait)


@pytest.mark.parametrize("style", COVERS)
def test_a_box_of_a_pixel_or_none_is_harmless(portrait, style):
    assert (covered(portrait, (511, 511, 0, 1), style) != portrait).any(axis=2).sum() <= 9
