"""The entry points of the line mode, its main menu, and its list of servers on the LAN."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress

from crazy_eights.client import connect
from crazy_eights.client.connect import JoinOptions, SessionContext
from crazy_eights.client.controller import HostingChoice, apply_password
from crazy_eights.client.discovery import JoinTarget, ServerBrowser
from crazy_eights.client.help_text import DISCOVERY_ADVICE
from crazy_eights.client.net.endpoint import Address, parse_address
from crazy_eights.client.plain import forms, output
from crazy_eights.client.plain.command_loop import run_command_loop
from crazy_eights.client.plain.console import QUIT_COMMANDS, Console, StableList
from crazy_eights.client.plain.replay import run_replay_loop
from crazy_eights.client.replay_viewer import ReplayViewer
from crazy_eights.client.storage.preferences import Preferences
from crazy_eights.util.errors import RequestRejectedError, UserError
from crazy_eights.util.text import format_count, format_sentence

_EntryKey = tuple[Address, str | None]  # A server, and a table's name or None for its lobby.


def run_menu(preferences: Preferences) -> None:
    _run_on_console(lambda console: _show_menu(console, preferences))


def run_session(context: SessionContext, preferences: Preferences) -> None:
    _run_on_console(lambda console: run_command_loop(console, context, preferences))


def run_server_list(options: JoinOptions, preferences: Preferences) -> None:
    _run_on_console(lambda console: _join_lan_game(console, options, preferences))


def run_replay(viewer: ReplayViewer, preferences: Preferences) -> None:
    _run_on_console(lambda console: run_replay_loop(console, viewer))


def _run_on_console(main: Callable[[Console], Coroutine[None, None, None]]) -> None:
    """Run `main`. The end of input and Ctrl-C count as a normal exit."""
    console = Console()
    with suppress(EOFError, KeyboardInterrupt):
        asyncio.run(main(console))
    console.print_lines("Goodbye.")


async def _show_menu(console: Console, preferences: Preferences) -> None:
    while True:
        opponents = format_count(preferences.opponents, f"{preferences.level} opponent")
        labels = {
            "play": f"Play now: {preferences.rules}, against {opponents}",
            "join": "Join a game",
            "host": "Host a game",
            "guide": "How to play",
            "rules": "House rules",
            "settings": "Settings",
            "quit": "Quit",
        }
        # This entry is optional, so it comes last, where it changes no other entry's number.
        if description := connect.describe_unfinished_game():
            labels["continue"] = f"Continue your last game: {description}"
        if (key := await console.prompt_choice("Crazy Eights.", labels)) == "quit":
            return
        with console.report_errors():
            await _handle_menu_choice(console, key, preferences)


async def _handle_menu_choice(console: Console, key: str, preferences: Preferences) -> None:
    match key:
        case "play":
            setup = connect.TableSetup.from_preferences(preferences, solo=True)
            if not (console.is_interactive and sys.stdout.isatty()):
                setup = setup._replace(pace=None)
            await run_command_loop(console, connect.open_local_game(setup), preferences)
        case "continue":
            await run_command_loop(console, connect.resume_local_game(), preferences)
        case "join":
            await _join_lan_game(console, JoinOptions(preferences.name), preferences)
        case "host":
            choice = HostingChoice(preferences)
            question = f"Your last game was cut short: {choice.interrupted_game}. Take it up?"
            if choice.interrupted_game and await console.prompt_yes_no(question):
                await run_command_loop(console, choice.resume_game(), preferences)
            elif table_setup := await forms.edit_table_setup(console, choice.default_setup):
                await run_command_loop(console, choice.create_table(table_setup), preferences)
        case "guide":
            console.print_lines(*output.format_guide())
        case "rules":
            await forms.edit_preferred_rules(console, preferences)
        case "settings":
            await forms.edit_settings(console, preferences, preferences.save_value)


async def _join_lan_game(console: Console, options: JoinOptions, preferences: Preferences) -> None:
    console.print_lines("Looking for games on your network.")
    async with ServerBrowser(options).run_search() as browser:
        target = await _prompt_join_target(console, browser, options)
    while target:
        address, options = target
        try:
            await run_command_loop(console, connect.join_game(address, options), preferences)
            return
        except RequestRejectedError as error:
            if not error.needs_password:
                raise
            console.print_lines(format_sentence(str(error)))
            target = address, apply_password(options, error, await console.prompt_password())


async def _prompt_join_target(
    console: Console, browser: ServerBrowser, options: JoinOptions
) -> JoinTarget | None:
    """List tables as they are discovered. Returns the selected one, or None for `quit`."""
    prompt = "Type a number to join, watch and a number, an address, or quit."
    changed, entry_list, is_advice_shown = asyncio.Event(), StableList[_EntryKey](), False
    browser.listeners.append(changed.set)
    while not (target := browser.find_requested_table()):
        changed.clear()
        entries = _build_entries(browser)
        if lines := entry_list.format_new_entries(entries):
            console.print_lines(*lines, prompt)
        elif browser.search_complete and not entries and not is_advice_shown:
            heading = "No game has answered yet. While the search goes on, check these:"
            console.print_lines(heading, *DISCOVERY_ADVICE, "Type an address, or quit.")
            is_advice_shown = True
        # A script's line is read only once it has something to select, or the search is over.
        is_selectable = browser.search_complete or (entries and not options.table)
        if not (console.is_interactive or is_selectable):
            await changed.wait()
        elif (line := await console.read_line_until(changed)) is not None:
            if line.lower() in QUIT_COMMANDS:
                return None
            command, _, number = line.lower().rpartition(" ")
            with console.report_errors():
                if not line and len(entries) == 1:
                    return _resolve_entry(browser, next(iter(entries)), watch=False)
                if command in ("", "join", "watch") and number.isdecimal():
                    return _resolve_entry(browser, entry_list.parse_key(number), command == "watch")
                if line.lower() not in ("", "look", "help", "?"):
                    return parse_address(line), options
                lines = entry_list.format_entries(_build_entries(browser))
                console.print_lines(*(lines or ["Still looking."]))
            console.print_lines(prompt)
    return target


def _build_entries(browser: ServerBrowser) -> dict[_EntryKey, str]:
    entries: dict[_EntryKey, str] = {}
    for server in browser.servers:
        for table in server.tables:
            summary = output.format_table_summary(table)
            entries[server.address, table.table] = f"On {server.name}, {summary}"
        if not server.tables:
            entries[server.address, None] = f"{server.name}: {server.status}."
    return entries


def _resolve_entry(browser: ServerBrowser, key: _EntryKey, watch: bool) -> JoinTarget:
    """Return the target for an entry. A table that cannot be joined is watched."""
    address, name = key
    server = next((server for server in browser.servers if server.address == address), None)
    table = next((item for item in server.tables if item.table == name), None) if server else None
    if not server or (name and not table):
        raise UserError("that game is no longer there")
    watch = watch or server.options.watch or bool(table and not connect.is_joinable(table))
    return address, server.options._replace(table=name, watch=watch)
