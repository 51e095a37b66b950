"""lameduck and Debian's builds of the inits that it replaces, round one probe."""

import signal
from pathlib import Path

import psutil

from support import LAMEDUCK, Process, Processes

INITS = {"lameduck": str(LAMEDUCK), "tini": "/usr/bin/tini", "dumb-init": "/usr/bin/dumb-init"}
PROBE = str(Path(__file__).with_name("probe.py"))
AS_PID_1 = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")


def start_listener(processes: Processes, init: str, *options: str, child: bool = False) -> Process:
    """Starts a probe that prints its signals, and with `child` a second one below it."""
    steps = ["child", "listen"] if child else ["listen"]
    service = processes.start(INITS[init], *options, "--", PROBE, *steps)
    service.wait_for("ready\n", count=len(steps))
    processes.adopt(service.pid)
    return service


def signals_seen(service: Process, by: str = "main") -> list[int]:
    """Sends a marker through the init, and returns what the probe had got before it.

    Pending signals are taken lowest number first, so nothing sent earlier is still on its way.
    """
    marker = signal.SIGRTMAX - 1
    service.signal(marker)
    service.wait_for(f"main got {marker}\n")
    if by == "child":
        psutil.Process(service.pid).children(recursive=True)[-1].send_signal(marker)
        service.wait_for(f"child got {marker}\n")
    lines = [line.split() for line in service.stdout.splitlines()]
    return [int(line[2]) for line in lines if line[:2] == [by, "got"] and int(line[2]) != marker]
