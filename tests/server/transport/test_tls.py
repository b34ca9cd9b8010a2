"""Loading and reloading the certificate."""

import ssl
from hashlib import sha256

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from crazy_eights.server.transport.tls import CertificateReloader
from crazy_eights.util.errors import UserError

AUTHORITY = trustme.CA()


def write_certificate(cert, key):
    issued = AUTHORITY.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(cert)
    issued.private_key_pem.write_to_path(key)


def get_fingerprint(player):
    return sha256(player.socket.getpeercert(binary_form=True)).hexdigest()


def test_renewed_certificate_is_used_once_key_matches(start_server_process, tmp_path):
    AUTHORITY.configure_trust(client_context := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    write_certificate(cert := tmp_path / "cert.pem", key := tmp_path / "key.pem")
    server = start_server_process("--tls-cert", cert, "--tls-key", key)
    ada = server.connect_player(tls=client_context)
    turn = ada.start_solo_game(rules={"hands": 1})
    assert server.run_admin("status", "--json")["fingerprint"] == get_fingerprint(ada)

    (plain := server.open_connection()).send_request("hello", protocol=1, name="no TLS")
    assert plain.receive_until_closed() == []
    write_certificate(cert, tmp_path / "new.pem")
    assert get_fingerprint(server.connect_player(tls=client_context)) == get_fingerprint(ada)
    assert "is not the key of" in server.wait_for_log("certificate_reload_failed")
    (tmp_path / "new.pem").replace(key)
    renewed = get_fingerprint(server.connect_player(tls=client_context))
    assert get_fingerprint(ada) != renewed == server.run_admin("status", "--json")["fingerprint"]

    assert ada.play_until(turn)["last"]
    server.run_admin("stop")
    assert ada.receive_message()["type"] == "bye"


@pytest.mark.parametrize(
    ("cert", "key", "cause"),
    [
        ("gone", "key", "cannot read .*gone"),
        ("cert", "gone", "cannot read .*gone"),
        ("key", "cert", "key holds no PEM certificate"),
        ("cert", "cert", "name the key's file in tls_key"),
        ("cert", "other key", "other key is not the key of"),
        ("cert", "locked", "locked has a passphrase"),
    ],
)
def test_unusable_certificate_files_name_cause(tmp_path, cert, key, cause):
    write_certificate(tmp_path / "cert", tmp_path / "other key")
    write_certificate(tmp_path / "cert", tmp_path / "key")
    encrypted_key = serialization.load_pem_private_key(
        (tmp_path / "key").read_bytes(), None
    ).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"word"),
    )
    (tmp_path / "locked").write_bytes(encrypted_key)
    with pytest.raises(UserError, match=cause):
        CertificateReloader(tmp_path / cert, tmp_path / key)
