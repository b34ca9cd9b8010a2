"""Renders an emulated terminal screen as an image, and creates the README's screenshot.

python -m tools.screenshot docs/table.png

It needs the `picture` extra and the DejaVu Sans Mono font. The scores depend on the house
players' moves, so run it again after training `master`.
"""

import sys
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont

from tests.support.terminal import Terminal
from tests.support.tui_players import answer_by_keyboard, find_prompt

DEFAULT_COLOURS = "#e4e4e4", "#000000"  # Foreground and background.
FONT_SIZE = 20


def render_screen(screen):
    """Return a pyte `screen` as an image."""
    fonts = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", FONT_SIZE) for face in ("", "-Bold")]
    width = round(FONT_SIZE * 0.6)
    height = 2 * width
    image = Image.new("RGB", (screen.columns * width, screen.lines * height))
    draw = ImageDraw.Draw(image)
    cells = [
        (x * width, y * height, screen.buffer[y][x], *_get_colours(screen.buffer[y][x]))
        for y in range(screen.lines)
        for x in range(screen.columns)
    ]
    for x, y, _, _, background in cells:
        draw.rectangle((x, y, x + width - 1, y + height - 1), background)
    # Terminals draw block elements as rectangles, without the font.
    block_spans = {"█": (0, height), "▀": (0, height // 2), "▄": (height // 2, height)}
    for x, y, cell, foreground, _ in cells:
        if span := block_spans.get(cell.data):
            draw.rectangle((x, y + span[0], x + width - 1, y + span[1] - 1), foreground)
        elif cell.data.strip():
            font = fonts[cell.bold and not "─" <= cell.data <= "╿"]
            draw.text((x, y), cell.data, foreground, font)
    return image


def _get_colours(cell):
    foreground, background = (
        default if colour == "default" else f"#{colour}"
        for colour, default in zip((cell.fg, cell.bg), DEFAULT_COLOURS, strict=True)
    )
    return (background, foreground) if cell.reverse else (foreground, background)


def main(path, seed=6):
    """Save a screenshot of the second hand of a seeded game, with a hint shown."""
    args = ("play", "--with", "master", "--with", "sharp", "--with", "gentle")
    with (
        TemporaryDirectory() as home,
        Terminal(*args, size=(116, 41), seed=seed, CRAZY_EIGHTS_HOME=home) as terminal,
    ):
        while (prompt := terminal.wait_until(lambda: find_prompt(terminal))) != "Your turn" or (
            "Hand 2" not in terminal.text or "plays" not in terminal.text
        ):
            answer_by_keyboard(terminal, prompt)
        terminal.press_keys("h", "Hint:")
        render_screen(terminal.screen).quantize().save(path, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
