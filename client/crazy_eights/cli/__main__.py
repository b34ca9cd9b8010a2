"""The entry point of `crazy-eights`."""

import sys


def main() -> None:
    try:
        from crazy_eights.cli.main import main as command_group
    except KeyboardInterrupt:  # After this import, click handles Ctrl-C without a traceback.
        sys.exit(1)
    command_group(prog_name="crazy-eights")


if __name__ == "__main__":
    main()
