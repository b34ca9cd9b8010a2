"""Measures, truncates and wraps text. Widths are in terminal cells."""

import re
from collections.abc import Sequence
from functools import lru_cache

import wcwidth

Line = Sequence[tuple[str, str]]  # Fragments of text, each with its foreground.


@lru_cache(maxsize=4096)
def split_glyphs(text: str) -> tuple[str, ...]:
    """Return each visible character of `text`, with up to three of its combining marks."""
    glyphs: list[str] = []
    for char in text:
        if wcwidth.wcwidth(char) > 0:
            glyphs.append(char)
        elif not char.isprintable() or char in "\ufe0e\ufe0f":
            continue  # Terminals disagree on the width of emoji with joiners or selectors.
        elif glyphs and not glyphs[-1].isspace():  # A mark on a space would start a word.
            glyphs[-1] = (glyphs[-1] + char)[:4]  # A taller stack of marks would overflow its row.
    return tuple(glyphs)


@lru_cache(maxsize=4096)
def _mask_text(text: str) -> str:
    """Replace each glyph with one character of the same width."""
    # wcwidth measures a flag or an Indic syllable as a unit, whereas prompt_toolkit's renderer adds
    # up its code points. They agree on the mask, so that is what wcwidth clips and wraps.
    return "".join("山" if wcwidth.wcwidth(glyph[0]) == 2 else "x" for glyph in split_glyphs(text))


def measure_text(text: str) -> int:
    return wcwidth.width(_mask_text(text))


def measure_line(line: Line) -> int:
    return sum(measure_text(text) for text, _ in line)


def _clip_text(text: str, width: int) -> str:
    glyph_count = len(wcwidth.clip(_mask_text(text), 0, width).rstrip())
    return "".join(split_glyphs(text)[:glyph_count])


def truncate_text(text: str, width: int) -> str:
    """Return `text`, ending in an ellipsis if it is wider than `width`."""
    if measure_text(text) <= width:
        return text
    return _clip_text(text, width - 1) + "…" if width > 0 else ""


def pad_text(text: str, width: int, align_right: bool = False) -> str:
    padding = " " * (width - measure_text(text))
    return padding + text if align_right else text + padding


def truncate_name(name: str, width: int) -> str:
    """Truncate `name`, but keep the number that distinguishes duplicates such as "Ada (2)"."""
    match = re.fullmatch(r"(.+) \((\d+)\)", name)
    if match and measure_text(name) > width > len(match[2]) + 1:
        return f"{_clip_text(match[1], width - len(match[2]) - 1)}…{match[2]}"
    return truncate_text(name, width)


@lru_cache(maxsize=1024)
def wrap_text(text: str, width: int) -> tuple[str, ...]:
    def wrap_mask(mask: str) -> list[str]:
        if 0 < wcwidth.width(mask) <= width:  # Measuring is about 100 times faster than wrapping.
            return [mask]
        return wcwidth.wrap(mask, max(width, 2), line_break="ascii")

    words = "".join(split_glyphs(text)).split()
    # Each word is wrapped first, so that one that is wider than `width` starts on a new line.
    lines = wrap_mask(" ".join(part for word in words for part in wrap_mask(_mask_text(word))))
    glyphs = iter(split_glyphs("".join(words)))
    return tuple(re.sub(r"\S", lambda _: next(glyphs), line) for line in lines)


def wrap_lines(text: str, width: int, foreground: str = "", balanced: bool = False) -> list[Line]:
    """Wrap a paragraph. `balanced` gives the lines similar widths, for centering."""
    count = len(wrap_text(text, width))
    while balanced and count > 1 and width > 10 and len(wrap_text(text, width - 2)) == count:
        width -= 2
    return [[(line, foreground)] for line in wrap_text(text, width)]
