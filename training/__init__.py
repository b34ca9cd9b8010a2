"""Trains the networks of the `master` house player. Run `python -m training --help`."""

import os

# Must precede numpy's import. Threads do not speed up small matrices, and break reproducibility.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
