"""What each way of stopping Spring Boot loses, and how soon the recipe's stop ends."""

import signal
import time
from collections.abc import Iterator, Sequence
from itertools import product

from measure import scratch
from support import spring


def loss(way: str, virtual: bool, prefix: list[str], number: int) -> str:
    with scratch() as processes:
        lost = spring.Orders(processes, way, prefix, virtual).stop_in_flight(number)
    return f"{lost.requests} requests, {lost.jobs} job" + "s" * (lost.jobs != 1)


def from_last_job_to_exit(way: str, virtual: bool, kinds: Sequence[str]) -> str:
    with scratch() as processes:
        orders = spring.Orders(processes, way, spring.wrapper(), virtual)
        orders.start_jobs(kinds)
        orders.service.signal(signal.SIGTERM)
        orders.service.wait_for("job done", len(kinds))
        done = orders.service.last_printed_at
        orders.service.popen.wait()
        return f"{time.time() - done:.2f} s"


def rows() -> Iterator[list[str]]:
    yield [
        "`--stopping=`",
        "Threads",
        "SIGTERM loses",
        "lameduck loses",
        "Last job to exit",
        "The same, with no `call`",
    ]
    for virtual, way in product([False, True], spring.WAYS):
        yield [
            f"`{way}`",
            "virtual" if virtual else "platform",
            loss(way, virtual, [], signal.SIGTERM),
            loss(way, virtual, spring.wrapper(), signal.SIGTERM),
            from_last_job_to_exit(way, virtual, spring.KINDS),
            from_last_job_to_exit(way, virtual, [k for k in spring.KINDS if k != "call"]),
        ]
