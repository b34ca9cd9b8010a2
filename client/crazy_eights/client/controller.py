"""The behaviour that the full screen and the line mode share. It performs no terminal I/O."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic

from crazy_eights.client import connect
from crazy_eights.client.forms import DEFAULT_CLOCK_SECONDS
from crazy_eights.client.replay_viewer import ReplayViewer
from crazy_eights.client.session import Session, SessionMode
from crazy_eights.client.state import FairnessResult
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.engine.replay import Replay
from crazy_eights.loaders.replays import save_replay
from crazy_eights.protocol import replies, requests
from crazy_eights.util.errors import ReplayError, RequestRejectedError, ServerPasswordError
from crazy_eights.util.process import quote_command
from crazy_eights.util.text import format_list

BELL_IDLE_SECONDS = 5.0


class SessionController:
    """One player's actions in a session. Create it before adding the front end's listeners."""

    def __init__(
        self,
        session: Session,
        preferences: Preferences,
        ring_bell: Callable[[], None],
        *,
        is_interactive: bool = True,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        """`is_interactive` is False if a script supplies the input."""
        self.session, self.state, self.preferences = session, session.state, preferences
        self.is_holding = False  # Mirrors the server's `hold` flag.
        self.last_replay: Replay | None = None  # Kept after the next game has started.
        self._last_fairness: FairnessResult | None = None
        self._ring_bell, self._is_interactive, self._clock = ring_bell, is_interactive, clock
        self._last_activity = clock()
        session.listeners.append(self._on_change)
        self._on_change(self.state.game_end)

    @property
    def can_chat(self) -> bool:
        return bool(self.state.table) and not self.session.is_local

    def record_input(self) -> None:
        """Restart the bell's idle timer and clear the away status. Call it for every input."""
        self._last_activity = self._clock()
        if self.state.is_away:
            self.session.send_nowait(requests.BackRequest())

    def set_hold(self, on: bool) -> None:
        """Pause or resume the house players. Does nothing unless a solo game is in progress."""
        if on != self.is_holding and self._can_hold():
            self.is_holding = on
            self.session.send_nowait(requests.HoldRequest(on))

    def set_preference(self, key: str, value: object) -> None:
        """Save a preference. The table's owner also applies a new pace to the table."""
        self.preferences.save_value(key, value)
        table, pace = self.state.table, self.preferences.pace
        # A script's table has no pace, and keeps running at full speed.
        is_paceable = table and table.pace != pace and (table.pace or self._is_interactive)
        if key == "pace" and is_paceable and self.state.is_owner:
            self.session.send_nowait(requests.PaceRequest(pace))

    def start_rematch(self) -> None:
        """Start the next local game, or else return to the waiting room or the lobby."""
        if self.session.is_local:
            self.session.send_nowait(requests.StartRequest())  # `game_start` clears the result.
        else:
            self.state.dismiss_game()

    def open_replay(self) -> ReplayViewer:
        """Return a viewer for `last_replay`. Raises ReplayError if it is unfair or invalid."""
        assert self.last_replay
        if self._last_fairness and self._last_fairness.is_fair is False:
            raise ReplayError(self._last_fairness.text)
        return ReplayViewer(self.last_replay)

    def save_replay(self, path: Path | None = None) -> str:
        """Save `last_replay`, and return the shell command that opens it. Raises UserError."""
        assert self.last_replay
        return quote_command(["crazy-eights", "replay", str(save_replay(self.last_replay, path))])

    def get_quit_warning(self) -> str | None:
        """Return a warning if quitting would stop the server for other players."""
        table = self.state.table
        if not table or self.session.mode is not SessionMode.HOSTED:
            return None
        others = [player for seat, player in enumerate(table.players) if seat != table.seat]
        # Disconnected players count, because they may be reconnecting.
        guests = format_list(player.name for player in others if player and not player.house)
        saved = " It is saved, and goes on when you host again." if table.playing else ""
        warning = f"You are the host: if you quit, the game stops for {guests}.{saved}"
        return warning if guests else None

    def get_resume_advice(self) -> list[str]:
        """Return the lines that tell a player who quits how to resume the game in progress."""
        if self.session.close_error or not self.state.is_playing or self.state.game_end:
            return []
        match self.session.mode:
            case SessionMode.HOSTED:
                return [
                    "The game is saved. Host again to take it up, or add --new for a fresh one."
                ]
            case SessionMode.LOCAL if self.state.is_solo:
                return ["The game is saved. Take it up with: crazy-eights play --continue"]
            case SessionMode.REMOTE if self.state.seat is not None:
                return ["Your seat is held for a while. To take it back, join in the same way."]
        return []

    def _can_hold(self) -> bool:
        return self.session.is_connected and self.state.is_solo and self.state.is_playing

    def _on_change(self, reply: replies.Reply | None) -> None:
        if not self._can_hold():  # The server clears its flag on disconnection and at game end.
            self.is_holding = False
        if isinstance(reply, replies.GameEndReply):
            self.last_replay, self._last_fairness = self.state.replay, self.state.fairness
        elif isinstance(reply, replies.TurnReply):
            now = self._clock()
            was_idle, self._last_activity = now - self._last_activity > BELL_IDLE_SECONDS, now
            has_bell = self.preferences.bell and self._is_interactive and not self.session.is_local
            if was_idle and has_bell:
                self._ring_bell()


class HostingChoice:
    """The menu's choice between resuming the interrupted hosted game and creating a table."""

    def __init__(self, preferences: Preferences) -> None:
        setup = connect.TableSetup.from_preferences(preferences)
        self.default_setup = setup._replace(time_ms=1000 * DEFAULT_CLOCK_SECONDS)
        self.interrupted_game = connect.describe_interrupted_game()

    def resume_game(self) -> connect.SessionContext:
        return connect.host_game(self.default_setup)

    def create_table(self, setup: connect.TableSetup) -> connect.SessionContext:
        """Host a new table, discarding the saved game only if the player was offered it."""
        return connect.host_game(setup, discard_saved=bool(self.interrupted_game))


def apply_password(
    options: connect.JoinOptions, error: RequestRejectedError, password: str
) -> connect.JoinOptions:
    """Return `options` for a retry after a `bad_password` error from the server or its table."""
    if isinstance(error, ServerPasswordError):
        return options._replace(server_password=password)
    return options._replace(password=password)
