"""HTTP/1.1 clients that keep their connections open, and control each write."""

import resource
import socket
from contextlib import ExitStack

from support.waiting import PATIENCE


def receives(connection: socket.socket, ending: bytes) -> bool:
    received = b""
    while not received.endswith(ending) and (more := connection.recv(4096)):
        received += more
    return received.endswith(ending)


def after_a_quick_request(port: int) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port), PATIENCE)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(b"GET / HTTP/1.1\r\nHost: test\r\n\r\n")
    assert receives(connection, b"ok\n")
    return connection


def hold_idle_connections(owner: ExitStack, port: int, count: int) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for _ in range(count):
        owner.enter_context(after_a_quick_request(port))
