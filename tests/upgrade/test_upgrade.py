"""A service that the last release started, and this one stops or replaces."""

import os
import signal
import sys

import pytest

from support import LAMEDUCK, Processes, free_port, http_get, is_running, wait_until

RELEASED = os.environ["RELEASED_BIN"]
FILES = ("--pidfile", "app.pid", "--log", "app.log")
HOOKS = ("--pre-stop", "echo pre >>notes", "--post-stop", "echo post >>notes")

# It answers with its pid, and notes each TERM. A stuck one does nothing else about it.
SERVICE = """
import http.server, os, signal, sys

def note(*_):
    with open("notes", "a") as notes:
        print("TERM", file=notes)
    if sys.argv[2] != "stuck":
        sys.exit()

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%d" % os.getpid())

signal.signal(signal.SIGTERM, note)
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


class Node:
    def __init__(self, processes):
        self.processes, self.port = processes, free_port()

    def launch(self, binary, verb, *options, manner="prompt"):
        """Returns the pids of the wrapper and of the service."""
        ready = ("--ready", f"tcp://127.0.0.1:{self.port}")
        command = (sys.executable, "-c", SERVICE, self.port, manner)
        self.processes.run(binary, verb, *FILES, *ready, *options, "--", *command)
        return self.processes.adopt_pidfile(self.processes.directory / "app.pid"), self.pid()

    def pid(self):
        return int(wait_until(lambda: http_get(self.port, "/"), "the service"))

    def notes(self):
        return (self.processes.directory / "notes").read_text().split()

    def stop(self, *options, expect=0):
        return self.processes.run(LAMEDUCK, "stop", *FILES[:2], *options, expect=expect)


@pytest.fixture
def node(tmp_path):
    with Processes(tmp_path) as processes:
        yield Node(processes)


def test_status_and_stop_find_it_and_its_own_steps_run_once(node):
    wrapper, service = node.launch(RELEASED, "start", *HOOKS)
    status = node.processes.run(LAMEDUCK, "status", *FILES[:2])
    assert f"(pid {service}), under wrapper {wrapper}" in status.stdout

    node.stop("--strict")
    assert node.notes() == ["pre", "TERM", "post"]
    assert list(node.processes.directory.glob("app.pid*")) == []


def test_a_kill_by_its_wrapper_is_reported_as_one(node):
    node.launch(RELEASED, "start", "--grace=1s", manner="stuck")
    assert "killed with SIGKILL" in node.stop("--strict", expect=137).stderr


def test_a_crash_that_its_wrapper_calls_graceful_is_reported_as_one(node):
    _, service = node.launch(RELEASED, "start", manner="stuck")
    stop = node.processes.start(LAMEDUCK, "stop", *FILES[:2], "--strict")
    stop.wait_for("still running")
    os.kill(service, signal.SIGBUS)
    assert stop.wait() == 128 + signal.SIGBUS


def test_the_shorter_grace_of_a_restart_applies(node):
    _, old = node.launch(RELEASED, "start", "--grace=1h", manner="stuck")
    node.launch(LAMEDUCK, "restart", "--grace=1s")
    assert not is_running(old)


def test_a_restart_with_the_same_options_tells_it_once(node):
    options = ("--grace=3s", "--delay=100ms")
    node.launch(RELEASED, "start", *options, manner="stuck")
    node.launch(LAMEDUCK, "restart", *options)
    assert node.notes() == ["TERM"]


def test_a_shorter_grace_still_asks_before_it_kills(node):
    _, service = node.launch(RELEASED, "start", "--grace=1h", "--delay=30m", manner="stuck")
    node.stop("--grace=3s", "--strict", expect=137)
    assert node.notes() == ["TERM"]
    assert not is_running(service)


@pytest.mark.parametrize(
    ("options", "notes"), [(HOOKS, ["pre", "TERM", "post"]), (("--overlap",), ["TERM"])]
)
def test_restart_replaces_it(node, options, notes):
    _, old = node.launch(RELEASED, "start", *(word for word in options if word != "--overlap"))
    _, new = node.launch(LAMEDUCK, "restart", *options)
    assert new != old
    assert not is_running(old)
    assert node.notes() == notes


def test_it_is_found_after_its_wrapper_was_killed(node):
    wrapper, service = node.launch(RELEASED, "start", manner="stuck")
    os.kill(wrapper, signal.SIGKILL)
    wait_until(lambda: not is_running(wrapper), "the wrapper to end")
    node.stop("--grace=1s")
    assert not is_running(service)


def test_the_verdict_in_its_state_file_is_shown(node):
    wrapper, _ = node.launch(RELEASED, "start")
    os.kill(wrapper, signal.SIGTERM)
    wait_until(lambda: not is_running(wrapper), "the wrapper to end")
    assert (
        "last run: stopped" in node.processes.run(LAMEDUCK, "status", *FILES[:2], expect=3).stdout
    )


def test_the_release_can_stop_a_service_of_this_one_after_a_rollback(node):
    node.launch(LAMEDUCK, "start", *HOOKS)
    node.processes.run(RELEASED, "stop", *FILES[:2], "--strict")
    assert node.notes() == ["pre", "TERM", "post"]
