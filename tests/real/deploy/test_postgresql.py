"""The PostgreSQL recipe: a clean shutdown that an open session does not hold up."""

import signal

import pytest

from servers.postgresql import postgresql, wait_for_sessions, was_shut_down_cleanly
from support import LAMEDUCK
from support.held import HeldWork
from support.manual import recipe
from support.namespace import AS_PID_1, signal_pid_1


@pytest.fixture
def server(open_directory, processes):
    return postgresql(processes, open_directory)


def test_a_container_shuts_down_cleanly(processes, server):
    container = server.start(
        processes, *AS_PID_1, LAMEDUCK, "--user=postgres", *recipe("PostgreSQL")
    )
    wait_for_sessions(processes, server)
    HeldWork(processes, server.client)
    signal_pid_1(container, signal.SIGTERM)

    assert container.wait() == 0
    assert was_shut_down_cleanly(processes, server)


def test_stop_reads_the_first_line_of_postmaster_pid(processes, server):
    server.start_daemon(processes)
    HeldWork(processes, server.client)

    processes.run(LAMEDUCK, "stop", "--strict", "--pidfile", server.pidfile, *recipe("PostgreSQL"))
    assert was_shut_down_cleanly(processes, server)
