import sys

import pytest
from click.testing import CliRunner

from crazy_eights.cli.main import main
from crazy_eights.client.embedded_server import start_embedded_server


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run in an empty directory, and restore `sys.path`, which loading a bot extends."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])


@pytest.fixture
def port():
    with start_embedded_server(None) as port:
        yield port


@pytest.fixture
def run_cli():
    """Return a function that runs `crazy-eights` in this process, and returns its output."""

    def invoke_command(*args, exit_code=0):
        result = CliRunner().invoke(main, [*map(str, args)], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return invoke_command
