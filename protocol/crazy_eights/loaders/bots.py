"""Loads a Python bot into this process. The arena and the kit share this loader."""

import inspect
import itertools
import sys
import traceback
from annotationlib import Format
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from crazy_eights.engine.rules import Rules
from crazy_eights.engine.view import Player
from crazy_eights.util.errors import UserError

BotFactory = Callable[[Rules], Player]  # Called once for each game.

_DEFAULT_NAMES = ("Bot", "play")
_module_numbers = itertools.count(1)
_sibling_modules: set[str] = set()  # Imported by the previous bot from its own directory.


def load_bot(specification: str) -> BotFactory:
    """Execute the file of a `FILE[:NAME]` specification, and return a factory for its bot.

    NAME is a function of a turn, or a class with such a method `play`, whose constructor may take
    the rules. It defaults to `Bot`, then `play`. Raises UserError if the bot cannot be loaded.
    """
    file, _, name = specification.rpartition(":")
    if not (file and name.isidentifier()):
        file, name = specification, ""
    module = _execute_file(Path(file).expanduser())
    namespace = vars(module)
    name = name or next((default for default in _DEFAULT_NAMES if default in namespace), "")
    if name not in namespace:
        candidates = [key for key, value in namespace.items() if _is_defined_in(value, module)]
        missing = f"no {name}" if name else "neither a function `play` nor a class `Bot`"
        advice = f"write {file}:NAME, with one of {', '.join(candidates)}"
        raise UserError(
            f"{file} has {missing}: {advice if candidates else 'add `def play(turn):`'}"
        )
    return _build_factory(namespace[name], f"{file}:{name}")


def format_bot_traceback(error: BaseException) -> str:
    """Format the traceback of `error` without the leading frames that belong to this project."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("crazy_eights."):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()


def _execute_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except FileNotFoundError:
        advice = "`crazy-eights bot --new FILE` writes a starter"
        raise UserError(f"there is no file {path}: {advice}") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    # Two versions of a bot often have a `helpers.py` each, and must not share the cached module.
    while _sibling_modules:
        sys.modules.pop(_sibling_modules.pop(), None)
    directory, previous_modules = path.resolve().parent, set(sys.modules)
    sys.path.insert(0, str(directory))
    name, file = f"eights_bot_{next(_module_numbers)}", str(path.resolve())
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, file), origin=file))
    module.__file__, sys.modules[name] = file, module
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(f"{path} did not load:\n{format_bot_traceback(error)}") from None
    finally:
        imported = sys.modules.keys() - previous_modules
        _sibling_modules.update(name for name in imported if _is_loaded_from(name, directory))
    return module


def _is_loaded_from(module_name: str, directory: Path) -> bool:
    root = directory / module_name.partition(".")[0]
    spec = getattr(sys.modules[module_name], "__spec__", None)
    locations = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    paths = [Path(location) for location in locations if location]
    return any(path.is_relative_to(root) or path == root.with_suffix(".py") for path in paths)


def _is_defined_in(value: object, module: ModuleType) -> bool:
    if inspect.isfunction(value) or inspect.isclass(value):
        return value.__module__ == module.__name__
    return False


def _build_factory(bot: Any, label: str) -> BotFactory:
    if not isinstance(bot, type):
        if not callable(bot) or not _accepts_arguments(bot, 1) or inspect.iscoroutinefunction(bot):
            raise UserError(
                f"{label} must be a plain function of one argument, the turn, or a class"
            )
        return lambda rules: bot
    if not callable(getattr(bot, "play", None)):
        raise UserError(f"{label} needs a method `def play(self, turn):`")
    constructor: Callable[..., Any] = bot
    if _accepts_arguments(constructor, 1):
        return lambda rules: constructor(rules).play
    if _accepts_arguments(constructor, 0):
        return lambda rules: constructor().play
    raise UserError(
        f"{label} must be constructed from the rules alone: `def __init__(self, rules):`"
    )


def _accepts_arguments(function: Callable[..., object], argument_count: int) -> bool:
    try:
        # Annotations may name types that are imported only under TYPE_CHECKING.
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        signature.bind(*[None] * argument_count)
    except TypeError:
        return False
    return True
