"""The exceptions that cross package boundaries."""


class UserError(Exception):
    """An error that the user can correct. The command line prints it without a traceback.

    The message names the cause and, where there is one, the remedy.
    """


class RulesError(UserError):
    """The settings are invalid. The message names the setting and its valid values."""


class ReplayError(UserError):
    """A replay cannot be read or fails verification."""


class DirectoryInUseError(UserError):
    """Another server holds the lock on the data directory."""


class PortInUseError(UserError):
    """Another process is listening on the port."""


class StorageError(UserError):
    """A database operation failed. The server must stop, because replies wait for the commit."""


class UntrustedServerError(UserError):
    """The server's certificate failed verification. No request was sent."""


class ConnectionClosedError(UserError):
    """The connection is closed, and reconnecting would not help."""


class RequestRejectedError(UserError):
    """The server answered a request with an `error` reply, whose error code is `code`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def needs_password(self) -> bool:
        return self.code == "bad_password"


class ServerPasswordError(RequestRejectedError):
    """The server's password, as opposed to a table's, is missing or wrong."""


class IllegalMoveError(ValueError):
    """A move is not legal. The message gives the reason, worded for players."""
