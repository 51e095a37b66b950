"""Loopback ports and requests."""

import http.client
import random
import socket
from contextlib import closing

from support.waiting import PATIENCE

# Below the kernel's ephemeral range, so that no client takes a port while its server restarts.
_UNUSED_PORTS = iter(random.SystemRandom().sample(range(20_000, 32_000), 12_000))


def can_bind(port: int) -> bool:
    """Whether a server could listen on `port` now."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    """A port that is free, and that no earlier call returned."""
    return next(port for port in _UNUSED_PORTS if can_bind(port))


def accepts(port: int, host: str = "127.0.0.1") -> bool:
    """Whether something listens on `port`."""
    try:
        socket.create_connection((host, port), PATIENCE).close()
    except OSError:
        return False
    return True


def http_get(port: int, path: str = "/") -> str | None:
    """The body of a 200 answer, or None for any other outcome."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.read().decode() if response.status == 200 else None
        except OSError, http.client.HTTPException:
            return None


def authority(host: str, port: int) -> str:
    """HOST:PORT as a URL has it."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
