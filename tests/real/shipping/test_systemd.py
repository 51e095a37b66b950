"""Units under a real systemd, which is PID 1 of an unprivileged container."""

import json
import time
from pathlib import Path

import pytest

from shipping.job import COUNTDOWN, WORKER
from shipping.machine import Machine
from shipping.orders import Orders, was_answered
from support import LAMEDUCK, ROOT, wait_until

DOCKERFILE = """
FROM localhost/debian-jre
COPY root/ /
RUN useradd --system app
"""
FILES = {
    "root/usr/bin/lameduck": LAMEDUCK,
    "root/etc/systemd/system/app.service": ROOT / "packaging/systemd/app.service",
    "root/opt/app/app.jar": ROOT / "examples/spring-boot/target/orders.jar",
    "root/opt/worker.sh": WORKER,
    "root/opt/daemon.py": Path(__file__).with_name("daemon.py"),
}
WRAPPED = ("-pKillMode=mixed", "-pNotifyAccess=all")


@pytest.fixture(scope="module")
def image(store, debian_image):
    return store.build("systemd", DOCKERFILE, FILES)


@pytest.fixture
def machine(processes, podman, image):
    return Machine(processes, podman, image)


def test_the_unit_passes_systemd_analyze_without_a_remark(machine):
    verify = machine.start("systemd-analyze", "verify", "/etc/systemd/system/app.service")
    assert (verify.wait(), verify.stdout, verify.stderr) == (0, "", "")


def test_the_unit_starts_when_the_port_answers_and_stops_when_the_request_has(
    machine, processes, podman
):
    assert machine.start("systemctl", "start", "app").wait() == 0
    request = Orders(processes, podman.inside_network_of("machine")).request(10_000)
    machine.wait_for("app", "request started")
    stop = machine.start("systemctl", "stop", "app")
    wait_until(lambda: COUNTDOWN in machine.show("app", "StatusText"), "the countdown")
    assert was_answered(request)
    assert stop.wait() == 0
    assert machine.show("app", "ActiveState") == "inactive"
    machine.wait_for("app", "stopped after")


def test_a_grace_longer_than_the_stop_timeout_is_honoured(machine):
    command = ["lameduck", "--grace=100s", "/opt/worker.sh", "/gate"]
    machine.start_unit(*WRAPPED, "-pTimeoutStopSec=3s", *command)
    machine.wait_for("job", "ready")
    stop = machine.start("systemctl", "stop", "job")
    machine.wait_for("job", COUNTDOWN)
    time.sleep(4)
    machine.run("touch", "/gate")
    assert stop.wait() == 0
    machine.wait_for("job", "Deactivated successfully")
    machine.wait_for("job", "job done")


@pytest.mark.parametrize(("mode", "held_back"), [("mixed", True), ("control-group", False)])
def test_only_killmode_mixed_lets_lameduck_hold_the_signal_back(machine, mode, held_back):
    command = ["lameduck", "--grace=100s", "--delay=60s", "/opt/worker.sh", "/gate"]
    machine.start_unit(f"-pKillMode={mode}", *command)
    machine.wait_for("job", "ready")
    machine.run("systemctl", "stop", "--no-block", "job")
    machine.wait_for("job", COUNTDOWN)
    if held_back:
        assert "stopping" not in machine.journal("job").splitlines()
    else:
        machine.wait_for("job", "\nstopping\n")


def test_a_socket_activated_service_with_a_watchdog_works_as_without_lameduck(
    machine, processes, podman
):
    settings = ["--socket-property=ListenStream=127.0.0.1:9000", "-pType=notify", "-pWatchdogSec=4"]
    machine.start_unit(*WRAPPED, *settings, "lameduck", "/opt/daemon.py")
    client = [*podman.inside_network_of("machine"), "socat", "-u", "TCP:127.0.0.1:9000", "-"]
    assert json.loads(processes.run(*client).stdout) == {"sockets": 1, "watchdog": True}
    main = machine.show("job", "MainPID")
    time.sleep(5)
    assert (machine.show("job", "SubState"), machine.show("job", "MainPID")) == ("running", main)
