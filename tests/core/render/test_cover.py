import cv2
import numpy as np
import pytest

from guise.core.detection.detect import find_faces
from guise.core.domain.face import Face
from guise.core.domain.recipe import COVERS, Recipe
from guise.core.protect.pipeline import analyse, render
from guise.core.render.cover import cover, footprint
from tests.loaded import MODELS


def covered(pixels, box, style):
    canvas = pixels.copy()
    cover(canvas, footprint(canvas, box if isinstance(box, Face) else Face(box, 1)), style)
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
    result = covered(portrait, face, style)
    assert all(each.problem or each.doubtful for each in find_faces(result, detector="built-in"))
    rows, columns = np.nonzero((result != portrait).any(axis=2))
    assert np.ptp(columns) < 1.7 * face.box[2] and np.ptp(rows) < 1.7 * face.box[3]


@pytest.mark.parametrize("box", [(-300, 10, 50, 50), (10, 900, 50, 50)])
def test_a_box_off_the_picture_changes_nothing(portrait, box):
    assert np.array_equal(covered(portrait, box, "blur"), portrait)


@pytest.mark.parametrize("style", COVERS)
def test_a_box_of_a_pixel_or_none_is_harmless(portrait, style):
    assert (covered(portrait, (511, 511, 0, 1), style) != portrait).any(axis=2).sum() <= 9


def opacity_of(pixels, face, area="face", scale=1.0):
    whole, (place, opacity) = np.zeros(pixels.shape[:2]), footprint(pixels, face, area, scale, MODELS)
    whole[place] = opacity
    return whole


@pytest.mark.parametrize("degrees", [0, 25, 50, 90, 200])
def test_an_oval_hides_the_whole_face_at_any_tilt_and_fades_only_outside_it(portrait, degrees):
    pixels = cv2.warpAffine(portrait, cv2.getRotationMatrix2D((256, 256), degrees, 1), (512, 512))
    face = max(find_faces(pixels), key=lambda each: each.confidence)
    oval, boxed = opacity_of(pixels, face), opacity_of(pixels, Face(face.box, 1))
    points = face.landmarks[:, :2]
    x, y = np.rint(points + 0.1 * (points - points.mean(axis=0))).astype(int).T
    assert oval[y, x].min() == 1
    assert oval.sum() < 0.93 * boxed.sum()
    assert 0 < np.abs(np.diff(oval)).max() < 0.15


def test_a_head_cover_takes_in_hair_ears_and_hat(portrait, portrait2):
    hair, cap = [(222, 22), (160, 90), (290, 95), (175, 45)], [(260, 25), (160, 100), (360, 95), (168, 215)]
    for pixels, points in ((portrait, hair), (portrait2, cap)):
        analyses = [analyse(pixels, face, MODELS) for face in find_faces(pixels)]
        x, y = np.transpose(points)
        for area, hidden in (("face", False), ("head", True)):
            result = render(pixels, analyses, [Recipe(action="cover", cover="solid", cover_area=area)])
            assert (result[y, x] == (72, 74, 80)).all() == hidden
            assert np.array_equal(result[-40:], pixels[-40:])


def test_a_preview_is_covered_where_the_export_is(portrait):
    (face,) = find_faces(portrait)
    small = cv2.resize(portrait, (256, 256), interpolation=cv2.INTER_AREA)
    for area in ("face", "head"):
        export, preview = opacity_of(portrait, face, area), opacity_of(small, face, area, 0.5)
        assert np.abs(cv2.resize(export, (256, 256)) - preview).sum() < 0.06 * preview.sum()
