"""Short runs of the stress tests. `python3 run.py benchmark` has the full ones."""

from tests.stress.fuzz import run_fuzz_test
from tests.stress.kills import run_kill_test


def test_fuzzed_lines_cause_no_internal_error_or_stuck_table(tmp_path):
    counts, _ = run_fuzz_test(tmp_path, round_count=1, lines_per_round=3000, seed=8)
    assert all(counts[reply] for reply in ("bad_message", "bad_rules", "turn", "hand_end"))


def test_kills_at_random_times_lose_nothing_announced(data_directory):
    counts = run_kill_test(data_directory, kill_count=3, table_count=5, max_uptime=0.2, seed=1)
    assert counts["values resent"]
