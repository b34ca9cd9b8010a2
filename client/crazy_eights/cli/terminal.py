"""Selects the front end that suits the terminal, and configures standard output."""

import codecs
import os
import sys
import unicodedata
from io import TextIOWrapper
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from crazy_eights.client.connect import JoinOptions, SessionContext
    from crazy_eights.client.replay_viewer import ReplayViewer
    from crazy_eights.client.storage.preferences import Preferences


class Frontend(Protocol):
    """The entry points of `client.tui.app` and `client.plain.app`."""

    def run_menu(self, preferences: Preferences) -> None: ...
    def run_session(self, context: SessionContext, preferences: Preferences) -> None: ...
    def run_server_list(self, options: JoinOptions, preferences: Preferences) -> None: ...
    def run_replay(self, viewer: ReplayViewer, preferences: Preferences) -> None: ...


def load_frontend(plain: bool) -> Frontend:
    """Import the line mode if it is requested or the terminal needs it, else the full screen."""
    enable_transliteration()
    if plain or os.environ.get("TERM", "").lower() in ("dumb", "unknown") or not is_terminal():
        from crazy_eights.client.plain import app as plain_app

        return plain_app
    from crazy_eights.client.tui import app as tui_app

    return tui_app


def is_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def enable_transliteration() -> None:
    """Make stdout print a character that it cannot encode without its accents, or else as `?`."""

    def transliterate_character(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        letter = unicodedata.normalize("NFKD", error.object[error.start])[0]
        return letter if letter.isascii() else "?", error.start + 1

    codecs.register_error("transliterate", transliterate_character)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="transliterate")
