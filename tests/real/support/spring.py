"""The Spring Boot example, and what it loses when it is stopped."""

import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from support.held import CURL, curl
from support.manual import recipe
from support.network import free_port, http_get
from support.paths import LAMEDUCK, ROOT
from support.process import Processes
from support.waiting import wait_until

JAR = ROOT / "examples/spring-boot/target/orders.jar"
COMMAND = ("java", "-XX:TieredStopAtLevel=1", "-Xmx128m", "-jar", str(JAR))
WAYS = ("none", "graceful", "pause", "hook")
REQUESTS, REQUEST_MILLIS = 4, 3000
KINDS = ("pool", "call", "async", "scheduled")
# One job outlasts the others, or it would finish while they are waited for.
JOB_MILLIS, LONGEST_JOB_MILLIS = 3000, 4500


@dataclass(frozen=True)
class Loss:
    requests: int
    jobs: int


class Ledger(BaseHTTPRequestHandler):
    """The other service, which a job of kind `call` waits for."""

    def do_GET(self) -> None:
        time.sleep(int(self.path.split("=")[1]) / 1000)
        with suppress(ConnectionError):
            self.send_response(204)
            self.end_headers()


class Orders:
    """The example, running behind `prefix`."""

    def __init__(self, processes: Processes, way: str, prefix: list[str], virtual: bool) -> None:
        self.processes, self.port = processes, free_port()
        self.longest = "async" if virtual else "call"
        self.ledger = HTTPServer(("127.0.0.1", 0), Ledger)
        self.service = processes.start(
            *prefix,
            *COMMAND,
            f"--stopping={way}",
            f"--server.port={self.port}",
            f"--ledger.url=http://127.0.0.1:{self.ledger.server_port}",
            f"--spring.threads.virtual.enabled={virtual}",
        )
        wait_until(lambda: http_get(self.port, "/health"), "Spring Boot")

    def start_jobs(self, kinds: Sequence[str]) -> None:
        if "call" in kinds:
            Thread(target=self.ledger.handle_request, daemon=True).start()
        millis = {
            kind: LONGEST_JOB_MILLIS if kind == self.longest else JOB_MILLIS for kind in kinds
        }
        jobs = [f"http://127.0.0.1:{self.port}/jobs?ms={millis[k]}&kind={k}" for k in kinds]
        self.processes.run(*CURL, "--request", "POST", *jobs)
        self.service.wait_for("job started", len(kinds))

    def stop_in_flight(self, number: int = signal.SIGTERM) -> Loss:
        """Gives it requests and one job of each kind, and signals the outermost process."""
        self.start_jobs(KINDS)
        request = curl(self.port, f"/work?ms={REQUEST_MILLIS}")
        clients = [self.processes.start(*request) for _ in range(REQUESTS)]
        self.service.wait_for("request started", REQUESTS)

        self.service.signal(number)
        self.service.wait()
        answered = sum(client.wait() == 0 and client.stdout == "done\n" for client in clients)
        return Loss(REQUESTS - answered, len(KINDS) - self.service.stdout.count("job done"))


def wrapper() -> list[str]:
    return [str(LAMEDUCK), *recipe("Spring Boot"), "--"]


def stop_in_flight(processes: Processes, way: str, prefix: list[str]) -> Loss:
    return Orders(processes, way, prefix, virtual=False).stop_in_flight()
