"""The settings and services that every layer of one server shares."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from crazy_eights.server.batch import Batch
from crazy_eights.server.config import ServerConfig
from crazy_eights.server.limits import DEFAULT_LIMITS, Limits
from crazy_eights.server.timers import TimerQueue
from crazy_eights.server.workers.jobs import FairJobQueue

ByteSource = Callable[[int], bytes]  # Returns that many random bytes.


@dataclass(slots=True, frozen=True)
class ServerContext:
    config: ServerConfig
    timers: TimerQueue
    limits: Limits = DEFAULT_LIMITS
    secret_source: ByteSource = secrets.token_bytes  # For game secrets.
    token_source: ByteSource = secrets.token_bytes  # For resume tokens.
    house_rng: Random = field(default_factory=Random)  # Independent of every shuffle.
    batch: Batch = field(default_factory=Batch)
    move_jobs: FairJobQueue = field(default_factory=FairJobQueue)  # House moves and hints.
    # Separate from `move_jobs`, so that a long review delays no move.
    review_jobs: FairJobQueue = field(default_factory=FairJobQueue)
