"""The script with which release 1.0.0 wrote the stored samples. It shows what they contain.

Usage: python -m tests.compatibility.create_samples OUTPUT_DIRECTORY

Secrets are random, so each run writes different games. Never replace a released sample.
"""

import shutil
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.compatibility.record_cases import play_record_cases
from tests.compatibility.support import (
    COMMAND,
    DATABASE_NAME,
    SAMPLES,
    Client,
    Sandbox,
    Server,
    play_until,
    write_json,
)

SHORT_HANDS = {"hand_size": 5, "draw_limit": 1, "empty_stock": "reshuffle"}


def seat_players(server: Server, names: list[str], **create_fields: object) -> list[Client]:
    """Create a table as the first of `names`, and join it as each of the others."""
    clients = [server.connect_player(name, person=True) for name in names]
    clients[0].send_request("table", type="create", **{"time_ms": 0} | create_fields)
    join_fields = {key: create_fields.get(key) for key in ("table", "password")}
    for client in clients[1:]:
        client.send_request("table", type="join", **join_fields)
    return clients


def play_moves(clients: list[Client], count: int) -> None:
    """Play until the clients have been sent `count` more turns."""

    def count_turns() -> int:
        return sum(len(client.get_messages("turn")) for client in clients)

    target = count_turns() + count
    play_until(clients, lambda: count_turns() >= target)


def play_hands(clients: list[Client], count: int) -> None:
    target = len(clients[0].get_messages("hand_end")) + count
    play_until(clients, lambda: len(clients[0].get_messages("hand_end")) >= target)


def play_and_undo(client: Client) -> None:
    def can_undo() -> bool:
        turn = client.open_turn
        return bool(turn) and len(turn["legal"]) > 1 and len(turn["view"]["hand"]) > 1

    play_until([client], can_undo)
    client.send_message(type="hold", on=True)
    client.send_move()
    client.send_request("turn", type="undo")
    client.send_message(type="hold", on=False)


def get_token(client: Client) -> str:
    return client.get_messages("welcome")[0]["token"]


def create_options_table(server: Server) -> list[Client]:
    """Every option and setting, a duplicate name, a finished game, and a second one under way."""
    rules = tomllib.loads((SAMPLES / "config/rules/every-setting.toml").read_text())
    clients = seat_players(
        server, ["Zoë", "Zoë", "Bo"], table="options", seats=5, rules=rules, games=4,
        time_ms=3_600_000.5, password="sesame", waiting_room=True, pace="relaxed", hints=True,
        away_after=6,
    )  # fmt: skip
    clients[0].send_request("game_start", type="start")
    play_hands(clients, 3)
    clients[0].send_request("game_start", type="start")
    play_hands(clients, 1)
    play_moves(clients, 3)
    clients[0].send_request("table", type="pace", pace="fast")  # Forces a snapshot.
    play_moves(clients, 3)
    return clients


def create_house_table(server: Server) -> list[Client]:
    """A house player, a player who left, and `undo` and `deal` in the snapshot and the journal."""
    ada, cy = seat_players(
        server, ["Ada", "Cy"], table="house", seats=3, house=["sharp"],
        rules=SHORT_HANDS | {"hands": 6},
    )  # fmt: skip
    play_hands([ada, cy], 1)
    cy.send_request("left", type="leave")
    play_and_undo(ada)
    play_hands([ada], 1)
    play_and_undo(ada)
    ada = server.connect_player("", resume=get_token(ada), person=True)  # Forces a snapshot.
    play_hands([ada], 1)
    play_and_undo(ada)
    return [ada]


def create_waiting_table(server: Server) -> list[Client]:
    """A waiting room after a game, with empty seats and an owner who is not in seat 0."""
    creator, owner = seat_players(
        server, ["Di", "Eve"], table="waiting", seats=4, games=0, waiting_room=True,
        rules=SHORT_HANDS | {"hands": 2},
    )  # fmt: skip
    creator.send_request("game_start", type="start")
    play_hands([creator, owner], 2)
    creator.send_request("left", type="leave")
    owner.send_request("table", type="add_house", level="gentle")
    return [owner]


