"""The main menu, and the list of servers on the LAN."""

from collections.abc import Awaitable, Iterator
from functools import partial

from crazy_eights.client import connect
from crazy_eights.client.connect import JoinOptions
from crazy_eights.client.controller import HostingChoice, apply_password
from crazy_eights.client.discovery import DiscoveredServer, JoinTarget, ServerBrowser
from crazy_eights.client.formatting import SUIT_ORDER
from crazy_eights.client.help_text import DISCOVERY_ADVICE
from crazy_eights.client.net.endpoint import Address, parse_address
from crazy_eights.client.tui.canvas import Canvas
from crazy_eights.client.tui.layout import LARGE, MEDIUM, SMALL, Rect, Size
from crazy_eights.client.tui.page import AppContext, Binding
from crazy_eights.client.tui.pages.forms import RulesForm, SettingsForm, TableForm
from crazy_eights.client.tui.pages.lobby import build_table_item, prompt_password
from crazy_eights.client.tui.pages.session import show_session
from crazy_eights.client.tui.text import Line
from crazy_eights.client.tui.widgets.cards import render_card
from crazy_eights.client.tui.widgets.controls import render_footer
from crazy_eights.client.tui.widgets.dialogs import Dialog, InputDialog, show_error
from crazy_eights.client.tui.widgets.lists import ListDialog, ListItem, ListPage, cycle_value
from crazy_eights.client.tui.widgets.table import render_table_background
from crazy_eights.client.tui.widgets.text_panels import format_definitions, format_guide
from crazy_eights.engine.cards import EIGHT
from crazy_eights.engine.rules import MAX_SEATS, Settings, build_settings
from crazy_eights.loaders.rules import load_overrides
from crazy_eights.util.errors import RequestRejectedError, UserError
from crazy_eights.util.text import format_count, format_sentence

_JoinFailure = tuple[JoinTarget, UserError] | None
_LOGO = (
    "▄▀▀ █▀▄ ▄▀▄ ▀▀█ █ █   █▀▀ █ ▄▀▀ █ █ ▀█▀ ▄▀▀",
    "█   █▀▄ █▀█ ▄▀  ▀█▀   █▀  █ █ █ █▀█  █   ▀▄",
    " ▀▀ ▀ ▀ ▀ ▀ ▀▀▀  ▀    ▀▀▀ ▀  ▀▀ ▀ ▀  ▀  ▀▀ ",
)


class MenuPage(ListPage):
    def __init__(self, app: AppContext) -> None:
        super().__init__(app)
        self._unfinished_game = connect.describe_unfinished_game()
        self._is_busy = False  # A session or the server list is opening, open or closing.

    def get_items(self) -> list[ListItem]:
        preferences = self.app.preferences
        opponents = format_count(preferences.opponents, f"{preferences.level} opponent")
        items = [
            ListItem("Play now", opponents, self._start_local_game, "Deal", self._cycle_opponents),
            ListItem("Join a game", "friends on your network", self._join_game),
            ListItem("Host a game", "for friends to join", self._host_game),
            ListItem("How to play", "and how to win", self._open_guide),
            ListItem("House rules", preferences.rules, self._edit_rules),
            ListItem("Settings", f"you are {preferences.name}", self._edit_settings),
        ]
        if self._unfinished_game:
            items.insert(1, ListItem("Continue", self._unfinished_game, self._resume_local_game))
        return items

    def get_bindings(self) -> list[Binding]:
        quit_binding = Binding("q", self.close, "Quit")
        return [] if self._is_busy else [*self.list_view.get_bindings(), quit_binding]

    def _cycle_opponents(self, step: int) -> None:
        count = cycle_value(range(1, MAX_SEATS), self.app.preferences.opponents, step)
        self.app.preferences.save_value("opponents", count)

    def _start_local_game(self) -> None:
        setup = connect.TableSetup.from_preferences(self.app.preferences, solo=True)
        self._start_session(connect.open_local_game(setup))

    def _resume_local_game(self) -> None:
        self._start_session(connect.resume_local_game())

    def _join_game(self) -> None:
        self._start_task(select_and_join_game(self.app, JoinOptions(self.app.preferences.name)))

    def _host_game(self) -> None:
        choice, start = HostingChoice(self.app.preferences), self._start_session
        setup = choice.default_setup
        form = TableForm(self.app, setup, lambda edited: start(choice.create_table(edited)))
        if choice.interrupted_game:
            resume = "Take it up", choice.interrupted_game, lambda: start(choice.resume_game())
            discard = "New table", "and drop that game", form.open
            ListDialog(self.app, "Your last game was cut short", [resume, discard]).open()
        else:
            form.open()

    def _start_session(self, context: connect.SessionContext) -> None:
        self._start_task(show_session(self.app, context))

    def _start_task(self, awaitable: Awaitable[None]) -> None:
        async def run_task() -> None:
            try:
                await awaitable
            finally:
                self._is_busy, self._unfinished_game = False, connect.describe_unfinished_game()

        self._is_busy = True
        self.app.start_task(run_task())

    def _open_guide(self) -> None:
        Dialog(self.app, "How to play", format_guide, width=78).open()

    def _edit_settings(self) -> None:
        SettingsForm(self.app, self.app.preferences.save_value).open()

    def _edit_rules(self) -> None:
        try:
            rules = build_settings(load_overrides(self.app.preferences.rules))
        except UserError:  # The file is missing or invalid, and this form can replace it.
            rules = Settings()
        save_name = partial(self.app.preferences.save_value, "rules")
        RulesForm(self.app, rules, lambda _, name: save_name(name), needs_name=True).open()

    def render(self, canvas: Canvas) -> None:
        render_footer(canvas, self.get_bindings())
        body, count = canvas.body, len(self.get_items())
        card = LARGE if body.height >= 36 else MEDIUM if body.height >= 21 else SMALL
        logo_height = {LARGE: 17, MEDIUM: 12, SMALL: 5}[card]
        width, list_height = (76, 2 * count - 1) if card == LARGE else (62, count)
        rect = body.center_rect(width, logo_height + 1 + list_height)
        _render_logo(canvas, rect.slice_rows(0, logo_height), card)
        rect = rect.slice_rows(logo_height + 1).center_rect(62, list_height)
        self.list_view.render(canvas, rect.inset_by(1))


