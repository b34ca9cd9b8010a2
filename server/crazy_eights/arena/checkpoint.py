"""Saves and loads the totals of an unfinished run, as MessagePack in the user's data directory."""

import re
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace

from crazy_eights.arena.config import RunConfig
from crazy_eights.arena.totals import RunTotals
from crazy_eights.util.errors import UserError
from crazy_eights.util.files import get_data_directory, write_file_atomically
from crazy_eights.util.text import format_list

CHECKPOINT_FORMAT = 2  # Format 1, of release 1.0.0, is a pickle.
_PICKLE_MAGIC = b"\x80\x05"
_READ_ERRORS = (OSError, DecodeError, UnicodeDecodeError)


class _Header(Struct, frozen=True):  # Every later format must keep these fields.
    format: int
    release: str


class _Checkpoint(_Header, frozen=True):
    random_seed: int | None  # None if the command has `--seed`.
    totals: RunTotals


class CheckpointFile:
    """The checkpoint of one command in one working directory, whatever random seed it used."""

    def __init__(self, config: RunConfig, has_random_seed: bool) -> None:
        self._has_random_seed = has_random_seed
        # Another release may play other games, so its checkpoints have other names.
        self._header = _Header(CHECKPOINT_FORMAT, version("crazy-eights"))
        command = replace(config, seed=0) if has_random_seed else config
        digest = sha256(ascii((self._header, command, has_random_seed, Path.cwd())).encode())
        self._path = get_data_directory() / "arena" / f"{digest.hexdigest()[:16]}.msgpack"

    def save_totals(self, config: RunConfig, totals: RunTotals) -> None:
        """Create or replace the file. Raises UserError."""
        seed = config.seed if self._has_random_seed else None
        checkpoint = _Checkpoint(self._header.format, self._header.release, seed, totals)
        write_file_atomically(self._path, msgpack.encode(checkpoint))

    def load_totals(self, config: RunConfig) -> tuple[RunConfig, RunTotals]:
        """Return `config` with the saved run's seed, and the run's totals. Raises UserError."""
        try:
            checkpoint = msgpack.decode(self._path.read_bytes(), type=_Checkpoint)
            save_time = self._path.stat().st_mtime_ns
        except FileNotFoundError:
            raise UserError(self._explain_missing_file()) from None
        except _READ_ERRORS as error:
            raise UserError(f"cannot read the checkpoint {self._path}: {error}") from None
        for name in re.findall(r"""(?:\b[A-Z]:)?[^\s:'"]+""", " ".join(config.players)):
            with suppress(OSError):
                if Path(name).is_file() and Path(name).stat().st_mtime_ns > save_time:
                    raise UserError(
                        f"{name} has changed since the run stopped, and the result would mix two "
                        "bots: omit --resume to start again"
                    )
        if checkpoint.random_seed is not None:
            config = replace(config, seed=checkpoint.random_seed)
        return config, checkpoint.totals

    def delete(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _explain_missing_file(self) -> str:
        advice = "--resume needs the same players, options and working directory as before"
        # A file's name does not reveal its command, so any other release's file may be this run's.
        if not (paths := [*filter(self._is_incompatible, sorted(self._path.parent.glob("*")))]):
            return f"there is no unfinished run to resume: {advice}"
        return (
            f"cannot resume: another release of crazy-eights wrote {format_list(map(str, paths))}, "
            "and this release reads only its own checkpoint format. Nothing was deleted. Finish "
            "the run with the release that started it, or omit --resume to start again.\n"
            f"If this release started the run, {advice}."
        )

    def _is_incompatible(self, path: Path) -> bool:
        try:
            data = path.read_bytes()
            return data[:2] == _PICKLE_MAGIC or msgpack.decode(data, type=_Header) != self._header
        except _READ_ERRORS:
            return False
