from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from guise.core.detection import attributes, parser
from guise.core.domain.errors import ModelError
from guise.core.model_files import shipped
from guise.core.model_store import Stored, write_model
from guise.core.networks import Network, as_batch
from guise.training.export import save_network


class TwoWays(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(4, 64, 3, 2, 1), nn.BatchNorm2d(64), nn.ReLU())
        self.on = nn.Conv2d(64, 64, 3, 1, 1)

    def forward(self, picture):
        small = self.down(picture)
        return self.on(small), small


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    torch.manual_seed(0)
    module, path = TwoWays().eval(), tmp_path_factory.mktemp("network") / "two.safetensors"
    save_network(module, torch.rand(1, 4, 16, 16), path, "toy", {"steps": 3})
    return module, path


def test_threads_at_many_sizes_each_get_torchs_answer(saved):
    module, path = saved
    network = Network(path, "toy")
    cases = [torch.rand(2, 4, *size) for size in np.random.default_rng(0).integers(2, 6, (60, 2)) * 8]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda case: network(case.numpy()), cases))
    for case, found in zip(cases, results, strict=True):
        for ours, theirs in zip(found, module(case), strict=True):
            np.testing.assert_allclose(ours, theirs.detach().numpy(), atol=0.02)


def test_the_file_holds_its_facts_and_weights_in_three_bytes_each(saved):
    module, path = saved
    assert Network(path, "toy").facts["steps"] == 3
    assert path.stat().st_size < 3.5 * sum(weights.numel() for weights in module.parameters())


@pytest.mark.parametrize(
    ("owner", "file"), [(parser, parser.PARSER_FILE), (attributes, attributes.READER_FILE)]
)
def test_eight_bits_cost_little_on_a_face(portrait, owner, file):
    batch = as_batch(cv2.resize(portrait[30:230, 125:325], (owner.CROP.side,) * 2))
    network = Network(shipped(file), owner.KIND)
    ours, exact = np.hstack(network(batch)), np.hstack(network.in_full_precision(batch))
    assert 0 < np.linalg.norm(ours - exact) <= 0.05 * np.linalg.norm(exact)


def test_a_file_without_a_network_is_refused_by_name(tmp_path):
    path = tmp_path / "broken.safetensors"
    write_model(path, "toy", Stored(dict.fromkeys(("graph", "lite"), np.ones(9, np.uint8)), {}))
    with pytest.raises(ModelError, match=r"broken\.safetensors"):
        Network(path, "toy")


def test_weights_that_half_precision_cannot_hold_leave_no_file(tmp_path):
    module, path = nn.Conv2d(16, 16, 3), tmp_path / "tiny.safetensors"
    nn.init.constant_(module.weight, 1e-9)
    nn.init.zeros_(module.bias)
    with pytest.raises(ValueError, match="disagree"):
        save_network(module, torch.rand(1, 16, 8, 8), path, "toy")
    assert not path.exists()


def test_a_picture_becomes_planes_from_0_to_1():
    batch = as_batch(np.full((2, 5, 3), (0, 51, 255), np.uint8))
    assert (batch.shape, batch.dtype) == ((1, 3, 2, 5), np.float32)
    np.testing.assert_allclose(batch[0, :, 1, 4], (0, 0.2, 1))
