"""The admin RPC: one JSON object a line, over loopback TCP. Tags and field names must not change.

The server writes its port and two random secrets to a file that only its user can read. One secret
authenticates the client. The other authenticates the server, whose port another program could have
taken after a crash.
"""

from datetime import datetime

from msgspec import Raw, Struct, field

CREDENTIALS_FILE_NAME = "admin.json"


class AdminCredentials(Struct):
    port: int
    client_secret: str = field(name="secret")
    server_secret: str = field(name="proof")


class RequestEnvelope(Struct):
    client_secret: str = field(name="secret")
    request: Raw = field(name="order")


class ResponseEnvelope(Struct):
    server_secret: str = field(name="proof")
    error: str | None = field(name="failure")
    result: Raw


class StatusRequest(Struct, tag="AskStatus"):
    pass


class ListTablesRequest(Struct, tag="ListTables"):
    pass


class ListPlayersRequest(Struct, tag="ListPlayers"):
    pass


class SayRequest(Struct, tag="Say"):
    text: str
    table: str | None


class KickRequest(Struct, tag="Kick"):
    name: str
    table: str | None
    address: str | None
    reason: str


class CloseRequest(Struct, tag="Close"):
    table: str
    reason: str


class BanRequest(Struct, tag="Ban"):
    address: str
    reason: str


class UnbanRequest(Struct, tag="Unban"):
    address: str


class ListBansRequest(Struct, tag="ListBans"):
    pass


class ListGamesRequest(Struct, tag="ListGames"):
    table: str | None
    player: str | None
    limit: int


class GetReplayRequest(Struct, tag="AskGame"):
    id: int


class BackupRequest(Struct, tag="HoldStill"):
    """Suspend checkpoints until the client sends another line, which gets a second response."""


class StopRequest(Struct, tag="Stop"):
    pass


AdminRequest = (
    StatusRequest | ListTablesRequest | ListPlayersRequest | SayRequest | KickRequest | CloseRequest
    | BanRequest | UnbanRequest | ListBansRequest | ListGamesRequest | GetReplayRequest
    | BackupRequest | StopRequest
)  # fmt: skip


class Status(Struct):
    version: str
    pid: int
    port: int
    fingerprint: str | None
    uptime_seconds: int
    connections: int
    max_connections: int
    tables: int
    moves: int  # Since start-up, as are `games` and `faults`.
    games: int
    faults: int
    bans: int
    database_bytes: int
    disk_free_bytes: int


class TableRow(Struct):
    table: str
    state: str
    watchers: int
    scores: list[int]
    players: list[str]


class PlayerRow(Struct):
    address: str
    seat: int | None
    table: str | None
    name: str


class BanRow(Struct):
    address: str
    since: datetime
    reason: str


class GameRow(Struct):
    id: int
    ended: datetime
    table: str
    scores: list[int]
    players: list[str]
