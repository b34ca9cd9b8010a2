"""The client of the admin RPC, and the backup procedure."""

import shutil
import socket
import sqlite3
from contextlib import closing, suppress
from hmac import compare_digest
from pathlib import Path
from types import NoneType

import msgspec

from crazy_eights.protocol.codec import DECODE_ERRORS
from crazy_eights.server.admin import messages
from crazy_eights.server.storage.database import DATABASE_NAME
from crazy_eights.util.errors import UserError
from crazy_eights.util.files import create_private_file

_MAX_RESPONSE_BYTES = 1 << 28


class AdminClient:
    """A connection for one request to the server of `data_directory`. Methods raise UserError."""

    def __init__(self, data_directory: Path, timeout: float) -> None:
        self._data_directory, self._timeout = data_directory, timeout
        self._no_server_error = UserError(
            f"no server is running on {data_directory}: "
            "start one, or name its --data-dir or --config"
        )
        try:
            data = (data_directory / messages.CREDENTIALS_FILE_NAME).read_bytes()
            self._credentials = msgspec.json.decode(data, type=messages.AdminCredentials)
        except PermissionError:
            message = f"only the user who runs the server on {data_directory} may do that"
            raise UserError(message) from None
        except (OSError, *DECODE_ERRORS):
            raise self._no_server_error from None
        try:
            self._socket = socket.create_connection(("127.0.0.1", self._credentials.port), timeout)
        except OSError:
            raise self._no_server_error from None
        self._reader = self._socket.makefile("rb")

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send_request[Result](
        self, request: messages.AdminRequest, result_type: type[Result]
    ) -> Result:
        try:
            encoded_request = msgspec.Raw(msgspec.json.encode(request))
        except UnicodeError:
            raise UserError("an argument is not UTF-8 text: check your locale") from None
        envelope = messages.RequestEnvelope(self._credentials.client_secret, encoded_request)
        result = self._exchange_line(msgspec.json.encode(envelope))
        try:
            return msgspec.json.decode(result, type=result_type)
        except DECODE_ERRORS:
            raise UserError("the running server is of another release: restart it") from None

    def stop_server(self) -> None:
        """Request a shutdown, and wait until the server's process has exited."""
        self.send_request(messages.StopRequest(), NoneType)
        with suppress(OSError):
            self._reader.read(1)

    def create_backup(self, path: Path) -> None:
        """Copy the database to the new file `path`. This process copies, so no table blocks."""
        database_path = self._data_directory / DATABASE_NAME
        with create_private_file(path) as temporary_path:
            self.send_request(messages.BackupRequest(), NoneType)
            # The file is frozen and its log is append-only, so any prefix of the log is consistent.
            shutil.copyfile(database_path, temporary_path)
            shutil.copyfile(f"{database_path}-wal", f"{temporary_path}-wal")
            self._exchange_line(b"")  # Fails unless checkpoints were suspended throughout.
            try:
                with closing(sqlite3.connect(temporary_path)) as copy:
                    copy.execute("PRAGMA journal_mode = DELETE")  # Merges the log into the file.
                    result = copy.execute("PRAGMA integrity_check(1)").fetchone()[0]
            except sqlite3.Error as error:
                result = str(error)
            if result != "ok":
                raise UserError(f"the copy failed its integrity check and was deleted: {result}")

    def _exchange_line(self, line: bytes) -> msgspec.Raw:
        try:
            self._socket.sendall(line + b"\n")
            data = self._reader.readline(_MAX_RESPONSE_BYTES)
            response = msgspec.json.decode(data, type=messages.ResponseEnvelope)
        except TimeoutError:
            raise UserError(f"the server did not respond in {self._timeout:g} seconds") from None
        except (OSError, *DECODE_ERRORS):
            raise self._no_server_error from None
        expected_secret = self._credentials.server_secret
        if not compare_digest(response.server_secret.encode(), expected_secret.encode()):
            raise self._no_server_error
        if response.error:
            raise UserError(response.error)
        return response.result
