import pytest

from tests.support.arena import NO_FORFEITS, format_wire_bot, get_example_text, run_arena

pytestmark = pytest.mark.usefixtures("jumping_clock")


def test_subprocess_bot_in_a_game_receives_no_seed_or_secret(capfd):
    run_arena(format_wire_bot(), "steady", "--games", 1, "--seed", 987654321, "--trace")

    trace = capfd.readouterr().err
    assert '< {"type":"game_end"' in trace and '> {"type": "move"' in trace
    assert "987654321" not in trace and "secret" not in trace


@pytest.mark.parametrize(
    ("defect", "kind", "expected_text"),
    [
        ("crash", "crash", "RuntimeError: injected [31merror"),
        ("hang", "hang", "blocking"),
        ("floods-output", "flood", "filler"),
        ("floods-socket", "flood", "over 100 lines"),
        ("illegal", "illegal", "'9Z' is not a move"),
    ],
)
def test_subprocess_bot_when_it_fails_forfeits_one_game_and_restarts(defect, kind, expected_text):
    summary = run_arena(format_wire_bot(defect), "steady", "--games", 3, "--time-ms", 60_000)

    bot, opponent = summary["players"]
    assert bot["forfeits"] == NO_FORFEITS | {kind: 1}
    assert opponent["wins"] == 3 - bot["wins"] >= 1
    [example] = bot["examples"]
    assert example["game"] == 2
    assert expected_text in get_example_text(example)


def test_move_timeout_while_bot_is_loading_does_not_apply():
    args = ("steady", "--games", 1, "--time-ms", 60_000, "--start-ms", 7_200_000)

    bot = run_arena(format_wire_bot("slow-to-load"), *args)["players"][0]

    assert bot["forfeits"] == NO_FORFEITS
