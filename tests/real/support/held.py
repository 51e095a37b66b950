"""Work that stays in flight for as long as a test wants.

Each application in servers/apps creates the file "holding" when such work reaches it, and
answers "done" once the file "release" exists.
"""

from support.process import Process, Processes
from support.reports import wait_for_countdown
from support.waiting import wait_until

CURL = ("curl", "--silent", "--show-error", "--fail", "--globoff", "--noproxy", "*")


def curl(port: int, path: str = "/held") -> list[str]:
    return [*CURL, f"http://127.0.0.1:{port}{path}"]


def wait_for_holding(processes: Processes) -> None:
    wait_until((processes.directory / "holding").exists, "the work to reach the service")


def release(processes: Processes) -> None:
    (processes.directory / "release").touch()


class HeldWork:
    """A client whose request has reached the service."""

    def __init__(self, processes: Processes, client: list[str]) -> None:
        self._processes = processes
        self._client = processes.start(*client)
        wait_for_holding(processes)

    def finishes(self) -> bool:
        """Lets the service go on, and tells whether the client got its whole answer."""
        release(self._processes)
        return self._client.wait() == 0 and self._client.stdout.rstrip().endswith("done")

    def outlasts_countdown(self, lameduck: Process) -> bool:
        """As `finishes`, once `lameduck` has been seen to wait."""
        wait_for_countdown(lameduck)
        return self.finishes()
