"""The worker process: reads one job a line and writes one result a line, until end of input."""

import os
import sys
from random import Random

import msgspec

from crazy_eights.ai.coach import analysis
from crazy_eights.ai.registry import PLAYER_FACTORIES
from crazy_eights.engine.game import Game
from crazy_eights.server.log import format_error_location
from crazy_eights.server.workers import jobs
from crazy_eights.util.errors import IllegalMoveError


def run_job(job: jobs.Job) -> jobs.JobResult:
    match job:
        case jobs.MoveJob():
            return jobs.MoveResult(PLAYER_FACTORIES[job.level](job.rules, Random())(job.turn))
        case jobs.HintJob():
            return jobs.MoveResult(*analysis.generate_hint(job.rules, job.turn))
        case jobs.ReviewJob():
            game_args = job.rules, len(job.scores), job.secret, job.hand_number, job.scores
            dealt_hand, game = Game(*game_args).hand, Game(*game_args)
            try:
                game.apply_log(job.log.split())
            except IllegalMoveError as error:
                return jobs.InvalidJob(f"move {len(game.log) + 1} is not legal: {error}")
            return jobs.ReviewResult(analysis.review_hand(dealt_hand, game.hand.moves, job.seat))


def main() -> None:
    if sys.platform != "win32":
        os.nice(10)  # The server process takes priority.
    decode_job = msgspec.json.Decoder(jobs.Job).decode
    for line in sys.stdin.buffer:
        try:
            result = run_job(decode_job(line))
        except Exception as error:
            result = jobs.FailedJob(format_error_location(error))
        sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
