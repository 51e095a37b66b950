"""--drain round servers that would cut their clients off."""

import shlex
import shutil
import signal

import pytest

from servers.gunicorn import gunicorn
from servers.node import node
from support import LAMEDUCK, Processes, wait_until
from support.held import CURL, HeldWork
from support.network import authority
from support.process import as_user

DRAIN = (LAMEDUCK, "--grace=10m", "--drain")
TLS_1_3 = ("--cacert", "cert.pem", "--tlsv1.3")
SLOW_READER = "{ until [ -e release ]; do sleep 0.05; done; tail -c 5; }"

# The server's flags, the client's, and the path.
TRAFFIC = {
    "paused stream": ((), (), "/stream"),
    "TLS 1.3": (("--tls",), TLS_1_3, "/held"),
    "HTTP/2": (("--http2",), ("--http2-prior-knowledge",), "/held"),
    "HTTP/2 stream in TLS": (("--http2", "--tls"), ("--http2", *TLS_1_3), "/stream"),
    "slow reader": ((), (), "/large"),
}
# Where the server listens, and where the client connects.
ADDRESSES = {
    "IPv4": ("127.0.0.1", "127.0.0.1"),
    "IPv6": ("::1", "::1"),
    "IPv4 on an IPv6 socket": ("::ffff:127.0.0.1", "127.0.0.1"),
}


def request_stop_in_flight(processes, wrapper_command, traffic, addresses):
    server_flags, client_flags, path = TRAFFIC[traffic]
    listen, connect = ADDRESSES[addresses]
    server = node(processes, *server_flags, host=listen)
    wrapper = server.start(processes, *wrapper_command)

    scheme = "https" if "--tls" in server_flags else "http"
    client = [*CURL, *client_flags, f"{scheme}://{authority(connect, server.port)}{path}"]
    if traffic == "slow reader":
        client = ["sh", "-c", f"{shlex.join(client)} | {SLOW_READER}"]
    request = HeldWork(processes, client)
    wrapper.signal(signal.SIGTERM)
    return wrapper, request


@pytest.mark.parametrize("addresses", ADDRESSES)
@pytest.mark.parametrize("traffic", TRAFFIC)
def test_the_stop_signal_waits_for_the_answer(processes, traffic, addresses):
    wrapper, request = request_stop_in_flight(processes, DRAIN, traffic, addresses)

    assert request.outlasts_countdown(wrapper)
    assert wrapper.wait() == 143


@pytest.mark.parametrize("traffic", TRAFFIC)
def test_without_it_the_answer_is_lost(processes, traffic):
    wrapper, request = request_stop_in_flight(processes, [LAMEDUCK], traffic, "IPv4")

    assert wrapper.wait() == 143
    assert not request.finishes()


def request_stop_with_a_queue(processes, wrapper_command, host):
    """gunicorn's one worker holds a request, and four more wait to be accepted."""
    server = gunicorn(processes, host)
    wrapper = server.start(processes, *wrapper_command)
    client = [*CURL, f"http://{authority(host, server.port)}/held"]
    first = HeldWork(processes, client)
    queued = [processes.start(*client) for _ in range(4)]
    listener = ("ss", "--no-header", "--listening", "--tcp", f"sport = :{server.port}")
    wait_until(lambda: processes.run(*listener).stdout.split()[1] == "4", "the queue to fill")
    wrapper.signal(signal.SIGTERM)
    return wrapper, first, queued


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_connections_in_gunicorns_accept_queue_are_served(processes, host):
    wrapper, first, queued = request_stop_with_a_queue(processes, DRAIN, host)

    wrapper.wait_for("5 connections")
    assert first.finishes()
    assert [(process.wait(), process.stdout) for process in queued] == [(0, "done\n")] * 4
    assert wrapper.wait() == 0


def test_without_it_gunicorn_resets_its_queue(processes):
    wrapper, first, queued = request_stop_with_a_queue(processes, [LAMEDUCK], "127.0.0.1")

    assert first.outlasts_countdown(wrapper)
    assert all(process.wait() != 0 for process in queued)


def test_stop_drains_without_root(open_directory):
    shutil.chown(open_directory, "nobody")
    lameduck = shutil.copy(LAMEDUCK, open_directory)
    with Processes(open_directory) as processes:
        server = node(processes)
        server.foreground[1] = shutil.copy(server.foreground[1], open_directory)
        service = server.start(processes, *as_user("nobody"))
        request = HeldWork(processes, server.client)
        stop = processes.start(*as_user("nobody"), lameduck, "stop", "--drain", service.pid)

        assert request.outlasts_countdown(stop)
        assert stop.wait() == 0
