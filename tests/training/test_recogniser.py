import numpy as np
import pytest
import torch

from guise.core.recognition.crops import INNER_POINTS
from guise.core.recognition.network import FaceNetwork
from guise.training.augment import augmented_crop
from guise.training.recogniser import folded
from guise.training.recogniser_fit import class_means, within_whitening


def test_folding_batch_normalisation_keeps_the_function():
    torch.manual_seed(0)
    network, crops = FaceNetwork(folded=False), torch.randn(2, 96, 80, 3)
    with torch.no_grad():
        network(3 * crops + 1)  # moves the running statistics
        assert torch.allclose(folded(network)(crops), network.eval()(crops), atol=1e-4)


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
