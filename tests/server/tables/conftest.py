"""Two clients that behave as the interactive client does."""

import pytest


@pytest.fixture
def ada(harness):
    return harness.connect_player("ada", person=True, updates=True)


@pytest.fixture
def bo(harness):
    return harness.connect_player("bo", person=True, updates=True)
