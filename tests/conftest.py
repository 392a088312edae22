import os
import random
import secrets
import sys
from pathlib import Path

import numpy as np
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["GUISE_MODELS"] = os.devnull  # for what is made as tests are collected, or once for many

# Guise draws its seeds, keys and voices from the system. A test must pass or fail the same way every time.
_chance = random.Random(0)
secrets.randbits, secrets.token_bytes = _chance.getrandbits, _chance.randbytes


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    _chance.seed(item.nodeid)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path_factory, monkeypatch):
    """No test sees the user's list of exports, or the models that they have fetched. Nor does a worker."""
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("GUISE_MODELS", str(state / "models"))
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    monkeypatch.setenv("XDG_CACHE_HOME", str(state))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(state))


def _frozen(pixels):
    pixels = np.array(pixels)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def portrait():
    from skimage import data

    return _frozen(data.astronaut())


@pytest.fixture(scope="session")
def portrait2():
    from matplotlib import cbook
    from PIL import Image

    return _frozen(Image.open(cbook.get_sample_data("grace_hopper.jpg")))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the measurement data in ../shared/data")
    return folder
