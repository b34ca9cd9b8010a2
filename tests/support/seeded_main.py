"""Runs `crazy-eights` with deals seeded by $SEED, unpaced house players and no bell delay."""

import os
from functools import partial
from random import Random
from unittest.mock import patch

from crazy_eights.cli.main import main
from crazy_eights.client.connect import TableSetup
from crazy_eights.server import embedded

if __name__ == "__main__":
    rng, build_request = Random(os.environ["SEED"]), TableSetup.build_request
    sources = {"secret_source": rng.randbytes, "house_rng": Random(0)}
    run_seeded_server = partial(embedded.run_embedded_server, **sources)
    with (
        patch.object(embedded, "run_embedded_server", run_seeded_server),
        patch("crazy_eights.client.controller.BELL_IDLE_SECONDS", 0),
        patch.object(
            TableSetup, "build_request", lambda setup: build_request(setup._replace(pace=None))
        ),
    ):
        main()
