"""`join` at a server that has a self-signed certificate and a password."""

import os
import ssl
from hashlib import sha256
from types import SimpleNamespace

import pytest
import trustme

from crazy_eights.client.embedded_server import start_embedded_server
from tests.support.plain_client import PlainClientProcess, run_command


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(directory / "server.pem")
    authority.cert_pem.write_to_path(directory / "authority.pem")
    der = ssl.PEM_cert_to_DER_cert(certificate.cert_chain_pems[0].bytes().decode())
    args = ["--host", "127.0.0.1", "--port", 0, "--no-discovery", "--data-dir", directory / "data"]
    args += ["--tls-cert", directory / "server.pem", "--password", "sesame"]
    with PlainClientProcess("serve", *args, CRAZY_EIGHTS_HOME=str(directory)) as process:
        yield SimpleNamespace(
            address=process.wait_for_line(r"^listening on (\S+)")[1],
            fingerprint=sha256(der).hexdigest(),
            trust_environment={"SSL_CERT_FILE": str(directory / "authority.pem")},
        )


def test_join_with_trusted_authority_accepts_only_matching_hostname(server):
    args = ("--tls", "--server-password", "sesame")
    assert "This is the lobby" in run_command(
        "join", server.address, *args, **server.trust_environment
    )
    other_name = server.address.replace("127.0.0.1", "localhost")
    assert "cannot be trusted" in run_command(
        "join", other_name, *args, exit_code=1, **server.trust_environment
    )


def test_join_with_self_signed_certificate_requires_its_fingerprint(server):
    assert "--fingerprint" in run_command("join", server.address, "--tls", exit_code=1)
    mismatch_output = run_command(
        "join", server.address, "--fingerprint", "0" * 64, exit_code=1, **server.trust_environment
    )
    assert "not the one that you pinned" in mismatch_output
    match_output = run_command(
        "join", server.address, "--fingerprint", server.fingerprint, exit_code=1
    )
    assert "needs a password (see --server-password)" in match_output


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_join_at_terminal_with_wrong_password_prompts_without_echo(server):
    args = ("join", server.address, "--plain", "--fingerprint", server.fingerprint)
    with PlainClientProcess(*args, "--server-password", "wrong", use_pty=True) as client:
        client.wait_for_line("That is not the password")
        client.send_password("sesame")
        client.wait_for_line("This is the lobby")
    assert "sesame" not in "".join(client.lines)


def test_join_with_tls_at_one_end_names_tls(server):
    assert "--tls" in run_command("join", server.address, exit_code=1)
    with start_embedded_server(None) as port:
        assert "TLS" in run_command("join", f"127.0.0.1:{port}", "--tls", exit_code=1)
