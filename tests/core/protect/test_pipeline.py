from dataclasses import replace
from statistics import mode

import cv2
import numpy as np
import pytest
from scipy.special import logit

from guise.core.analysis.masks import masks_of
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.domain.attempt import Attempt
from guise.core.domain.face import Face, keypoints_of
from guise.core.domain.recipe import IDENTITIES, Recipe, Target
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import EYES, MOUTH
from guise.core.media.photo.photo import read_photo
from guise.core.mmda import edits
from guise.core.protect.pipeline import analyse, keypoints_after, render
from guise.core.render.portraits import semantic_faces
from guise.core.render.tone import tone_change
from tests.loaded import MODELS, analysed

STRONG = {"gender": Target(("male",), 2.5), "race": Target(("black",), 2.5), "age": Target(("old",), 2.5)}


@pytest.fixture(scope="module")
def analysis(portrait):
    return analysed(portrait)


def altered(pixels, analysis, **fields):
    return render(pixels, [analysis], [Recipe(**{"seed": 1} | fields)])


def refitted(pixels, analysis):
    return fit_mesh(pixels, Region.around(analysis.face.landmarks))


@pytest.mark.parametrize("fields", [{"identity": "keep"}, {"action": "spare", **STRONG}])
def test_keeping_everything_returns_the_very_same_pixels(portrait, analysis, fields):
    assert (altered(portrait, analysis, **fields) == portrait).all()


