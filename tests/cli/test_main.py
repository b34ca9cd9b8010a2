"""The command group: its imports at start-up, and its reports of errors."""

import re
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from crazy_eights.cli import play
from crazy_eights.cli.main import main
from crazy_eights.util.errors import RequestRejectedError, ServerPasswordError, UserError
from tests.support.games import SAMPLE_REPLAY_PATH
from tests.support.plain_client import run_command


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (ServerPasswordError("bad_password", "wrong"), "wrong (see --server-password)"),
        (RequestRejectedError("bad_password", "wrong"), "wrong (see --password)"),
        (RequestRejectedError("table_full", "full"), "full"),
        (UserError("other"), "other"),
    ],
)
def test_join_without_terminal_names_option_only_for_password_error(monkeypatch, error, expected):
    frontend = Mock(run_session=Mock(side_effect=error))
    monkeypatch.setattr(play, "load_frontend", lambda _: frontend)
    result = CliRunner().invoke(main, ["join", "127.0.0.1"])
    assert (result.exit_code, result.output) == (1, f"Error: {expected}\n")
    assert frontend.run_session.call_count == 1


@pytest.mark.parametrize(
    ("args", "excluded_modules"),
    [
        (["--help"], "msgspec"),
        (["stats"], "asyncio"),
        (["replay", SAMPLE_REPLAY_PATH], "trio|prompt_toolkit"),
    ],
)
def test_command_at_startup_imports_only_required_modules(args, excluded_modules):
    import_log = run_command(*args, PYTHONPROFILEIMPORTTIME="1")
    assert re.search(r"\| +click$", import_log, re.MULTILINE)
    assert not re.search(rf"\| +({excluded_modules})$", import_log, re.MULTILINE)


def test_interrupt_during_imports_prints_no_traceback(tmp_path):
    (tmp_path / "click.py").write_text("raise KeyboardInterrupt")
    assert run_command("play", exit_code=1, PYTHONPATH=str(tmp_path)) == ""
