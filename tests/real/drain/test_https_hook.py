"""A build with the https feature, against a TLS server."""

import subprocess

import pytest

from servers.node import node
from support import ROOT, is_running
from support.held import release


@pytest.fixture(scope="module")
def lameduck():
    """Built in a directory of its own, so that the binary under test stays as it is."""
    target = ROOT / "target/https"
    build = ["cargo", "build", "--quiet", "--locked", "--features=https", f"--target-dir={target}"]
    subprocess.run(build, cwd=ROOT, check=True)
    return target / "debug/lameduck"


def stop_after_hook(processes, lameduck, host, trusted):
    """Returns whether the hook reached the server, and whether the service was then stopped."""
    registry = node(processes, "--tls")
    registry.start(processes)
    release(processes)
    service = processes.start("sleep", "600")

    hook = f"PUT https://{host}:{registry.port}/held"
    env = {"SSL_CERT_FILE": "cert.pem"} if trusted else {}
    stop = processes.run(lameduck, "stop", "--pre-stop", hook, service.pid, env=env, expect=None)
    stopped = not is_running(service.pid)
    assert stop.wait() == (0 if stopped else 1)
    assert stopped or "certificate" in stop.stderr
    return (processes.directory / "holding").exists(), stopped


def test_a_trusted_server_gets_the_call(processes, lameduck):
    assert stop_after_hook(processes, lameduck, "127.0.0.1", trusted=True) == (True, True)


def test_an_unknown_certificate_fails_the_hook(processes, lameduck):
    assert stop_after_hook(processes, lameduck, "127.0.0.1", trusted=False) == (False, False)


def test_a_certificate_for_another_name_fails_the_hook(processes, lameduck):
    assert stop_after_hook(processes, lameduck, "localhost", trusted=True) == (False, False)
