"""The states of a table and the transitions between them, which `Table._set_state` enforces."""

from enum import Enum, auto


class TableState(Enum):
    WAITING = auto()  # For the seats to fill, or for `start`.
    PLAYING = auto()  # The only state with a game runner.
    FINISHED = auto()  # Unlisted, and kept until disconnected players have had the last result.
    CLOSED = auto()  # Removed from the registry and the database.


TRANSITIONS: dict[TableState, set[TableState]] = {
    TableState.WAITING: {TableState.PLAYING, TableState.CLOSED},
    TableState.PLAYING: {
        TableState.PLAYING,  # The next game follows at once.
        TableState.WAITING,  # The table has a waiting room.
        TableState.FINISHED,  # The last game is over.
        TableState.CLOSED,  # The last player left, or the operator or an error closed it.
    },
    TableState.FINISHED: {TableState.CLOSED},
    TableState.CLOSED: set(),
}
