"""systemd's protocols on real sockets, with the test in the place of the manager."""

import json
import os
import signal
import socket
from pathlib import Path

import pytest

from shipping.job import WORKER
from shipping.podman import TOOLS
from support import LAMEDUCK, free_port
from support.waiting import PATIENCE, wait_until

DAEMON = Path(__file__).with_name("daemon.py")


class Manager:
    """The receiving end of NOTIFY_SOCKET."""

    def __init__(self, receiver, address):
        receiver.bind(address.replace("@", "\0"))
        receiver.settimeout(PATIENCE)
        self.receiver, self.env, self.received = receiver, {"NOTIFY_SOCKET": address}, []

    def wait_for(self, prefix, containing=""):
        """The rest of the first assignment that starts with `prefix`."""
        while True:
            for line in self.received:
                if line.startswith(prefix) and containing in line:
                    return line.removeprefix(prefix)
            self.received += self.receiver.recv(4096).decode().splitlines()


@pytest.fixture(params=["path", "abstract"])
def manager(request, tmp_path):
    addresses = {"path": str(tmp_path / "notify"), "abstract": f"@lameduck-test-{os.getpid()}"}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        yield Manager(receiver, addresses[request.param])


def test_a_shutdown_extends_the_timeout_and_shows_the_countdown(processes, manager):
    service = processes.start(LAMEDUCK, "--grace=100s", WORKER, "gate", env=manager.env)
    service.wait_for("ready")
    service.signal(signal.SIGTERM)
    assert int(manager.wait_for("EXTEND_TIMEOUT_USEC=")) >= 100_000_000
    manager.wait_for("STATUS=", containing="s left")
    (processes.directory / "gate").touch()
    assert service.wait() == 0
    assert "READY=1" not in manager.received


def test_ready_is_sent_when_the_check_passes_and_no_sooner(processes, manager):
    check, attempts = "echo >>attempts; test -e up", processes.directory / "attempts"
    processes.start(LAMEDUCK, "--ready", check, "sleep", "600", env=manager.env)
    wait_until(lambda: attempts.exists() and attempts.stat().st_size >= 2, "a second attempt")
    manager.receiver.sendto(b"MARK=1", manager.receiver.getsockname())
    manager.wait_for("MARK=1")
    assert "READY=1" not in manager.received
    (processes.directory / "up").touch()
    manager.wait_for("READY=1")


def test_the_service_can_notify_too(processes, manager):
    processes.start(LAMEDUCK, DAEMON, env=manager.env)
    assert manager.wait_for("READY=") == "1"


@pytest.mark.parametrize(("named", "enabled"), [("$$", True), ("$PPID", False)])
def test_the_watchdog_passes_to_the_service_only_if_it_was_lameducks(processes, named, enabled):
    line = f'WATCHDOG_USEC=60000000 WATCHDOG_PID={named} exec "$@"'
    service = processes.start("sh", "-c", line, "sh", LAMEDUCK, DAEMON)
    service.wait_for("}")
    assert json.loads(service.stdout)["watchdog"] == enabled


def test_an_activated_service_gets_its_socket_and_lameduck_keeps_no_copy(processes):
    port = free_port()
    service = processes.start("systemd-socket-activate", f"-l127.0.0.1:{port}", LAMEDUCK, DAEMON)
    service.wait_for("Listening on")
    listener = os.readlink(f"/proc/{service.pid}/fd/3")
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as client:
        assert json.loads(client.recv(4096))["sockets"] == 1
    held = [os.readlink(entry) for entry in Path(f"/proc/{service.pid}/fd").iterdir()]
    assert listener not in held


def test_a_new_libsystemd_takes_the_sockets_although_it_checks_the_pidfd(processes):
    activate = """if True:
        import os, socket, sys
        listener = socket.create_server(("127.0.0.1", 0))
        listener.set_inheritable(True)
        identity = os.fstat(os.pidfd_open(os.getpid())).st_ino
        os.environ.update(LISTEN_FDS="1", LISTEN_PID=str(os.getpid()), LISTEN_PIDFDID=str(identity))
        os.execv(sys.argv[1], sys.argv[1:])
    """
    library = TOOLS / "systemd/lib/libsystemd.so.0"
    count = f"import ctypes; print(ctypes.CDLL('{library}').sd_listen_fds(0))"
    # Not every build of Python has pidfd_open, but Debian's does.
    python = ("/usr/bin/python3", "-c")
    service = processes.run(*python, activate, LAMEDUCK, *python, count)
    assert service.stdout == "1\n"
