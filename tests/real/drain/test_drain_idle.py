"""--drain-idle round a node server whose clients keep their connections open."""

import signal
from contextlib import ExitStack

import pytest

from servers.node import node
from support import LAMEDUCK
from support.held import release, wait_for_holding
from support.keep_alive import after_a_quick_request, hold_idle_connections, receives
from support.reports import wait_for_countdown

# Far longer than a test waits, so that a drain which is held fails it.
DRAIN_IDLE = (LAMEDUCK, "--grace=10m", "--drain-idle=100ms")

# The writes that make up a request.
POST = b"POST /held HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n"
SLOW_REQUESTS = {
    "GET": [b"GET /held HTTP/1.1\r\nHost: test\r\n\r\n"],
    "POST in two writes": [POST % 2, b"{}"],
    "8 kB POST": [POST % 8192 + b"x" * 8192],
}

# Runs its arguments as a kernel or sandbox without sock_diag (netlink protocol 4) would.
WITHOUT_SOCK_DIAG = """
import errno, os, seccomp, socket, sys
rules = seccomp.SyscallFilter(seccomp.ALLOW)
netlink, diag = seccomp.Arg(0, seccomp.EQ, socket.AF_NETLINK), seccomp.Arg(2, seccomp.EQ, 4)
rules.add_rule(seccomp.ERRNO(errno.EPROTONOSUPPORT), "socket", netlink, diag)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_5000_idle_connections_do_not_hold_it(processes):
    server = node(processes)
    wrapper = server.start(processes, *DRAIN_IDLE)
    with ExitStack() as connections:
        hold_idle_connections(connections, server.port, 5000)
        wrapper.signal(signal.SIGTERM)

        assert wrapper.wait(timeout=30) == 143


# One connection a shutdown, since a second busy one would cover for a misjudged first.
@pytest.mark.parametrize("attempt", range(3))
@pytest.mark.parametrize("kind", SLOW_REQUESTS)
def test_a_slow_request_right_after_a_quick_one_is_answered(processes, kind, attempt):
    server = node(processes)
    wrapper = server.start(processes, *DRAIN_IDLE)
    with after_a_quick_request(server.port) as connection:
        for part in SLOW_REQUESTS[kind]:
            connection.sendall(part)
        wait_for_holding(processes)
        wrapper.signal(signal.SIGTERM)
        wait_for_countdown(wrapper)
        release(processes)

        assert receives(connection, b"done\n")
        assert wrapper.wait() == 143


def test_without_sock_diag_it_says_so_and_waits_for_the_connection_to_close(processes):
    server = node(processes)
    wrapper = server.start(processes, "/usr/bin/python3", "-c", WITHOUT_SOCK_DIAG, *DRAIN_IDLE)
    with after_a_quick_request(server.port):
        wrapper.signal(signal.SIGTERM)
        wrapper.wait_for("1 connection")
        wait_for_countdown(wrapper)
        assert "sock_diag" in wrapper.stderr

    assert wrapper.wait() == 143
