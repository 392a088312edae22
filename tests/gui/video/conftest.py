import pytest


@pytest.fixture
def user(new_user):
    """With nothing stubbed."""
    return new_user()
