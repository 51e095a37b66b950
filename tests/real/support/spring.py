"""The Spring Boot example, and what it loses when it is stopped."""

import signal
from dataclasses import dataclass

from support.held import CURL, curl
from support.manual import documented_options
from support.network import free_port, http_get
from support.paths import LAMEDUCK, ROOT
from support.process import Processes
from support.waiting import wait_until

JAR = ROOT / "examples/spring-boot/target/orders.jar"
COMMAND = ("java", "-XX:TieredStopAtLevel=1", "-Xmx128m", "-jar", str(JAR))
WAYS = ("none", "graceful", "pause", "hook")
REQUESTS, REQUEST_MILLIS = 4, 4000
JOBS, JOB_MILLIS = 4, 5000


@dataclass(frozen=True)
class Loss:
    requests: int
    jobs: int


def wrapper(way: str) -> list[str]:
    return [str(LAMEDUCK), *documented_options("jvm.md", f"`{way}`"), "--"]


def stop_in_flight(
    processes: Processes, way: str, prefix: list[str], number: int = signal.SIGTERM
) -> Loss:
    """Runs the example behind `prefix`, gives it work, and signals the outermost process."""
    port = free_port()
    service = processes.start(*prefix, *COMMAND, f"--stopping={way}", f"--server.port={port}")
    wait_until(lambda: http_get(port, "/health"), "Spring Boot")

    job = f"http://127.0.0.1:{port}/jobs?ms={JOB_MILLIS}"
    processes.run(*CURL, "--request", "POST", *[job] * JOBS)
    clients = [processes.start(*curl(port, f"/work?ms={REQUEST_MILLIS}")) for _ in range(REQUESTS)]
    service.wait_for("request started", REQUESTS)

    service.signal(number)
    service.wait()
    answered = sum(client.wait() == 0 and client.stdout == "done\n" for client in clients)
    return Loss(REQUESTS - answered, JOBS - service.stdout.count("job done"))
