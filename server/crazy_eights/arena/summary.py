"""The result of a run as plain data. Encoded field names are the keys of `--json` and `--csv`."""

from typing import get_args

from msgspec import Struct
from msgspec.structs import asdict

from crazy_eights.arena import statistics
from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.match import ForfeitRecord
from crazy_eights.arena.player import ForfeitKind
from crazy_eights.arena.totals import PlayerTotals, RunTotals
from crazy_eights.engine.rules import Rules
from crazy_eights.util.process import quote_command


class WinRate(Struct):
    wins: int
    games: int
    win_rate: float
    low: float  # The bounds of the confidence interval.
    high: float


class ForfeitExample(Struct, rename={"kind": "fault", "repeat_command": "repeat"}):
    kind: ForfeitKind
    game: int  # From 1.
    reason: str
    output: list[str]
    repeat_command: str


class Rating(Struct):
    mu: float
    sigma: float


class PlayerSummary(WinRate, omit_defaults=True, rename={"ms_per_move": "ms_a_move"}):
    name: str
    points: float  # The mean final score.
    ms_per_move: float
    forfeits: dict[ForfeitKind, int]
    examples: list[ForfeitExample]
    rating: Rating | None = None
    against: list[WinRate | None] | None = None  # By opponent, in a tournament.


class SequentialTestResult(Struct):
    verdict: statistics.Verdict | None
    error_rate: float
    margin: float


class RunSummary(Struct):
    games: int
    hands: int
    moves: int
    blocked: int
    players: list[PlayerSummary]
    seed: int
    rules: Rules
    paired: bool
    pairing_gain: float | None
    confidence: float
    test: SequentialTestResult | None
    interrupted: bool


def build_summary(
    config: RunConfig, totals: RunTotals, interrupted: bool, repeat_options: list[str]
) -> RunSummary:
    """Summarize a run. `repeat_options` are the options needed to repeat one of its games."""
    test = config.sequential_test

    def estimate_rate(histogram: statistics.Histogram) -> WinRate:
        wins, games = statistics.count_wins_and_games(histogram)
        if test:
            low, high = statistics.compute_anytime_interval(histogram, test.error_rate)
        else:
            low, high = statistics.compute_fixed_interval(histogram)
        return WinRate(wins, games, round(wins / (games or 1), 4), round(low, 4), round(high, 4))

    def build_example(forfeit: ForfeitRecord) -> ForfeitExample:
        names = [config.players[index] for index in config.tables[forfeit.table]]
        seed, game = config.get_table_seed(forfeit.table), forfeit.game + 1
        options = [*repeat_options, "--seed", str(seed), "--only", str(game), "--trace"]
        command = quote_command(["crazy-eights", "arena", *names, *options])
        return ForfeitExample(forfeit.kind, game, forfeit.reason, forfeit.output, command)

    def summarize_player(index: int, player: PlayerTotals) -> PlayerSummary:
        overall = estimate_rate(player.overall_histogram)
        summary = PlayerSummary(
            **asdict(overall),
            name=config.players[index],
            points=round(player.points / (overall.games or 1), 2),
            ms_per_move=round(1000 * player.move_seconds / (player.timed_move_count or 1), 4),
            forfeits={kind: player.forfeit_counts.get(kind, 0) for kind in get_args(ForfeitKind)},
            examples=[*map(build_example, player.first_forfeits.values())],
            rating=Rating(*(round(value, 3) for value in player.rating)) if player.rating else None,
        )
        if config.rated:
            summary.against = [None] * len(config.players)
            for table, histogram in player.histograms.items():
                [opponent] = set(config.tables[table]) - {index}
                summary.against[opponent] = estimate_rate(histogram)
        return summary

    histograms = (item for player in totals.players for item in player.histograms.values())
    pairing_gain = statistics.compute_pairing_gain(histograms) if config.paired else None
    return RunSummary(
        games=totals.game_count,
        hands=totals.hand_count,
        moves=totals.move_count,
        blocked=totals.blocked_count,
        players=[summarize_player(index, player) for index, player in enumerate(totals.players)],
        seed=config.seed,
        rules=config.rules,
        paired=config.paired,
        pairing_gain=round(pairing_gain, 2) if pairing_gain else None,
        confidence=1 - test.error_rate if test else 0.95,
        test=SequentialTestResult(totals.verdict, *test) if test else None,
        interrupted=interrupted,
    )
