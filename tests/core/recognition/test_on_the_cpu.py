import subprocess
import sys

import numpy as np
import pytest

from guise.core import devices
from guise.core.model_set import Models
from guise.core.model_store import read_model
from guise.core.recognition.crops import INNER_POINTS
from guise.core.suppression import suppressor


def test_the_recogniser_extracts_the_released_templates(portrait):
    recogniser = Models(device="cpu").built_in
    (template,) = recogniser.extract([(portrait, np.add(INNER_POINTS, (185, 72)))])
    assert recogniser.id == "858efc33d8930dde"
    assert template[:4] == pytest.approx([0.06193, 0.02811, -0.01484, 0.00133], abs=1e-5)


def test_eight_bits_hardly_move_a_comparison(views):
    recogniser = Models(device="cpu").built_in
    quick, exact = recogniser.embed(views), recogniser.comparable(recogniser.extract(views))
    assert quick @ quick.T == pytest.approx(exact @ exact.T, abs=0.02)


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
