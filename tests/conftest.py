import signal

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.server_fixtures"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores SIGINT, and the subprocesses of tests would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home_directory(tmp_path, monkeypatch):
    """Keep every test, and every command that it starts, out of the user's own directories."""
    monkeypatch.setenv("CRAZY_EIGHTS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
