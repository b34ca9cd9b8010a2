"""`py:` bots that play `legal[0]`. The defective ones fail whenever they are dealt a red two."""

import os
import random
import threading
from pathlib import Path


def play(turn):
    return turn.legal[0]


def play_randomly(turn):
    return random.choice(turn.legal[:2])


class StrSubclass(str):
    pass


def return_str_subclass(turn):
    return StrSubclass(turn.legal[0])


class SingleGameBot:
    def __init__(self):
        self.score_total = 0

    def play(self, turn):
        assert sum(turn.view.scores) >= self.score_total, "instance reused for a second game"
        self.score_total = sum(turn.view.scores)
        return turn.legal[0]


def mutate_turn(turn):
    move = turn.legal[0]
    for items in (turn.legal, turn.view.hand, turn.view.scores, turn.events):
        items.clear()
    return move


def _create_defective_bot(trigger_defect):
    def choose_move(turn):
        dealt_cards = turn.events[0].cards if hasattr(turn.events[0], "dealer") else ()
        if {"2D", "2H"}.isdisjoint(dealt_cards):
            return turn.legal[0]
        print("a red two")
        return trigger_defect()

    return choose_move


def _raise_generator_exit():
    raise GeneratorExit


def _block_forever():
    Path(os.environ["CLOCK_JUMP_FILE"]).touch()
    threading.Event().wait()


def _print_forever():
    while True:
        os.write(1, b"written to the descriptor\n")
        print("filler" * 10000)


raise_exception = _create_defective_bot(lambda: 1 / 0)
raise_base_exception = _create_defective_bot(_raise_generator_exit)
exit_process = _create_defective_bot(lambda: os._exit(3))
block_forever = _create_defective_bot(_block_forever)
flood_output = _create_defective_bot(_print_forever)
return_none = _create_defective_bot(lambda: None)
