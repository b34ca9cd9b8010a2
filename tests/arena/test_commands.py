"""Argument errors of `arena`, `tournament` and `check`."""

import pytest

from tests.support.arena import run_command


@pytest.mark.parametrize(
    ("command_line", "expected_text"),
    [
        ("arena steady", "2 to 10 players"),
        ("arena steady bot.py", "did you mean py:bot.py"),
        ("arena steady bot.py:Careful", "did you mean py:bot.py:Careful"),
        ("arena steady py:missing.py --workers 1", "there is no file missing.py"),
        ("arena steady sharp --set draw_limit=many", "draw_limit cannot be"),
        ("arena steady sharp --games 0", "--games"),
        ("arena steady sharp --lost-only", "needs --save"),
        ("arena steady sharp --only 3", "needs the --seed"),
        ("arena steady sharp --margin 0.1", "need --until-sure"),
        ("arena steady sharp --until-sure --margin nan", "--margin"),
        ("arena steady sharp --json --csv", "not both"),
        ("arena steady sharp --resume", "no unfinished run"),
        ("tournament steady", "two players or more"),
        ("check steady", "choose py:FILE[:NAME] or cmd:COMMAND"),
    ],
)
def test_command_with_invalid_arguments_explains_the_error(command_line, expected_text):
    result = run_command(*command_line.split())

    assert result.exit_code != 0
    assert expected_text in result.stderr


@pytest.mark.parametrize("command", [["check"], ["arena", "steady"]])
@pytest.mark.parametrize(
    ("player", "suggestion"),
    [
        ("perl bot.pl", 'did you mean "cmd:perl bot.pl"'),
        ("python bot.py", 'did you mean "cmd:python bot.py"'),
        ("bot.pl", '"cmd:PROGRAM bot.pl"'),
    ],
)
def test_player_without_prefix_gets_suggestion(command, player, suggestion, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.pl").touch()

    assert suggestion in run_command(*command, player).stderr
