"""A `cmd:` bot that plays `legal[0]`, with the one defect that its first argument names."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

defect = sys.argv[1]
block_forever = threading.Event().wait


def advance_clock():
    """Return once the `jumping_clock` fixture has advanced the arena's clock."""
    (path := Path(os.environ["CLOCK_JUMP_FILE"])).touch()
    while path.exists():
        time.sleep(0.01)


if defect in ("never-connects", "slow-to-load"):
    advance_clock()
if defect == "never-connects":
    block_forever()
if defect == "exits-at-start":
    sys.exit("no model file")
if defect == "leaks-child":
    child = subprocess.Popen([sys.executable, "-c", "import threading; threading.Event().wait()"])
    with Path("pids").open("a") as pid_file:
        print(os.getpid(), child.pid, file=pid_file)
connection = socket.create_connection((os.environ["EIGHTS_HOST"], int(os.environ["EIGHTS_PORT"])))
stream = connection.makefile("rw", encoding="utf-8")


def send_message(**message):
    print(json.dumps(message), file=stream, flush=defect != "never-flushes")


def read_lines():
    if defect == "no-buffering":
        while data := connection.recv(1 << 16):
            yield from data.splitlines()
    elif defect == "no-line-splitting":
        while data := connection.recv(1 << 16):
            yield data
    else:
        yield from stream


def choose_move(turn):
    move, view, events = turn["legal"][0], turn["view"], turn["events"]
    if defect == "no-pass" and move == "pass":
        return "draw"
    if defect == "no-debts" and view["debt"]:
        return next(card for card in view["hand"] if card[0] != "2")
    if defect == "no-null-suit" and not view["suit"].isupper():
        return "draw"
    if defect == "suit-on-every-eight" and move[0] == "8":
        return move[:3] + move[3]
    if defect == "no-sets":
        assert not any("+" in legal_move for legal_move in turn["legal"])
    if defect == "no-opponent-sets":
        opponent_events = [event for event in events if event.get("seat") == 1 - view["seat"]]
        assert not any("+" in event.get("move", "") for event in opponent_events)
    if defect == "no-calls":
        assert move[-1] != "!"
    if defect == "no-unknown-fields":
        assert len(view) == 12
    if defect == "no-unknown-events":
        assert all(event["event"] != "sneeze" for event in events)
    return move


send_message(type="hello", protocol=1, name="ada", updates=defect == "updates")
send_message(type="join")
if defect == "never-flushes":
    advance_clock()
game_count = 0
for line in read_lines():
    message = json.loads(line)
    game_count += message["type"] == "table"
    if defect == "no-unknown-messages" and message["type"] == "weather":
        send_message(type="invalid")
    if defect == "one-game" and message["type"] == "game_end":
        break
    if message["type"] != "turn":
        continue
    if game_count == 2:  # These defects occur in a process's second game.
        if defect == "crash":
            raise RuntimeError("injected \x1b[31merror")
        if defect == "hang":
            print("blocking")
            advance_clock()
            block_forever()
        while defect == "floods-output":
            print("filler" * 1000)
        while defect == "floods-socket":
            send_message(type="ping")
        if defect == "illegal":
            message["legal"] = ["9Z"]
    send_message(type="move", turn=message["turn"], move=choose_move(message))
if defect == "leaks-child":
    block_forever()
