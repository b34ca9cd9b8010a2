"""Loads the TLS certificate and its key, and reloads them when their files change."""

import re
import ssl
from hashlib import sha256
from logging import WARNING
from pathlib import Path

from crazy_eights.server.log import log_event
from crazy_eights.util.errors import UserError

_PEM_CERTIFICATE = re.compile(f"{ssl.PEM_HEADER}.*?{ssl.PEM_FOOTER}", re.DOTALL)


class CertificateReloader:
    fingerprint: str  # The SHA-256 of the certificate, which clients may pin.

    def __init__(self, certificate_path: Path, key_path: Path | None) -> None:
        """Raises UserError if the files are unusable."""
        self._certificate_path, self._key_path = certificate_path, key_path or certificate_path
        self._file_versions = self._stat_files()
        self._load_files()

    def get_context(self) -> ssl.SSLContext:
        """Return the context for a new connection, from the latest usable files."""
        if (file_versions := self._stat_files()) != self._file_versions:
            self._file_versions = file_versions
            try:
                self._load_files()
            except UserError as error:  # A renewal may have replaced only one file so far.
                log_event("certificate_reload_failed", WARNING, reason=str(error))
            else:
                log_event("certificate_renewed", fingerprint=self.fingerprint)
        return self._context

    def _stat_files(self) -> list[tuple[int, ...]]:
        try:
            stats = [self._certificate_path.stat(), self._key_path.stat()]
        except OSError:
            return []
        return [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]

    def _load_files(self) -> None:
        certificate, key = self._certificate_path, self._key_path

        def reject_passphrase() -> str:
            raise UserError(f"{key} has a passphrase: remove it with `openssl pkey`")

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.options |= ssl.OP_NO_RENEGOTIATION
        context.num_tickets = 0  # Connections are long-lived, so session resumption saves little.
        try:
            if not (leaf := _PEM_CERTIFICATE.search(certificate.read_text("latin-1"))):
                raise UserError(f"{certificate} holds no PEM certificate")
            if "PRIVATE KEY-----" not in key.read_text("latin-1"):
                raise UserError(f"{key} holds no PEM key: name the key's file in tls_key")
            context.load_cert_chain(certificate, key, reject_passphrase)
            fingerprint = sha256(ssl.PEM_cert_to_DER_cert(leaf[0])).hexdigest()
        except (ssl.SSLError, ValueError) as error:
            if getattr(error, "reason", "") in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
                raise UserError(f"{key} is not the key of {certificate}") from None
            raise UserError(f"cannot use {certificate} with {key}: {error}") from None
        except OSError as error:
            raise UserError(f"cannot read {error.filename or key}: {error.strerror}") from None
        self._context, self.fingerprint = context, fingerprint
