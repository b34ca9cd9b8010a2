"""`python3 run.py benchmark [NAME...]` runs these. Run them on an otherwise idle machine."""

import os
import sys
import tempfile
from importlib import import_module

DEFAULT_BENCHMARKS = ("server", "arena", "master", "pettingzoo", "screen", "client")
STRESS_TESTS = ("kills", "fuzz", "soak")
LONG_BENCHMARKS = ("restart", "connections", *STRESS_TESTS)

if __name__ == "__main__":
    names = sys.argv[1:] or DEFAULT_BENCHMARKS
    all_names = DEFAULT_BENCHMARKS + LONG_BENCHMARKS
    if unknown := set(names).difference(all_names):
        sys.exit(f"There is no benchmark {min(unknown)}: choose {', '.join(all_names)}.")
    with tempfile.TemporaryDirectory() as home:
        os.environ["CRAZY_EIGHTS_HOME"] = home
        for name in names:
            print(f"== {name}", flush=True)
            sys.argv[1:] = []
            package = "tests.stress" if name in STRESS_TESTS else "benchmarks"
            import_module(f"{package}.{name}").main()
