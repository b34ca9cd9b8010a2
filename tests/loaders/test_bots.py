import sys

import pytest

from crazy_eights.loaders.bots import load_bot
from crazy_eights.util.errors import UserError

COUNTER_SOURCE = """
from dataclasses import dataclass

@dataclass
class Bot:
    rules: str
    turns: int = 0

    def play(self, turn):
        self.turns += 1
        return self.rules, self.turns

class Plain:
    def play(self, turn):
        return "plain"

def other(turn):
    return "other"
"""


@pytest.fixture(autouse=True)
def isolate_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])


def test_load_bot_with_class_creates_stateful_instance_per_game(tmp_path):
    (tmp_path / "bot.py").write_text(COUNTER_SOURCE)
    create_bot = load_bot("bot.py")
    first = create_bot("party")
    assert [first(None), first(None), create_bot("strict")(None)] == [
        ("party", 1),
        ("party", 2),
        ("strict", 1),
    ]


@pytest.mark.parametrize("name", ["Plain", "other"])
def test_load_bot_with_name_selects_it(tmp_path, name):
    (tmp_path / "bot.py").write_text(COUNTER_SOURCE)
    assert load_bot(f"{tmp_path / 'bot.py'}:{name}")(None)(None) == name.lower()


@pytest.mark.parametrize("name", ["play", "Bot"])
def test_load_bot_with_unresolved_annotations_succeeds(tmp_path, name):
    (tmp_path / "bot.py").write_text(
        "def play(turn: Turn) -> Move: return 'draw'\n"
        "class Bot:\n"
        "    def __init__(self, rules: Rules) -> None: self.move = 'draw'\n"
        "    def play(self, turn: Turn) -> Move: return self.move\n"
    )
    assert load_bot(f"bot.py:{name}")(None)(None) == "draw"


def test_load_bot_with_windows_file_skips_main_block(tmp_path):
    source = (
        '\ufeffdef play(turn):\r\n    return "é"\r\nif __name__ == "__main__":\r\n    1 / 0\r\n'
    )
    (tmp_path / "My Bot.PY").write_bytes(source.encode())
    assert load_bot("My Bot.PY")(None)(None) == "é"


@pytest.mark.parametrize("helper", ["weights.py", "weights/__init__.py"])
def test_load_bot_twice_imports_separate_sibling_modules(tmp_path, helper):
    for version in ("old", "new"):
        (tmp_path / version / helper).parent.mkdir(parents=True)
        (tmp_path / version / helper).write_text(f"MOVE = {version!r}")
        (tmp_path / version / "bot.py").write_text("import weights\nplay = lambda _: weights.MOVE")
    old, new = load_bot("old/bot.py"), load_bot("new/bot.py")
    assert (old(None)(None), new(None)(None)) == ("old", "new")


@pytest.mark.parametrize(
    ("source", "specification", "message"),
    [
        ("", "absent.py", "there is no file absent.py"),
        ("", ".", "cannot read"),
        ("", "bot.py", "neither a function `play` nor a class `Bot`: add `def play"),
        (
            COUNTER_SOURCE,
            "bot.py:oter",
            "has no oter: write bot.py:NAME, with one of Bot, Plain, other",
        ),
        ("play = 7", "bot.py", "must be a plain function of one argument"),
        ("def play(view, legal): ...", "bot.py", "must be a plain function of one argument"),
        ("async def play(turn): ...", "bot.py", "must be a plain function of one argument"),
        ("class Bot: ...", "bot.py", "needs a method `def play"),
        (COUNTER_SOURCE.replace(" = 0", ""), "bot.py", "must be constructed from the rules alone"),
        ("def play(turn)\n", "bot.py", '(?s)bot.py", line 1.*SyntaxError'),
        ("\nimport absent", "bot.py", 'last.:\n  File ".*bot.py", line 2.*\n    import absent'),
        ("raise SystemExit(3)", "bot.py", "SystemExit: 3"),
    ],
    ids=lambda value: value[:30],
)
def test_load_bot_with_invalid_bot_names_cause(tmp_path, source, specification, message):
    (tmp_path / "bot.py").write_text(source)
    with pytest.raises(UserError, match=message):
        load_bot(specification)
