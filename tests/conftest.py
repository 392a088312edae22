import os
import random
import secrets
import sys
import threading
import traceback
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["GUISE_MODELS"] = os.devnull  # for what is made as tests are collected, or once for many

# Guise draws its seeds, keys and voices from the system. A test must pass or fail the same way every time.
_draws = SimpleNamespace(node="", streams={})


def _chance():
    """A stream for each module that draws, on the main thread or off it. With one for all, a seed would
    depend on how many files a timer or another thread had named before it."""
    names = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    module = next(name for name in names if name not in (__name__, "secrets"))
    label = f"{_draws.node} {module} {threading.current_thread() is threading.main_thread()}"
    return _draws.streams.setdefault(label, random.Random(label))


secrets.randbits = lambda count: _chance().getrandbits(count)
secrets.token_bytes = lambda count: _chance().randbytes(count)


def pytest_collectstart(collector):
    _draws.node = collector.nodeid


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    _draws.node, _draws.streams = item.nodeid, {}
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path_factory, monkeypatch):
    """No test sees the user's list of exports, presets or fetched models. Nor does a worker."""
    state = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("GUISE_MODELS", str(state / "models"))
    monkeypatch.setenv("XDG_STATE_HOME", str(state))
    monkeypatch.setenv("XDG_CACHE_HOME", str(state))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(state))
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
