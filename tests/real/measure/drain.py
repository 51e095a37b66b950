"""How soon the stop signal follows the end of a drain."""

import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack

from measure import scratch, spread
from servers.node import node
from support import LAMEDUCK
from support.keep_alive import after_a_quick_request, hold_idle_connections

STOPS = 20


def after_the_last_connection(stop: int) -> float:
    """Up to the wrapper's exit, which is later than the signal: node has no handler."""
    with scratch() as processes:
        server = node(processes)
        wrapper = server.start(processes, LAMEDUCK, "--grace=60s", "--drain")
        with after_a_quick_request(server.port):
            wrapper.signal(signal.SIGTERM)
            time.sleep(0.3 + stop / 200)  # Each stop meets the sampling at another phase.
        closed = time.monotonic()
        wrapper.popen.wait()
        return (time.monotonic() - closed) * 1000


def with_idle_connections(_stop: int) -> float:
    with scratch() as processes, ExitStack() as connections:
        server = node(processes)
        wrapper = server.start(processes, LAMEDUCK, "--grace=60s", "--drain-idle=100ms")
        hold_idle_connections(connections, server.port, 5000)
        requested = time.monotonic()
        wrapper.signal(signal.SIGTERM)
        wrapper.popen.wait()
        return (time.monotonic() - requested) * 1000


def rows() -> Iterator[list[str]]:
    yield ["From", "To the wrapper's exit"]
    for name, measure in {
        "`--drain`: the close of the last connection": after_the_last_connection,
        "`--drain-idle 100ms`: SIGTERM, with 5,000 idle connections": with_idle_connections,
    }.items():
        yield [name, spread([measure(stop) for stop in range(STOPS)], "ms", 0)]
