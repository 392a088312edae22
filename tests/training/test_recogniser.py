import numpy as np
import pytest
import torch

from guise.core.recognition.crops import INNER_POINTS, inner_crop, without_context
from guise.core.recognition.recogniser import KIND, Recogniser
from guise.core.recognition.verification import unit
from guise.training.augment import augmented_crop
from guise.training.export import save_network
from guise.training.recogniser_fit import class_means, stacked, within_whitening
from guise.training.recogniser_network import FaceNetwork


def test_a_new_network_is_stored_in_a_file_that_the_recogniser_runs(tmp_path, portrait):
    network, face = FaceNetwork().eval(), (portrait, INNER_POINTS + 100)
    crops = stacked([without_context(inner_crop(*face))])
    save_network(network, crops, tmp_path / "new", KIND, {"id": "new"})
    expected = unit(network(crops).detach().numpy())
    assert Recogniser(tmp_path / "new", "cpu").extract([face]) == pytest.approx(expected, abs=1e-3)


def test_whitening_evens_out_each_persons_variation():
    torch.manual_seed(0)
    labels = torch.arange(50).repeat(8)
    rows = 5 * torch.randn(50, 4)[labels] + torch.randn(400, 4) @ torch.randn(4, 4)
    rows = rows @ within_whitening(rows, labels, 0)
    spread = rows - class_means(rows, labels)[labels]
    assert (spread.T @ spread / 400).numpy() == pytest.approx(np.eye(4), abs=0.01)


def test_augmentation_is_seeded(portrait):
    crops = [augmented_crop(portrait, INNER_POINTS + 100, np.random.default_rng(seed)) for seed in (1, 1, 2)]
    assert np.array_equal(crops[0], crops[1])
    assert not np.allclose(crops[0], crops[2])
