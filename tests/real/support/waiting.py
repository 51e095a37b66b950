"""Waiting for a condition, so that no test races a timer."""

import time
from collections.abc import Callable

# Only a failing test waits this long, so it can be generous to a loaded machine.
PATIENCE = 120.0


def wait_until[T](probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g}s for {what}")
        time.sleep(0.02)
    return value
