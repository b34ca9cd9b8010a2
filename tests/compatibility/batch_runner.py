"""Run a console script many times in one interpreter, so that its imports are paid for once.

Reads `{"script", "commands", "stdin"}` as JSON from standard input, and prints a JSON list with
each command's standard output. Exits with an error at the first command that fails.
"""

import json
import runpy
import sys
from contextlib import redirect_stdout
from tempfile import TemporaryFile


def run_script(script: str, args: list[str], stdin: str) -> str:
    with TemporaryFile("w+") as input_file, TemporaryFile("w+") as output_file:
        input_file.write(stdin)
        input_file.seek(0)
        sys.argv, sys.stdin = [script, *args], input_file
        try:
            with redirect_stdout(output_file):
                runpy.run_path(script, run_name="__main__")
        except SystemExit as error:
            if error.code:
                sys.exit(f"command {args} exited with status {error.code}")
        output_file.seek(0)
        return output_file.read()


def main() -> None:
    request = json.load(sys.stdin)
    script, stdin = request["script"], request["stdin"]
    print(json.dumps([run_script(script, args, stdin) for args in request["commands"]]))


if __name__ == "__main__":
    main()