def _render_logo(canvas: Canvas, rect: Rect, card: Size) -> None:
    render_table_background(canvas, rect, radius=3 if card == SMALL else 10)
    for i, line in enumerate(_LOGO if canvas.theme.has_blocks else ("", "C R A Z Y   E I G H T S")):
        canvas.center_text(rect.slice_rows(i - 4), line, "accent")
    if card != SMALL:
        row = rect.slice_rows(1, rect.height - 5).center_rect(4 * card.width + 6, card.height + 1)
        for i, suit in enumerate(SUIT_ORDER):
            x, y = row.x + i * (card.width + 2), row.y + int(i in (0, 3))
            render_card(canvas, Rect(x, y, *card), EIGHT + suit)


async def select_and_join_game(app: AppContext, options: JoinOptions) -> None:
    """Show the server list, and then the selected session. An error returns to the list."""
    failure: _JoinFailure = None
    while True:
        async with ServerBrowser(options).run_search() as browser:
            page = ServerListPage(app, browser, options, failure)
            await page.show_until_closed()
        if not page.target:
            return None
        try:
            return await show_session(app, connect.join_game(*page.target))
        except UserError as error:
            failure = page.target, error


class ServerListPage(ListPage):
    def __init__(
        self, app: AppContext, browser: ServerBrowser, options: JoinOptions, failure: _JoinFailure
    ) -> None:
        super().__init__(app, "Join a game")
        self._browser, self._options, self._failure = browser, options, failure
        self.target: JoinTarget | None = None
        browser.listeners.append(app.invalidate)
        if not failure:
            browser.listeners.append(self._select_requested_table)

    def _select_requested_table(self) -> None:
        if target := self._browser.find_requested_table():
            self._select_target(*target)

    def update_state(self) -> None:
        if self._failure:
            ((address, options), error), self._failure = self._failure, None
            if isinstance(error, RequestRejectedError) and error.needs_password:
                select, apply = self._select_target, partial(apply_password, options, error)
                prompt = format_sentence(str(error))
                prompt_password(self.app, prompt, lambda text: select(address, apply(text)))
            else:
                show_error(self.app, error)

    def get_items(self) -> list[ListItem]:
        items = [item for server in self._browser.servers for item in self._build_items(server)]
        placeholder = "No game found yet…" if self._browser.search_complete else "Looking…"
        return items or [ListItem(placeholder)]

    def _build_items(self, server: DiscoveredServer) -> Iterator[ListItem]:
        address, options = server.address, server.options
        prefix = f"On {server.name} ({address}): "

        def enter_table(name: str | None, watch: bool, password: str | None) -> None:
            target = options._replace(table=name, watch=watch or options.watch, password=password)
            self._select_target(address, target)

        for table in server.tables:
            item = build_table_item(self.app, table, enter_table, options.password)
            yield item._replace(description=prefix + item.description, id=(address, item.id))
        if not server.tables:
            enter_lobby = partial(enter_table, None, False, options.password)
            item = ListItem(server.name, server.status, enter_lobby, "Enter", id=address)
            yield item._replace(description=f"{prefix}{server.status}.")

    def get_bindings(self) -> list[Binding]:
        return [Binding("a", self._prompt_address, "Address"), *super().get_bindings()]

    def get_caption(self, width: int) -> list[Line]:
        if self._browser.servers or not self._browser.search_complete:
            return super().get_caption(width)
        return format_definitions([("·", advice) for advice in DISCOVERY_ADVICE], width)

    def _prompt_address(self) -> None:
        def submit_address(text: str) -> None:
            self._select_target(parse_address(text), self._options)

        prompt = "The host's screen shows it, such as 192.168.1.20"
        InputDialog(self.app, "Address", prompt, submit_address).open()

    def _select_target(self, address: Address, options: JoinOptions) -> None:
        self.target = self.target or (address, options)
        self.close()
