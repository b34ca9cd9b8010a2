"""A complete bot on the standard library. It saves its eights and stays in its longest suit."""

import json
import os
import socket

address = os.environ.get("EIGHTS_HOST", "127.0.0.1"), int(os.environ.get("EIGHTS_PORT", "8808"))
server = socket.create_connection(address)


def send_message(**message: object) -> None:
    server.sendall(json.dumps(message).encode() + b"\n")


def choose_move(legal: list[str], hand: list[str]) -> str:
    def score_play(play: str) -> tuple[bool, int]:
        suit = play.rstrip("!")[-1]  # The top card's suit, or the one that an eight names.
        return play[0] != "8", sum(card[1] == suit and card[0] != "8" for card in hand)

    plays = [move for move in legal if move not in ("draw", "pass")]
    return max(plays, key=score_play, default=legal[0])


send_message(type="hello", protocol=1, name="stdlib")
send_message(type="join")
seated = False
for line in server.makefile("rb"):
    message = json.loads(line)
    seated = seated or message["type"] == "table"
    if message["type"] == "turn":
        move = choose_move(message["legal"], message["view"]["hand"])
        send_message(type="move", turn=message["turn"], move=move)
    elif message["type"] == "error":
        print(message["message"], flush=True)
        if not seated:
            raise SystemExit(1)
    elif message["type"] == "left" or (message["type"] == "game_end" and message["last"]):
        break
