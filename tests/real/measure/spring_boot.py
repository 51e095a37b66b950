"""What each way of stopping Spring Boot loses."""

import signal
from collections.abc import Iterator

from measure import scratch
from support import spring


def loss(way: str, prefix: list[str], number: int) -> str:
    with scratch() as processes:
        lost = spring.stop_in_flight(processes, way, prefix, number)
    return f"{lost.requests} requests, {lost.jobs} jobs"


def rows() -> Iterator[list[str]]:
    yield ["`--stopping=`", "`kill -9`", "SIGTERM", "lameduck"]
    for way in spring.WAYS:
        yield [
            f"`{way}`",
            loss(way, [], signal.SIGKILL),
            loss(way, [], signal.SIGTERM),
            loss(way, spring.wrapper(way), signal.SIGTERM),
        ]
