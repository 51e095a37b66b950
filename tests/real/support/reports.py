"""Reading what lameduck reports."""

from support.process import Process

_PROGRESS = "s left"


def wait_for_countdown(lameduck: Process) -> None:
    """Returns once a shutdown has gone on for a second without ending."""
    lameduck.wait_for(_PROGRESS)


def progress_lines(lameduck: Process) -> list[str]:
    return [line for line in lameduck.stderr.splitlines() if _PROGRESS in line]


def reports(log: str) -> list[str]:
    """lameduck's own lines, among those of the service."""
    return [line for line in log.splitlines() if line.startswith("lameduck: ")]
