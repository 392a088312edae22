import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from guise.core.detection import judge
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.detection.proposer import STRIDE, USUAL_SIZE
from guise.core.detection.search import Detector
from guise.core.detection.sighting import Sighting
from guise.core.media.photo.photo import read_photo
from guise.training import detector_heads, detector_material, judge_fit, proposer_fit
from guise.training.detector_networks import proposer_network
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import HEAD_SIDE, NO_FACES, Material, Scene
from guise.training.face_sets import rows_of
from guise.training.proposer_fit import targets_of


@pytest.fixture(scope="module")
def composer(portrait):
    mesh = fit_mesh(portrait, Region(224, 122, 156))
    face, (depth, points) = detector_material.face_of(mesh), detector_material.relief(mesh)
    head, prop = (detector_material.cut_out(portrait, at, face[1]) for at in (face[0], 250 + 400j))
    hat = prop * (np.arange(HEAD_SIDE) < 28)[:, None, None]
    scene, thing = Scene(portrait, np.array([face]), True), Scene(portrait[280:].copy(), NO_FACES)
    cut_outs = [np.dstack([head, depth])], [head], [hat], [hat], [prop], [prop]
    return Composer(Material(points[None], *cut_outs, [scene], [thing], [scene]))


@pytest.mark.parametrize("angle", [-0.7, 0.7])
def test_a_turned_head_s_nose_lands_where_its_points_say(composer, angle):
    middle, points = (HEAD_SIDE - 1) / 2, composer.material.points[0].copy()
    depth = (composer.material.heads[0][..., 4] - np.float32(128)) / detector_heads.DEPTH_LEVELS
    field, before = np.dstack([detector_heads._COLUMNS, detector_heads._ROWS, depth]), points[6, :2] + middle
    field = detector_heads._turned(field, points[:, ::2], angle)
    after = points[6, :2] + middle
    assert (after[0] - before[0]) * np.sign(angle) > 10
    x, y = np.rint(after - (2 * np.sign(angle), 0)).astype(int)
    assert np.allclose(field[y, x, :2], before, atol=3)


def test_a_profile_is_made_to_look_right_whichever_way_it_looked(shared_data):
    rows = [row for row in rows_of(shared_data / "cfp" / "labels.csv") if row["view"] == "profile"][:4]
    profiles = [read_photo(shared_data / "cfp" / row["file"]).pixels for row in rows]
    for profile, looks_right in zip(profiles, (True, True, True, False), strict=True):
        wanted = profile if looks_right else profile[:, ::-1]
        for given in (profile, profile[:, ::-1].copy()):
            assert np.array_equal(detector_material.looking_right(given), wanted)


def test_a_cell_s_targets_lead_back_to_its_face():
    targets = targets_of(np.array([[43 + 77j, 20j]]), np.array([True]))
    rows, columns = np.nonzero(targets[0])
    _, right, down, size, cos, sin = targets[:6, rows, columns]
    assert len(rows) and np.allclose(STRIDE * (columns + right + 1j * (rows + down)), 43 + 77j)
    assert np.allclose(USUAL_SIZE * np.exp(size) * (cos + 1j * sin), 20j)


def test_the_judge_s_examples_are_labelled_as_the_shipped_judge_reads_them(composer):
    examples, network = judge_fit.Examples(composer), Detector().judge
    drawn = [examples.face() for _ in range(60)]
    read = np.array([network(judge.levelled(image)[None])[0][0, 1:6] for image, _ in drawn])
    wanted = np.array([labels[1:6] for _, labels in drawn])
    # A label with the wrong sign or axis would not go with the reading.
    assert min(np.corrcoef(one, other)[0, 1] for one, other in zip(read.T, wanted.T, strict=True)) > 0.5


def test_a_face_is_never_mined_as_a_mistake(composer):
    def propose(pixels):
        places = np.arange(0, len(pixels), 30)
        return [Sighting(x, y, 100, 0, 0.9) for x in places for y in places]

    ((centre, axis),) = composer.material.scenes[0].faces
    mistakes = [each for each in judge_fit.mistakes_of(propose, composer) if len(each.scene.faces)]
    assert 0.6 < min(abs(each.centre - centre) for each in mistakes) / abs(axis) < 1


def test_training_the_proposer_leaves_its_weights_in_the_checkpoint(composer, tmp_path):
    trained = proposer_fit.fit_proposer(composer, 0, tmp_path / "weights").eval()
    stored, planes = proposer_network().eval(), torch.randn(1, 4, 32, 32)
    stored.load_state_dict(load_file(tmp_path / "weights"))
    assert torch.allclose(stored(planes), trained(planes), atol=1e-4)
