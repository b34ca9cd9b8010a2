from click.testing import CliRunner

from crazy_eights.cli.main import main
from crazy_eights.client.storage.statistics import record_game
from tests.support.games import build_table_reply


def run_stats():
    return [
        " ".join(line.split()) for line in CliRunner().invoke(main, "stats").output.splitlines()
    ]


def test_rules_prints_sheet_or_valid_values():
    valid = CliRunner().invoke(main, ["rules", "PARTY", "--set", "skip=J"])
    assert "Jacks skip the next player." in valid.output
    invalid = CliRunner().invoke(main, ["rules", "--set", "draw_two=maybe"])
    assert invalid.exit_code == 1
    assert "draw_two cannot be 'maybe': it takes one of off, on, stack" in invalid.output


def test_stats_groups_by_rules_and_level_and_counts_game_once():
    table = build_table_reply(None, "sharp")
    for commitment, winners in (("a", [0]), ("a", [0]), ("b", [1]), ("c", None), ("d", [0, 1])):
        record_game(table, commitment, winners)
    record_game(build_table_reply(None, None, "gentle", preset="party"), "e", [0])
    record_game(build_table_reply(None, "sharp", "gentle", draw_limit=1), "f", [2])
    assert run_stats()[1:] == [
        "classic sharp 2 4 2 50% 1",
        "classic, draw one mixed levels 3 1 0 0% 0",
        "party people 3 1 1 100% 0",
        "In all 6 3 50% 1",
    ]


def test_stats_without_record_says_so_and_writes_nothing(home_directory):
    assert "not finished a game yet" in run_stats()[0]
    assert not home_directory.exists()
