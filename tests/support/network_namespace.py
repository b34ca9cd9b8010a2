"""Isolates tests that broadcast, or that listen on every interface."""

import shutil
import subprocess

import pytest


@pytest.fixture
def network_namespace():
    """Yield the command prefix that enters a new network namespace, which has only loopback."""
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        pytest.skip("needs unshare, nsenter and ip")
    script = "ip link set lo up && echo up && read _"
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("this system allows no network namespace")
        yield ["nsenter", f"--target={process.pid}", "--user", "--net", "--preserve-credentials"]
