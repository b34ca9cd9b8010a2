import pytest

pytest.register_assert_rewrite("tests.compatibility.support")

from tests.compatibility.support import Sandbox  # noqa: E402


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox(tmp_path)