def create_finished_table(server: Server) -> list[Client]:
    """A closed table that is kept for a player who was disconnected when its game ended."""
    clients = seat_players(
        server, ["Fay", "Gus"], table="finished", seats=2, rules=SHORT_HANDS | {"hands": 1}
    )

    def find_winner() -> Client | None:
        for client in clients:
            turn = client.open_turn
            if turn and len(turn["view"]["hand"]) == 1 and turn["legal"][0] not in ("draw", "pass"):
                return client
        return None

    play_until(clients, find_winner)
    winner = find_winner()
    clients.remove(winner)
    clients[0].close()
    winner.receive_until("table")
    winner.send_move()
    return clients


def create_away_table(server: Server) -> list[Client]:
    """A player who is marked as away."""
    [client] = seat_players(
        server, ["Hal"], table="away", seats=2, house=["eager"], time_ms=100, away_after=1
    )
    while not client.receive_until("table")["players"][0].get("away"):
        pass
    client.close()
    return [client]


def create_timeout_table(server: Server) -> list[Client]:
    """Journal entries for moves that the server made after a timeout."""
    clients = seat_players(server, ["Ivy", "Jo"], table="timeout", seats=2, time_ms=300)
    for _ in range(2):
        clients[0].receive_until("error")
    return clients


def create_server_sample(sandbox: Sandbox, output_directory: Path) -> None:
    with sandbox.start_server() as server:
        sandbox.run_command("admin", "ban", "192.0.2.7", "--reason", "spam")
        sandbox.run_command("admin", "ban", "2001:db8::1")
        tables = {
            "options": create_options_table(server),
            "house": create_house_table(server),
            "waiting": create_waiting_table(server),
            "finished": create_finished_table(server),
            "away": create_away_table(server),
            "timeout": create_timeout_table(server),
        }
        server.stop()
    tokens = {name: [*map(get_token, clients)] for name, clients in tables.items()}
    write_json(output_directory / "tokens.json", tokens)
    shutil.copyfile(sandbox.server_directory / DATABASE_NAME, output_directory / DATABASE_NAME)


def create_saved_game_sample(sandbox: Sandbox, output_directory: Path) -> None:
    args = "--name Zoë --players 3 --level sharp --rules party --set hands=4"
    sandbox.run_command("play", *args.split(), stdin="1\n" * 20)
    [directory] = (sandbox.data_directory / "games").iterdir()
    shutil.copytree(directory, output_directory, dirs_exist_ok=True)


def create_record_sample(sandbox: Sandbox, output_directory: Path) -> None:
    """One abandoned game for each record case, and then eight finished games."""
    play_record_cases(sandbox)
    sandbox.run_batch([["play", "--players", "2", "--level", "random"]] * 8, stdin="1\n" * 5000)
    shutil.copy(sandbox.data_directory / "record.sqlite3", output_directory)


def create_checkpoint_sample(sandbox: Sandbox, output_directory: Path) -> None:
    command = "arena steady beginner --games 1000000 --seed 1 --workers 1"
    args = [COMMAND, *command.split()]
    with subprocess.Popen(args, cwd=sandbox.directory, env=sandbox.environment) as process:
        time.sleep(2)
        process.send_signal(signal.SIGINT)
    [checkpoint] = (sandbox.data_directory / "arena").iterdir()
    shutil.copyfile(checkpoint, output_directory / "checkpoint.pickle")


def main() -> None:
    for name, create_sample in {
        "server": create_server_sample,
        "saved_game": create_saved_game_sample,
        "record": create_record_sample,
        "arena": create_checkpoint_sample,
    }.items():
        output_directory = Path(sys.argv[1], name)
        output_directory.mkdir(parents=True)
        with TemporaryDirectory() as directory:
            create_sample(Sandbox(Path(directory)), output_directory)


if __name__ == "__main__":
    main()
