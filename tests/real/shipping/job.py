"""The main job: a stop request gives a countdown, and the service's work is finished."""

import signal
from pathlib import Path

from support import Process, Processes

WORKER = Path(__file__).with_name("worker.sh")
COUNTDOWN = "s left"


def finish_job(service: Process, gate: Path) -> None:
    """Holds a worker that was asked to stop until the countdown shows, then lets it finish."""
    service.wait_for("stopping\n")
    service.wait_for(COUNTDOWN)
    gate.touch()
    assert service.wait() == 0
    assert service.stdout == "ready\nstopping\njob done\n"
    assert "stopped after" in service.stderr


def do_main_job(processes: Processes, *lameduck: object) -> None:
    """Runs the main job with the command `lameduck`, as a wrapper and then as `stop`."""
    gate = processes.directory / "gate"
    wrapper = processes.start(*lameduck, "--grace", "100s", "--", WORKER, gate)
    wrapper.wait_for("ready")
    wrapper.signal(signal.SIGTERM)
    finish_job(wrapper, gate)

    gate.unlink()
    worker = processes.start(WORKER, gate)
    worker.wait_for("ready")
    stop = processes.start(*lameduck, "stop", "--grace", "100s", worker.pid)
    stop.wait_for(COUNTDOWN)
    gate.touch()
    assert (stop.wait(), worker.wait()) == (0, 0)
    assert worker.stdout.endswith("job done\n")
