"""Requests to the Spring Boot example in a container."""

from collections.abc import Sequence

from support import Process, Processes

STARTED = "Started OrdersApplication"


class Orders:
    def __init__(
        self, processes: Processes, network: Sequence[str], host: str = "127.0.0.1"
    ) -> None:
        """`network` is the prefix that makes a command see `host`."""
        self._processes, self._host = processes, host
        self._curl = [*network, "curl", "-sSf", "--noproxy", "*"]

    def request(self, millis: int) -> Process:
        """Starts a request that prints "done" after that long."""
        return self._post(f"work?ms={millis}")

    def queue_job(self, millis: int) -> None:
        assert self._post(f"jobs?ms={millis}").wait() == 0

    def _post(self, path: str) -> Process:
        return self._processes.start(*self._curl, "-X", "POST", f"http://{self._host}:8080/{path}")


def was_answered(request: Process) -> bool:
    return request.wait() == 0 and request.stdout == "done\n"
