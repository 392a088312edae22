import functools

import cv2
import numpy as np
import pytest
from PIL import Image

from guise.core.detection import fitness
from guise.core.detection.detect import face_in_box, find_faces
from guise.core.detection.views import faces_in
from guise.core.domain.face import share_inside
from guise.core.domain.recipe import Recipe
from guise.core.media.photo.photo import Photo, read_photo, write_photo
from guise.core.protect.pipeline import analyse, render
from guise.core.render.transparency import protected
from guise.core.schemes.keys import new_key
from guise.core.schemes.recovery import restore, write_recovery
from tests import stills
from tests.loaded import MODELS
from tests.stills import saved

find = functools.partial(find_faces, detector="built-in")
FACE = np.s_[90:160, 95:160]  # eyes to chin, in `head`


@pytest.fixture(scope="module")
def head(portrait):
    return portrait[:256, 96:352]


def exported(source, action="alter", name="out.png"):
    photo = read_photo(source)
    faces = faces_in(photo, find)
    analyses = [analyse(photo.pixels, face, MODELS) for face in faces]
    recipe = Recipe(action=action, seed=1)
    pixels = render(photo.pixels, analyses, [recipe] * len(faces))
    result = protected(photo, pixels, faces, [each.outcome(recipe).action for each in analyses])
    write_photo(result, source.with_name(name))
    return faces, result, source.with_name(name)


def likeness(first, second):
    """How much of one grey patch's detail is in another."""
    one, two = (each - cv2.GaussianBlur(each, (0, 0), 4) for each in (np.float32(first), np.float32(second)))
    return abs(float((one * two).sum() / (np.linalg.norm(one) * np.linalg.norm(two) + 1e-6)))


def drawn_by_alpha(grey):
    flat = np.ones_like(grey)
    return {
        "black ink": (0 * flat, 255 - grey),
        "white ink": (255 * flat, grey),
        "nearly opaque": (255 * flat, 247 + grey // 32),
        "nearly unseen": (grey, flat),
        "both": (grey, 128 + grey // 2),
    }


@pytest.mark.parametrize("kind", drawn_by_alpha(np.zeros(1, np.uint8)))
@pytest.mark.parametrize("action", ["alter", "cover"])
def test_no_channel_holds_the_face(tmp_path, head, kind, action):
    grey = head[..., 1]
    source = saved(tmp_path / "a.png", np.dstack(drawn_by_alpha(grey)[kind]))
    faces, _, output = exported(source, action)
    (face,) = (each for each in faces if not each.doubtful)  # the badge on her suit may be another
    colours, alpha = np.moveaxis(np.asarray(Image.open(output))[FACE], 2, 0)
    assert np.ptp(alpha) == 0
    if action == "cover" or face.problem:
        assert likeness(colours, grey[FACE]) < 0.2


def test_a_cut_out_keeps_its_outline_and_loses_who_was_cut_away(tmp_path, head):
    alpha = cv2.ellipse(np.zeros((256, 512), np.uint8), (128, 110), (56, 90), 0, 0, 360, 255, -1)
    alpha[100:140:3, 110:150:3] = 253  # as tools that cut people out leave it
    source = saved(tmp_path / "a.png", np.dstack([np.hstack([head, head]), alpha]))
    faces, result, output = exported(source)
    written = np.asarray(Image.open(output))
    assert [face.problem for face in faces] == [None]
    assert np.array_equal(written[..., 3], np.where(alpha > 0, 255, 0))
    assert written[:, 256:, :3].min() == 255 and "transparent" in result.notes[0]


@pytest.mark.parametrize("suffix", [".webp", ".png", ".tif"])
def test_restoring_brings_back_alpha_and_what_lay_under_it(tmp_path, head, suffix):
    values = np.dstack([head, np.minimum(head[..., 1], 200) + 55])
    values[200:, :, 3] = 0
    source = saved(tmp_path / f"a{suffix}", values, lossless=True, exact=True)
    _, result, output = exported(source, "cover", f"out{suffix}")
    assert not np.array_equal(np.asarray(Image.open(output))[..., 3], values[..., 3])
    write_recovery(read_photo(source), result, output, key := new_key(tmp_path / "key"))
    write_photo(restore(output, key), tmp_path / f"back{suffix}", quality=100)
    assert np.array_equal(Image.open(tmp_path / f"back{suffix}"), values)


@pytest.mark.parametrize(
    ("shift", "tags"), [(128, stills.SPHERE), (95, stills.SPHERE), (160, stills.SPHERE), (128, b"")]
)
def test_a_face_across_a_panoramas_seam_is_one_and_covered_on_both_sides(tmp_path, head, shift, tags):
    sphere = np.full((500, 1000, 3), 120, np.uint8)
    sphere[120:376, :256] = head
    source = saved(tmp_path / "a.webp", np.roll(sphere, -shift, axis=1), xmp=tags, lossless=True)
    faces, _, output = exported(source)
    assert [face.problem for face in faces if face.box[1] < 120 + FACE[0].stop] == [fitness.ON_SEAM]
    seen = np.roll(read_photo(output).pixels, shift, axis=1)[120:376, :256]
    for half in (np.s_[:, :30], np.s_[:, 35:]):
        assert likeness(seen[FACE][half][..., 1], head[FACE][half][..., 1]) < 0.2


@pytest.mark.parametrize("off_pole", [0, 70])
def test_a_face_straight_below_a_panoramas_camera(tmp_path, head, off_pole):
    down, around = np.mgrid[:400, :800].astype(np.float32)
    reach, angle = 1.4 * (400 - down), around / 800 * 2 * np.pi
    x, y = 128 + reach * np.cos(angle), 115 + off_pole + reach * np.sin(angle)
    sphere = cv2.remap(head, x, y, cv2.INTER_LINEAR, borderValue=(120, 120, 120))
    faces, _, output = exported(saved(tmp_path / "a.webp", sphere, xmp=stills.SPHERE, lossless=True))
    on_face = (np.abs(x - 128) < 30) & (np.abs(y - 125) < 35)
    before, after = (
        cv2.Laplacian(each[..., 1], cv2.CV_32F)[on_face] for each in (sphere, read_photo(output).pixels)
    )
    assert faces and abs(np.corrcoef(before, after)[0, 1]) < 0.2


@pytest.mark.parametrize("suffix", [".png", ".tga"])
def test_a_face_in_oblong_pixels(tmp_path, head, suffix):
    write_photo(Photo(cv2.resize(head, (128, 640)), dpi=(60, 300)), source := tmp_path / f"a{suffix}")
    assert any(share_inside((50, 235, 28, 150), face.box) == 1 for face in faces_in(read_photo(source), find))


def test_a_box_with_room_for_someone_else_is_covered_whole(head):
    canvas = np.hstack([head, np.full_like(head, 120)])
    found = face_in_box(canvas, box := (60, 40, 400, 160))
    assert found.problem and share_inside(box, found.box) == 1


def test_a_box_with_room_for_a_small_face_beside_is_covered_whole(head):
    (face,) = find(head)
    x, y, width, height = face.box
    assert face_in_box(head, (x - 0.2 * width, y, 1.4 * width, height)).problem is None
    assert face_in_box(head, (x, y, 1.5 * width, height)).problem == fitness.WHOLE_BOX
