"""Services of several processes: each gets the stop signal from the right sender, or not at all."""

import json
import shlex
import signal
from dataclasses import replace

import pytest

from servers.gunicorn import gunicorn
from servers.node import node
from support import LAMEDUCK, thread_pool
from support.held import HeldWork, curl
from support.namespace import AS_PID_1, signal_pid_1


def test_a_server_behind_npm_start_finishes_its_request(processes, tmp_path):
    server = node(processes, "--close-on-term")
    package = {"scripts": {"start": shlex.join(server.foreground)}}
    (tmp_path / "package.json").write_text(json.dumps(package))
    npm = replace(server, foreground=["npm", "start", "--offline", "--no-update-notifier"])
    container = npm.start(processes, *AS_PID_1, LAMEDUCK)
    request = HeldWork(processes, server.client)
    signal_pid_1(container, signal.SIGTERM)

    assert request.outlasts_countdown(container)
    assert container.wait() in (0, 143)


@pytest.mark.parametrize(
    "path", [pytest.param("/sender", id="worker"), pytest.param("/subprocess", id="subprocess job")]
)
def test_what_gunicorn_started_is_left_to_gunicorn(processes, path):
    server = gunicorn(processes)
    wrapper = server.start(processes, LAMEDUCK)
    request = HeldWork(processes, curl(server.port, path))
    wrapper.signal(signal.SIGTERM)

    assert request.outlasts_countdown(wrapper)
    assert wrapper.wait() == 0


def test_all_reaches_the_subprocess_job_too(processes):
    server = gunicorn(processes)
    wrapper = server.start(processes, LAMEDUCK, "--all")
    request = HeldWork(processes, curl(server.port, "/subprocess"))
    wrapper.signal(signal.SIGTERM)

    assert wrapper.wait() == 0
    assert not request.finishes()


def test_tee_keeps_the_last_lines(processes, tmp_path):
    pipeline = f"{thread_pool.shell_line()} | tee app.log"
    container = processes.start(*AS_PID_1, LAMEDUCK, "sh", "-c", pipeline)
    container.wait_for(thread_pool.READY)
    signal_pid_1(container, signal.SIGTERM)

    assert container.wait() == 143
    assert (tmp_path / "app.log").read_text().endswith(f"{thread_pool.ALL_DONE}\n")
