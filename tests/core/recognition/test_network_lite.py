import subprocess
import sys

import numpy as np
import pytest
import torch

from guise.core import devices
from guise.core.domain.errors import ModelError
from guise.core.model_files import shipped
from guise.core.model_store import Stored, fingerprint, read_model, write_model
from guise.core.recognition import recogniser
from guise.core.recognition.crops import inner_crop, without_context
from guise.core.recognition.matcher import RECOGNISER_FILE
from guise.core.recognition.network import FaceNetwork
from guise.core.recognition.network_lite import FEATURES_FILE, LiteNetwork
from guise.core.suppression import suppressor


@pytest.fixture(scope="module")
def stored():
    return read_model(shipped(RECOGNISER_FILE), recogniser.KIND)


def test_it_gives_torchs_templates(stored, views):
    crops = np.stack([without_context(inner_crop(*view)) for view in views])
    expected = FaceNetwork.with_weights(stored.arrays)(torch.from_numpy(crops)).detach().numpy()
    network = LiteNetwork(stored.arrays, fingerprint(stored.arrays), shipped(FEATURES_FILE))
    assert network(crops)[0] == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("variant", ["hardened", "paper"])
def test_the_suppressor_gives_torchs_codes(variant):
    ours = suppressor.Suppressor(variant, "cpu")
    stored = read_model(ours.path, suppressor.KIND)
    templates = np.random.default_rng(0).normal(0, 0.04, (5, ours.size))
    expected = suppressor._on_gpu(stored.arrays, stored.facts["layers"], "cpu")(templates)[0]
    assert ours.runner(templates)[0] == pytest.approx(expected, abs=1e-5 * np.abs(expected).max())


def test_the_cpu_needs_no_torch():
    device = "cpu" if devices._torch_may_have_gpu() else "auto"
    program = (
        "import sys; from guise.core.suppression.gender import Models, load_pair; "
        f"print(load_pair('paper', Models(device={device!r}))[0].device, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["CPU", "False"]


@pytest.mark.parametrize("name", ["layer2.0.conv1.weight", "head.weight"])
def test_the_weights_of_another_network_are_refused(stored, tmp_path, name):
    other = Stored({**stored.arrays, name: stored.arrays[name][:, :50]}, stored.facts)
    write_model(tmp_path / "other", recogniser.KIND, other)
    with pytest.raises(ModelError, match="do not fit"):
        recogniser.Recogniser(tmp_path / "other", "cpu")
