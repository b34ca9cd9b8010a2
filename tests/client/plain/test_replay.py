from tests.support.games import SAMPLE_REPLAY_PATH
from tests.support.plain_client import run_command


def test_replay_commands_with_ascii_output_step_through_game():
    stdin = "next\nback\nhand 2\nend\nnext\nreview bo\n"
    output = run_command("replay", SAMPLE_REPLAY_PATH, stdin=stdin, PYTHONIOENCODING="ascii")
    assert "Move 1. Cy plays the king of clubs." in output
    assert output.count("Hand 1, as dealt.") == 2
    assert "That was the last move. Zoe wins the game!" in output
    assert "A review for Bo." in output
