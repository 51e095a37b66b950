"""What each way of stopping Spring Boot loses, and how soon the recipe's stop ends."""

import signal
import time
from collections.abc import Iterator
from itertools import product

from measure import scratch
from support import spring


def loss(way: str, virtual: bool, prefix: list[str], number: int) -> str:
    with scratch() as processes:
        lost = spring.Orders(processes, way, prefix, virtual).stop_in_flight(number)
    return f"{lost.requests} requests, {lost.jobs} job" + "s" * (lost.jobs != 1)


def from_last_job_to_exit(way: str, virtual: bool) -> str:
    with scratch() as processes:
        orders = spring.Orders(processes, way, spring.wrapper(), virtual)
        orders.start_jobs(spring.KINDS)
        orders.service.signal(signal.SIGTERM)
        orders.service.wait_for("job done", len(spring.KINDS))
        done = orders.service.last_printed_at
        orders.service.popen.wait()
        return f"{time.time() - done:.2f} s"


def rows() -> Iterator[list[str]]:
    yield ["`--stopping=`", "Threads", "SIGTERM loses", "lameduck loses", "Last job to exit"]
    for virtual, way in product([False, True], spring.WAYS):
        yield [
            f"`{way}`",
            "virtual" if virtual else "platform",
            loss(way, virtual, [], signal.SIGTERM),
            loss(way, virtual, spring.wrapper(), signal.SIGTERM),
            from_last_job_to_exit(way, virtual),
        ]
