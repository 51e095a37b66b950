"""PostgreSQL lets its sessions finish, and shuts down cleanly even if one never does."""

import signal

import pytest

from servers.postgresql import postgresql, wait_for_sessions, was_shut_down_cleanly
from support import LAMEDUCK
from support.held import HeldWork
from support.namespace import AS_PID_1, signal_pid_1

# The reserve begins after 2 s.
EARLY_RESERVE = ("--grace=60s", "--reserve=58s")


@pytest.fixture
def server(open_directory, processes):
    return postgresql(processes, open_directory)


@pytest.mark.parametrize(
    "prefix",
    [
        pytest.param(["--user=postgres"], id="directly"),
        pytest.param(["sh", "-c", 'gosu postgres "$@"; true', "entry"], id="behind a script"),
    ],
)
class TestInAContainer:
    def stop_with_a_session(self, processes, server, *words):
        container = server.start(processes, *AS_PID_1, LAMEDUCK, *words)
        wait_for_sessions(processes, server)
        session = HeldWork(processes, server.client)
        signal_pid_1(container, signal.SIGTERM)
        return container, session

    def test_a_session_finishes(self, processes, server, prefix):
        container, session = self.stop_with_a_session(processes, server, *prefix)

        assert session.outlasts_countdown(container)
        assert container.wait() in (0, 143)
        assert was_shut_down_cleanly(processes, server)

    def test_an_endless_session_is_ended_at_the_reserve(self, processes, server, prefix):
        container, _ = self.stop_with_a_session(processes, server, *EARLY_RESERVE, *prefix)

        assert container.wait() in (0, 143)
        assert was_shut_down_cleanly(processes, server)


def test_stop_reads_the_first_line_of_postmaster_pid(processes, server):
    server.start_daemon(processes)
    HeldWork(processes, server.client)

    processes.run(LAMEDUCK, "stop", "--strict", "--pidfile", server.pidfile, *EARLY_RESERVE)
    assert was_shut_down_cleanly(processes, server)
