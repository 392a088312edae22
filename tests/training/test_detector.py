import numpy as np
import pytest
import torch

from guise.core.detection import judge
from guise.core.detection.proposer import STRIDE, USUAL_SIZE
from guise.core.detection.search import Detector
from guise.core.detection.sighting import Sighting
from guise.training import detector_sets, judge_fit
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import Material, Scene
from guise.training.proposer_fit import fit_proposer, targets_of

FACE = 224 + 122j, 96


@pytest.fixture(scope="module")
def composer(portrait):
    heads = detector_sets._head(portrait, *FACE, None)[None]
    scene, thing = (
        Scene(portrait, np.array([FACE]), True),
        Scene(portrait[280:].copy(), np.zeros((0, 2), complex)),
    )
    return Composer(Material(heads, heads, [scene], [thing], [scene]))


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
        scale = pixels.shape[1] / 512
        return [Sighting(x * scale, 122 * scale, 96 * scale, 0, 0.9) for x in (230, 420)]

    mistakes = judge_fit.mistakes_of(propose, composer.material)
    assert {round(each.centre.real, -1) for each in mistakes if len(each.scene.faces)} == {420}


def test_the_proposer_trains(composer):
    assert fit_proposer(composer, 3)(torch.zeros(1, 4, 32, 32)).isfinite().all()
