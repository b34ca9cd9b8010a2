"""Sanitizes and formats text for messages."""

import re
import unicodedata
from collections.abc import Iterable

from msgspec import inspect

# Control characters, line separators, and format characters that reorder or hide text. Joiners
# are allowed, because some scripts and emoji need them.
_UNSAFE_CHARACTERS = re.compile(
    "[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufeff\ufff9-\ufffb]"
)


def sanitize_text(text: str) -> str:
    """Return untrusted `text` as one NFC-normalized line with no terminal control characters."""
    words = (_UNSAFE_CHARACTERS.sub("", word) for word in text.split())
    return unicodedata.normalize("NFC", " ".join(filter(None, words)))


def pluralize_noun(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def format_count(count: int, noun: str) -> str:
    """Return, for example, "1 card" or "1,200 games"."""
    return f"{count:,} {pluralize_noun(noun, count)}"


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    """Return, for example, "a, b and c"."""
    *leading, last = [*items] or [""]
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def format_sentence(text: str) -> str:
    """Capitalize `text`, and add a full stop unless it has closing punctuation."""
    text = text[:1].upper() + text[1:]
    return text if text.endswith((".", "!", "?")) else f"{text}."


def describe_type(type_info: inspect.Type) -> str:
    """Describe the valid values of a setting's type, for an error message."""
    match type_info:
        case inspect.UnionType(types=members):
            return ", or ".join(map(describe_type, members))
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(str, values))
        case inspect.IntType(ge=minimum, le=maximum):
            return f"a whole number from {minimum} to {maximum:,}"
        case inspect.FloatType(gt=minimum):
            return f"a number above {minimum}"
        case inspect.BoolType():
            return "true or false"
        case inspect.StrType(min_length=minimum, max_length=maximum):
            return f"UTF-8 text in quotes, of {minimum} to {maximum} characters"
        case inspect.CustomType(cls=cls):
            return f"a {cls.__name__.lower()}"
    return "null"
