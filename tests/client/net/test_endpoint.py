from ipaddress import ip_address

import pytest

from crazy_eights.client.net.endpoint import (
    Address,
    TlsConfig,
    parse_address,
    parse_tls_options,
    select_advertised_hosts,
)
from crazy_eights.util.errors import UserError


@pytest.mark.parametrize(
    ("text", "host", "port"),
    [
        ("192.168.1.20", "192.168.1.20", 8808),
        (" Attic.Local:9000 ", "attic.local", 9000),
        ("fd00::20", "fd00::20", 8808),
        ("[fd00::20]", "fd00::20", 8808),
        ("[::1]:9000", "::1", 9000),
        ("[fe80::1%eth0]:9000", "fe80::1%eth0", 9000),
    ],
)
def test_parse_address_with_valid_text_round_trips(text, host, port):
    address = parse_address(text)
    assert address == Address(host, port)
    assert parse_address(str(address)) == address


@pytest.mark.parametrize(
    "text", ["", "a b", "host:", "host:0", "host:70000", "[host]:1", "a..b", "http://host"]
)
def test_parse_address_with_invalid_text_raises(text):
    with pytest.raises(UserError, match=r"HOST:PORT|ports go from"):
        parse_address(text)


def test_parse_tls_options_with_openssl_output_returns_fingerprint():
    assert parse_tls_options(False, "sha256 Fingerprint=" + ":".join(["AB"] * 32)) == TlsConfig(
        "ab" * 32
    )
    with pytest.raises(UserError, match="64 hexadecimal digits"):
        parse_tls_options(False, "")


def test_select_advertised_hosts_lists_home_network_first():
    hosts = ["127.0.0.1", "172.17.0.1", "fd00::5", "fe80::5", "192.168.1.5", "fe80::6"]
    selected = select_advertised_hosts(map(ip_address, hosts))
    assert selected == ["192.168.1.5", "172.17.0.1", "fd00::5"]