@pytest.mark.parametrize("identity", IDENTITIES)
def test_pixels_away_from_the_person_never_change(portrait, analysis, identity):
    residual = tuple(analysis.model.draw_identity(2))
    changed = (altered(portrait, analysis, identity=identity, residual=residual, **STRONG) != portrait).any(
        axis=2
    )
    x, y, width, height = map(round, analysis.face.box)
    assert changed[y : y + height, x : x + width].mean() > 0.8
    changed[: y + 2 * height, x - width * 3 // 4 : x + width * 7 // 4] = False
    assert not changed.any()


def test_a_recipe_decides_the_pixels(portrait, analysis):
    first = altered(portrait, analysis)
    assert (altered(portrait, analysed(portrait)) == first).all()
    assert (altered(portrait, analysis, seed=2) != first).any() and (
        render(portrait, [analysis], [Recipe(seed=1)], [Attempt(1)]) != first
    ).any()


def test_a_preview_is_the_export_at_a_smaller_size(portrait):
    large = cv2.resize(portrait, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    analysis, recipe = analysed(large), Recipe(seed=1, race=STRONG["race"])
    small, export = (
        cv2.resize(each, (512, 512), interpolation=cv2.INTER_AREA)
        for each in (large, render(large, [analysis], [recipe]))
    )
    preview = render(small, [analysis], [recipe], scale=0.5)
    assert cv2.absdiff(preview, export).sum() < 0.12 * cv2.absdiff(small, export).sum()


@pytest.mark.parametrize(
    ("attribute", "name"), [("gender", "male"), ("race", "black"), ("race", "east-asian"), ("age", "old")]
)
def test_an_edit_shows_in_the_picture(portrait, analysis, attribute, name):
    before, target = analysis.reading[attribute], {attribute: Target((name,), 2)}
    kept, replaced = (
        analysed(altered(portrait, analysis, identity=each, **target)).reading[attribute]
        for each in ("keep", "replace")
    )
    assert logit(kept[name]) > logit(before[name]) + 2
    assert max(replaced, key=replaced.get) == name != max(before, key=before.get)


def test_a_new_face_keeps_the_pose_and_the_smile(portrait, analysis):
    before, mesh = analysis.fit, refitted(altered(portrait, analysis), analysis)
    pose = analysis.model.basis.reference.pose(mesh)
    assert abs(pose.yaw - before.sample.pose.yaw) < 0.06 and abs(pose.pitch - before.sample.pose.pitch) < 0.12
    assert np.ptp(mesh[MOUTH, 1]) == pytest.approx(np.ptp(before.landmarks[MOUTH, 1]), rel=0.25)


def test_the_check_knows_where_the_features_went(portrait, analysis):
    found = np.array(
        [keypoints_of(refitted(altered(portrait, analysis, seed=n), analysis)) for n in range(4)]
    )
    expected = [keypoints_after(analysis, Recipe(seed=n)) for n in range(4)]
    assert np.abs(expected - found).mean() < 0.6 * np.abs(analysis.face.keypoints - found).mean()


def test_the_tone_carries_from_the_brow_to_the_neck(portrait, analysis):
    result, mesh = (
        altered(portrait, analysis, identity="keep", race=Target(("black",), 2)),
        analysis.face.landmarks,
    )
    for x, y in np.array([mesh[9, :2], mesh[50, :2], mesh[152, :2] + (-6, 8)]).astype(int):
        spot = np.s_[y - 1 : y + 2, x - 1 : x + 2]
        red, green, blue = result[spot].mean(axis=(0, 1))
        assert result[spot].mean() < 0.8 * portrait[spot].mean() and red > green > blue


def test_a_grey_photo_stays_grey(portrait):
    grey = cv2.cvtColor(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    assert np.ptp(altered(grey, analysed(grey), **STRONG), axis=2).max() <= 3


@pytest.mark.parametrize("part", [np.s_[:, 190:], np.s_[75:], np.s_[:165]])
def test_a_face_at_the_pictures_edge_is_altered(portrait, analysis, part):
    pixels, corner = (
        np.ascontiguousarray(portrait[part]),
        np.indices((512, 512))[::-1].T.swapaxes(0, 1)[part][0, 0],
    )
    face = replace(analysis.face, landmarks=analysis.face.landmarks - [*corner, 0])
    cut = analyse(pixels, face, analysis.models)
    x, y = face.landmarks[1, :2].astype(int)
    assert cut.alterable and (altered(pixels, cut, **STRONG)[y, x] != pixels[y, x]).any()


def test_a_face_without_a_mesh_is_covered_with_its_reason(portrait):
    analysis = analyse(portrait, Face((180, 70, 90, 100), 0.9, problem="too small"), MODELS)
    assert (analysis.outcome(Recipe()).action, analysis.problem, analysis.reading) == (
        "covered",
        "too small",
        {},
    )
    assert np.ptp(altered(portrait, analysis, cover="solid")[70:170, 180:270], axis=(0, 1)).max() == 0


def test_video_frames_move_the_reading_slowly(portrait, analysis):
    other = altered(portrait, analysis, identity="keep", race=Target(("black",), 2))
    steady, sudden = analysis, analyse(other, analysis.face, analysis.models)
    for _ in range(30):
        steady = analyse(other, analysis.face, analysis.models, steady=steady)
    moved, whole = (
        each.reading["race"]["black"] - analysis.reading["race"]["black"] for each in (steady, sudden)
    )
    assert 0.05 * whole < moved < 0.5 * whole


def test_semantic_faces_show_each_class():
    faces = dict(semantic_faces(MODELS.face_model))
    assert {"mean", "gender: male", "age: old", "identity 1"} < set(faces)
    assert faces["race: black"][80:120, 60:110].mean() < faces["race: white"][80:120, 60:110].mean()


def test_a_new_face_leaves_no_piece_of_the_spectacles(portrait2):
    analysis = analysed(portrait2)
    for x, y in analysis.face.landmarks[[156, 383], :2].astype(int):
        corner = np.s_[y - 10 : y + 10, x - 5 : x + 5, 0]
        assert portrait2[corner].min() < 50 and altered(portrait2, analysis)[corner].min() > 70


@pytest.fixture(scope="module")
def in_dark_glasses(portrait, analysis):
    pixels, lenses = portrait.copy(), np.zeros(portrait.shape[:2], np.uint8)
    left, right = (analysis.face.landmarks[eye, :2].mean(axis=0).astype(int).tolist() for eye in EYES)
    cv2.line(lenses, left, right, 1, 4)
    for x, y in (left, right):
        cv2.ellipse(lenses, (x, y + 3), (18, 14), 0, 0, 360, 1, cv2.FILLED)
    pixels[lenses > 0] = (20, 20, 28)
    return pixels, lenses > 0, analysed(pixels)


@pytest.mark.parametrize("identity", ["replace", "pseudonym", "average"])
def test_a_new_face_takes_dark_glasses_off_and_has_eyes(in_dark_glasses, identity):
    pixels, lenses, analysis = in_dark_glasses
    result = altered(pixels, analysis, identity=identity)
    mesh, grey = refitted(result, analysis).astype(int), result.mean(axis=2)
    eyes = fill([mesh[eye] for eye in EYES], lenses.shape[::-1]) > 0
    assert (result[lenses & ~eyes].max(axis=1) < 50).mean() < 0.05
    for x, y, _ in mesh[[468, 473]]:
        assert grey[y - 1 : y + 2, x - 1 : x + 2].min() < 0.5 * grey[y, x - 7 : x + 8].max()


@pytest.mark.parametrize(
    "fields", [{"identity": "keep", "age": Target(("old",))}, {"identity_strength": 0.5}]
)
def test_dark_glasses_stay_whole_while_any_of_the_face_does(in_dark_glasses, fields):
    pixels, lenses, analysis = in_dark_glasses
    assert np.median(altered(pixels, analysis, **fields)[lenses]) < 40


def test_eyes_that_glare_has_wiped_out_are_painted_anew(portrait2):
    clear = analysed(portrait2)
    eyes = fill([clear.face.landmarks[eye] for eye in EYES], portrait2.shape[1::-1])
    veil = 0.7 * cv2.GaussianBlur(cv2.dilate(eyes, None, iterations=4), (0, 0), 2)[..., None]
    glaring = (portrait2 + veil * (np.array([200, 180, 170]) - portrait2)).astype(np.uint8)
    result = altered(glaring, analyse(glaring, clear.face, MODELS))
    assert clear.fit.sample.masks.eyes.min() > 0.9
    for x, y, _ in refitted(result, clear)[[468, 473]].astype(int):
        assert result[y - 2 : y + 3, x - 2 : x + 3].mean() < 90


def test_eyes_behind_a_lens_that_shows_nothing_of_them_are_painted_anew(portrait2):
    sample = analysed(portrait2).fit.sample
    zones, parsing = MODELS.face_model.basis.zones, MODELS.parser.parse(portrait2, sample.alignment.landmarks)
    tinted = np.where(zones.eyes[..., None] > 0.5, np.uint8(40), sample.pixels)
    assert masks_of(sample.pixels, parsing, sample.alignment, zones).eyes.min() > 0.9
    assert not masks_of(tinted, parsing, sample.alignment, zones).eyes.any()


def test_a_new_face_is_as_soft_as_its_photo(portrait2):
    soft = cv2.GaussianBlur(portrait2, (0, 0), 2.5)
    sharp, blurred = (
        analysed(altered(each, analysed(each))).fit.traits.look.sharpness for each in (portrait2, soft)
    )
    assert blurred < 0.6 * sharp


def test_fair_hair_is_not_taken_for_skin(portrait, analysis):
    fringe = np.s_[45:65, 200:245]
    result = altered(portrait, analysis, identity="keep", age=Target(("old",), 2))
    assert np.ptp(result[fringe], axis=2).mean() < 0.4 * np.ptp(portrait[fringe], axis=2).mean()


def test_pale_skin_does_not_turn_ashen_when_darkened():
    pale, line = np.array([5.29, 0.11, 0.1]), MODELS.face_model.basis.skin_line
    darkened = pale + tone_change(np.array([-0.7, 0.07, 0.11]), pale, line, 1)
    assert darkened[0] < 4.8 and darkened[1:].min() > 0.28


def test_a_sepia_photo_stays_in_its_tones(portrait):
    tones = np.clip(np.arange(256)[:, None] * [1.0, 0.87, 0.66] + [14, 6, 0], 0, 255).round().astype(np.uint8)
    sepia = tones[cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)]
    for fields in ({}, STRONG, {"identity": "keep", "gender": Target(("male",))}):
        result = altered(sepia, analysed(sepia), **fields)
        colours = result[(result != sepia).any(axis=2)].astype(int)
        assert len(colours) > 5000 and np.abs(colours[:, None] - tones).max(axis=2).min(axis=1).max() <= 8


@pytest.mark.parametrize(
    "fields", [{}, STRONG, {"action": "cover"}, {"action": "cover", "cover": "pixelate"}]
)
def test_the_mask_holds_every_changed_pixel_and_little_else(portrait, analysis, fields):
    mask = np.zeros(portrait.shape[:2], bool)
    changed = (render(portrait, [analysis], [Recipe(seed=1, **fields)], changed=mask) != portrait).any(axis=2)
    assert not (changed & ~mask).any() and mask.sum() < 1.1 * changed.sum()


def test_spectacles_stay_when_asked_to(portrait2):
    analysis = analysed(portrait2)
    kept, removed = (altered(portrait2, analysis, spectacles=each) for each in ("keep", "remove"))
    apart = cv2.absdiff(kept, removed).max(axis=2) > 40
    assert apart.sum() > 300 and kept[apart].mean() < 0.7 * removed[apart].mean()


def test_a_thing_in_front_stays_in_front_and_keeps_its_colour(portrait, analysis):
    pixels, (x, y) = portrait.copy(), analysis.face.landmarks[172, :2].astype(int)
    cv2.line(pixels, (x - 40, y + 90), (x + 4, y + 2), (30, 30, 34), 13)
    cv2.circle(pixels, (x + 6, y), 15, (30, 60, 170), cv2.FILLED)
    result, head = altered(pixels, analysed(pixels), **STRONG), np.s_[y - 5 : y + 6, x + 2 : x + 12]
    assert cv2.absdiff(result, pixels)[head].mean() < 6


def test_hair_takes_no_skin_tone(portrait, analysis, monkeypatch):
    monkeypatch.setattr("guise.core.render.renderer._DARKEST", 0)
    fringe = np.s_[45:60, 200:245]
    result = altered(portrait, analysis, identity="keep", race=Target(("black",), 2))
    assert result[fringe].mean() == pytest.approx(portrait[fringe].mean(), rel=0.05)


def test_another_race_darkens_fair_hair_to_its_top_and_not_the_wall(portrait, analysis):
    result = altered(portrait, analysis, race=Target(("east-asian",), 2))
    for hair in (np.s_[45:60, 200:245], np.s_[22:28, 215:245]):
        assert result[hair].mean() < 0.7 * portrait[hair].mean()
    assert np.array_equal(result[:8, 180:280], portrait[:8, 180:280])


@pytest.mark.parametrize("photo", ["portrait", "portrait2"])
def test_a_new_face_keeps_what_the_sliders_keep(request, photo):
    analysis = analysed(pixels := request.getfixturevalue(photo))
    readings = [analysed(altered(pixels, analysis, seed=seed)).reading for seed in range(6)]
    before = [max(shares, key=shares.get) for shares in analysis.reading.values()]
    after = [mode(max(each[name], key=each[name].get) for each in readings) for name in analysis.reading]
    assert before == after


def eye_distance_over_the_average_faces(analysis, seeds):
    """A new face does not have the old one's proportions, so it is no use to compare with those."""
    average, *drawn = (
        np.linalg.norm(np.subtract(*keypoints_after(analysis, recipe)[:2]))
        for recipe in (Recipe(identity="average"), *(Recipe(seed=seed) for seed in seeds))
    )
    return np.mean(drawn) / average


def test_drawn_eyes_are_on_average_as_far_apart_as_the_average_faces(portrait, monkeypatch):
    monkeypatch.setitem(edits._LEAN, "replace", 0)  # which takes each person's eyes another way
    assert eye_distance_over_the_average_faces(analysed(portrait), range(12)) == pytest.approx(1, rel=0.05)


def test_over_many_people_the_lean_leaves_the_eyes_as_far_apart(shared_data):
    people = (analysed(read_photo(path).pixels) for path in sorted(shared_data.glob("london/*.jpg"))[::6])
    adults = [each for each in people if each.fit and not each.child]
    ratios = [eye_distance_over_the_average_faces(each, (2 * n, 2 * n + 1)) for n, each in enumerate(adults)]
    assert len(ratios) > 20 and np.mean(ratios) == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("identity", ["replace", "average"])
def test_no_mark_on_the_old_skin_reaches_the_new_face(portrait2, identity):
    analysis = analysed(portrait2)
    marked, (x, y) = portrait2.copy(), analysis.face.landmarks[425, :2].astype(int)
    cv2.circle(marked, (x, y), 3, (90, 50, 40), cv2.FILLED)
    plain = altered(portrait2, analysis, identity=identity)
    result = altered(marked, analyse(marked, analysis.face, analysis.models), identity=identity)
    near = np.s_[y - 15 : y + 16, x - 15 : x + 16]
    assert cv2.absdiff(result, plain)[near].max() < 0.3 * cv2.absdiff(marked, portrait2)[near].max()
