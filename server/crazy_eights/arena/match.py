"""Plays games and rounds directly on the engine."""

from collections.abc import Callable
from random import Random

from msgspec import Struct

from crazy_eights.ai.registry import FALLBACK_LEVEL
from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.player import (
    ArenaPlayer,
    ForfeitError,
    ForfeitKind,
    GameSetup,
    HousePlayer,
    RandomPlayer,
)
from crazy_eights.arena.python_player import PythonPlayer, WatchdogState
from crazy_eights.engine.game import Game
from crazy_eights.engine.hand import Hand
from crazy_eights.engine.replay import Replay, ReplayHand, ReplayPlayer
from crazy_eights.engine.scoring import get_best_score
from crazy_eights.engine.shuffle import compute_commitment
from crazy_eights.loaders.players import COMMAND_PREFIX, PYTHON_PREFIX
from crazy_eights.util.text import sanitize_text


class ForfeitRecord(Struct, gc=False):  # Field names are part of the checkpoint format.
    player: int
    table: int
    game: int
    kind: ForfeitKind
    reason: str
    output: list[str]


class GameResult(Struct):
    game: Game
    winners: list[int] = []  # Unlike `game.winners`, never a seat that forfeited.
    forfeits: dict[int, ForfeitError] = {}  # By seat.
    hands: list[ReplayHand] = []
    move_count: int = 0
    blocked_count: int = 0


class RoundResult(Struct, gc=False):
    table: int
    points: list[int]  # By slot, as are the next two fields.
    timed_move_counts: list[int] = []
    move_seconds: list[float] = []
    winners: list[list[int]] = []  # The winning slots of each game.
    hand_count: int = 0
    move_count: int = 0
    blocked_count: int = 0
    forfeits: list[ForfeitRecord] = []
    replays: dict[int, Replay] = {}  # By game index.


class MatchRunner:
    """Plays rounds of a run. Players are started on first use, and kept until `close`."""

    def __init__(self, config: RunConfig, state: WatchdogState | None = None) -> None:
        self._config = config
        self._watchdog_state = state
        self._players: dict[int, ArenaPlayer] = {}

    def play_round(self, round_index: int) -> RoundResult:
        """Play one round. Raises UserError if a player cannot be started."""
        config = self._config
        table, games = config.get_round(round_index)
        indices = config.tables[table]
        players = [self._players.get(index) or self._start_player(index) for index in indices]
        for player in players:
            player.timed_move_count, player.move_seconds = 0, 0.0
        result = RoundResult(table, [0] * len(players))
        for game in games:
            slots, seed = config.derive_seating(table, game), config.derive_rng_seed(table, game)
            seated_players = [players[slot] for slot in slots]
            setup = GameSetup(table, game, config.rules, seated_players, Random(seed), seed + 1)
            game_result = play_game(setup, config.derive_secret(table, game))
            result.winners.append(winners := [slots[seat] for seat in game_result.winners])
            for slot, score in zip(slots, game_result.hands[-1].scores, strict=True):
                result.points[slot] += score
            result.hand_count += len(game_result.hands)
            result.move_count += game_result.move_count
            result.blocked_count += game_result.blocked_count
            for seat, error in game_result.forfeits.items():
                details = error.kind, error.reason, error.output
                result.forfeits.append(ForfeitRecord(indices[slots[seat]], table, game, *details))
            if config.replay_filter and (config.replay_filter == "all" or 0 not in winners):
                result.replays[game] = _build_replay(setup, game_result)
        result.timed_move_counts = [player.timed_move_count for player in players]
        result.move_seconds = [player.move_seconds for player in players]
        return result

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _start_player(self, index: int) -> ArenaPlayer:
        name, limits = self._config.players[index], self._config.limits
        player: ArenaPlayer
        if name.startswith(PYTHON_PREFIX):
            player = PythonPlayer(name, limits, index, self._watchdog_state)
        elif name.startswith(COMMAND_PREFIX):
            from crazy_eights.arena.subprocess_player import BotConnection, SubprocessPlayer

            player = SubprocessPlayer(BotConnection(name, limits))
        else:
            player = RandomPlayer(name) if name == "random" else HousePlayer(name)
        try:
            player.start()
        except ForfeitError as forfeit:
            raise forfeit.build_start_error(name) from None
        self._players[index] = player
        return player


def play_game(setup: GameSetup, secret: bytes) -> GameResult:
    """Play one game. A house player finishes it for each player that forfeits."""
    players, game = setup.players[:], Game(setup.rules, len(setup.players), secret)
    result = GameResult(game)

    def handle_forfeit(seat: int, forfeit: ForfeitError) -> None:
        result.forfeits[seat] = forfeit
        players[seat] = HousePlayer(FALLBACK_LEVEL)
        players[seat].start_game(setup)

    for seat, player in enumerate(setup.players):
        try:
            player.start_game(setup)
        except ForfeitError as forfeit:
            handle_forfeit(seat, forfeit)
    while (winners := game.winners) is None:
        if result.hands:
            game.deal_next_hand()
        _play_hand(hand := game.hand, players, handle_forfeit)
        assert hand.result
        result.hands.append(ReplayHand(" ".join(hand.moves), hand.result.scores))
        result.move_count += len(hand.moves)
        result.blocked_count += hand.result.blocked
    result.winners = _get_eligible_winners(result, winners) if result.forfeits else winners
    for player in players:
        player.end_game(result.winners, result.hands[-1].scores)
    return result


def _play_hand(
    hand: Hand, players: list[ArenaPlayer], on_forfeit: Callable[[int, ForfeitError], None]
) -> None:
    needs_updates = any(player.needs_updates for player in players)
    for player in players:
        player.event_cursor.reset()
    while legal := hand.legal:
        player = players[hand.to_move]
        if needs_updates:
            for observer in players:
                is_waiting = observer.needs_updates and observer is not player
                if is_waiting and observer.event_cursor.has_unread_events(hand):
                    observer.send_update(hand)
        if legal[1:] in player.ignored_alternatives:
            hand.play(legal[0])
            continue
        try:
            hand.play(player.choose_move(hand))
        except ForfeitError as forfeit:
            on_forfeit(hand.to_move, forfeit)
    for player in players:
        player.end_hand(hand)


def _get_eligible_winners(result: GameResult, winners: list[int]) -> list[int]:
    """Return the `winners` that did not forfeit, or else the best seats that did not."""
    scores = result.hands[-1].scores
    seats = [seat for seat in range(len(scores)) if seat not in result.forfeits]
    if (eligible_winners := [seat for seat in winners if seat in seats]) or not seats:
        return eligible_winners
    best_score = get_best_score(result.game.rules, [scores[seat] for seat in seats])
    return [seat for seat in seats if scores[seat] == best_score]


def _build_replay(setup: GameSetup, result: GameResult) -> Replay:
    players = [ReplayPlayer(sanitize_text(player.name), player.level) for player in setup.players]
    for seat in result.forfeits:
        players[seat] = ReplayPlayer(f"{players[seat].name} (forfeited)", FALLBACK_LEVEL)
    return Replay(
        players=players,
        rules=setup.rules,
        commitment=compute_commitment(result.game.secret),
        secret=result.game.secret.hex(),
        hands=result.hands,
        winners=result.game.winners or [],
    )
