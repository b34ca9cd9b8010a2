"""Aggregates of a run's rounds, in constant memory. Field names are the checkpoint format."""

from collections import Counter

from msgspec import Struct

from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.match import ForfeitRecord, RoundResult
from crazy_eights.arena.player import ForfeitKind
from crazy_eights.arena.statistics import Histogram, Verdict, compute_verdict


class PlayerTotals(Struct):
    histograms: dict[int, Histogram] = {}  # By table.
    points: int = 0
    timed_move_count: int = 0
    move_seconds: float = 0
    forfeit_counts: dict[ForfeitKind, int] = {}
    first_forfeits: dict[ForfeitKind, ForfeitRecord] = {}
    rating: tuple[float, float] | None = None  # Mu and sigma.

    @property
    def overall_histogram(self) -> Histogram:
        return sum(map(Counter, self.histograms.values()), Counter())


class RunTotals(Struct):
    players: list[PlayerTotals]
    round_count: int = 0
    game_count: int = 0
    hand_count: int = 0
    move_count: int = 0
    blocked_count: int = 0
    head_to_head: Histogram = {}  # Of slots 0 and 1, for `compute_verdict`.
    verdict: Verdict | None = None

    def add_round(self, config: RunConfig, result: RoundResult) -> None:
        game_count = len(result.winners)
        self.round_count += 1
        self.game_count += game_count
        self.hand_count += result.hand_count
        self.move_count += result.move_count
        self.blocked_count += result.blocked_count
        players = [self.players[index] for index in config.tables[result.table]]
        wins = Counter(slot for winners in result.winners for slot in winners)
        _increment_count(self.head_to_head, (game_count + wins[0] - wins[1], 2 * game_count))
        for slot, player in enumerate(players):
            histogram = player.histograms.setdefault(result.table, {})
            _increment_count(histogram, (wins[slot], game_count))
            player.points += result.points[slot]
            player.timed_move_count += result.timed_move_counts[slot]
            player.move_seconds += result.move_seconds[slot]
        for forfeit in result.forfeits:
            _increment_count(self.players[forfeit.player].forfeit_counts, forfeit.kind)
            self.players[forfeit.player].first_forfeits.setdefault(forfeit.kind, forfeit)
        if config.sequential_test:
            self.verdict = compute_verdict(self.head_to_head, *config.sequential_test)
        if config.rated:
            _update_ratings(players, result.winners)


def _increment_count[Key](counts: dict[Key, int], key: Key) -> None:
    counts[key] = counts.get(key, 0) + 1  # msgspec cannot decode a Counter.


def _update_ratings(players: list[PlayerTotals], winners_by_game: list[list[int]]) -> None:
    from openskill.models import PlackettLuce

    # A program's skill is constant, so all games have equal weight: no tau, and no damping.
    model = PlackettLuce(tau=0, gamma=lambda *_: 1)
    teams = [[model.rating(*player.rating or ())] for player in players]
    for winners in winners_by_game:
        teams = model.rate(teams, ranks=[float(slot not in winners) for slot in range(len(teams))])
    for player, [rating] in zip(players, teams, strict=True):
        player.rating = rating.mu, rating.sigma
