import pytest

from guise.core import devices


@pytest.fixture(autouse=True)
def no_notices(monkeypatch):
    """They last as long as the process, and would reach later tests."""
    monkeypatch.setattr(devices, "notices", [])
