import cv2
import numpy as np
import pytest

from guise.core.detection.mesh import fit_mesh
from guise.core.domain.errors import ModelError
from guise.core.domain.face import keypoints_of
from guise.core.media.photo.photo import read_photo
from guise.core.recognition.comparison import Counterpart, closest, neighbourhood, realigned
from guise.core.recognition.crops import INNER_POINTS, inner_crop, without_context
from guise.core.recognition.matcher import CAUGHT_STRANGERS
from guise.core.recognition.sface import SFace
from guise.core.recognition.verification import pair_scores
from guise.core.tables import read_table
from guise.training.fairface import REGION
from tests.loaded import MODELS


@pytest.fixture(params=["built-in", "sface"])
def matcher(request):
    if request.param == "built-in":
        return MODELS.matcher
    folder = request.getfixturevalue("shared_data") / "test-models"
    return SFace(folder / "face_recognition_sface_2021dec_int8bq.onnx")


def test_a_turned_shrunk_and_darkened_face_matches_and_a_stranger_does_not(matcher, views):
    (pixels, keypoints), stranger = views
    turn = cv2.getRotationMatrix2D((256, 200), 25, 0.7)
    moved = cv2.warpAffine(pixels // 2, turn, (512, 512)), keypoints @ turn[:, :2].T + turn[:, 2]
    templates = matcher.embed([views[0], moved, stranger])
    assert np.linalg.norm(templates, axis=1) == pytest.approx(1, abs=1e-5)
    assert templates[0] @ templates[1] > 0.8 > matcher.threshold > matcher.catch_threshold
    assert templates[0] @ templates[2] < matcher.threshold
    assert matcher.embed([]).shape == (0, templates.shape[1])


def test_a_template_does_not_depend_on_its_batch(views):
    matcher = MODELS.matcher
    together = matcher.embed(views * 10)
    assert together.shape == (20, 512)
    assert together[-1] == pytest.approx(matcher.embed(views[1:])[0], abs=1e-5)


def test_context_and_light_do_not_reach_the_network(views):
    crop = inner_crop(*views[0]).astype(np.float32)
    changed = crop * (0.9, 0.7, 0.6) + 20
    changed[:6, :6] = 255
    assert without_context(changed) == pytest.approx(without_context(crop), abs=0.03)


def test_a_featureless_face_at_the_edge_gives_a_finite_template():
    assert np.isfinite(MODELS.matcher.embed([(np.zeros((30, 30, 3), np.uint8), INNER_POINTS)])).all()


def test_sface_that_is_not_installed_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("GUISE_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match="guise models get sface"):
        _ = MODELS.but(matcher="sface").matcher


def test_a_neighbourhood_holds_all_that_is_read(matcher, views):
    part = neighbourhood(*views[0])
    assert part[0].size < views[0][0].size / 2
    assert closest(matcher, views[0], [part]).similarity > 0.99


def test_moving_a_face_does_not_pass_for_changing_it(views):
    matcher, (pixels, keypoints) = MODELS.matcher, views[0]
    moved = np.roll(pixels, 14, axis=1)
    assert closest(matcher, views[0], [(moved, keypoints)]).similarity < 0.7
    assert closest(matcher, views[0], [realigned(moved, keypoints)]).similarity > 0.9


def find_again(matcher, view, altered, found):
    return Counterpart(view[0], altered, found).find(matcher, view[1])


def test_a_face_is_found_again_in_its_place_or_elsewhere(views):
    matcher, (pixels, keypoints) = MODELS.matcher, views[0]
    assert find_again(matcher, views[0], cv2.resize(pixels, (768, 768)), []).similarity >= matcher.threshold
    assert find_again(matcher, views[0], np.zeros_like(pixels), []).similarity < matcher.catch_threshold
    elsewhere = np.roll(pixels, 250, axis=0)
    found = find_again(matcher, views[0], elsewhere, [keypoints, keypoints + np.array([0, 250])])
    assert found.similarity >= matcher.threshold
    assert find_again(matcher, views[0], pixels[:, :100], []) is None


def test_a_close_face_is_not_missed_when_the_picture_was_cropped_or_flipped(views, monkeypatch):
    (pixels, keypoints), matcher, shift = views[0], MODELS.matcher, np.array([0, 250])
    monkeypatch.setattr(matcher, "threshold", 2)
    moved = find_again(matcher, views[0], np.roll(pixels, 250, axis=0), [keypoints, keypoints + shift])
    assert max(matcher.catch_threshold, 0.9) < moved.similarity < matcher.threshold
    pixels, covered = np.hstack([pixels, pixels]), np.hstack([pixels, pixels])
    covered[70:170, 180:270] = 170
    twins = [keypoints + np.array([512, 0])] * 2
    assert find_again(matcher, (pixels, keypoints), covered, twins).similarity < matcher.catch_threshold


def test_the_built_in_recogniser_gives_the_templates_that_users_have_stored():
    """Registries and PFRNet files name it by this id. The values are those of the first release."""
    pixels = np.random.default_rng(0).integers(0, 256, (96, 80, 3), np.uint8)
    assert MODELS.built_in.id == "858efc33d8930dde"
    assert MODELS.built_in.extract([(pixels, INNER_POINTS)])[0, :4] == pytest.approx(
        [0.01066, 0.00741, -0.02884, -0.03035], abs=1e-4
    )


@pytest.mark.parametrize("race", ["Black", "East Asian"])
def test_strangers_of_one_race_are_no_more_alike_than_the_bars_allow(shared_data, race):
    rows = [
        row
        for row in read_table(shared_data / "fairface/labels.csv", ("file", "race"))
        if row["race"] == race
    ]
    photos = [read_photo(shared_data / "fairface" / row["file"]).pixels for row in rows[-40:]]
    meshes = [(each, fit_mesh(each, REGION, passes=1)) for each in photos]
    faces = [(pixels, keypoints_of(mesh)) for pixels, mesh in meshes if mesh is not None]
    scores = pair_scores(MODELS.matcher.embed(faces), np.arange(len(faces)))[1]
    assert np.mean(scores >= MODELS.matcher.catch_threshold) < 2.5 * CAUGHT_STRANGERS


def test_an_extracted_template_can_be_made_comparable_any_number_of_times(matcher, views):
    once = matcher.comparable(matcher.extract(views))
    assert (once * matcher.embed(views)).sum(axis=1) == pytest.approx(1, abs=0.005)  # but for 8 bits
    assert matcher.comparable(once) == pytest.approx(once, abs=1e-5)
