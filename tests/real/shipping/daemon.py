#!/usr/bin/python3
"""A service that asks libsystemd itself for its sockets and its watchdog, as real daemons do.

It tells each client what libsystemd said, and feeds the watchdog if there is one.
"""

import ctypes
import json
import select
import socket

FIRST_PASSED_DESCRIPTOR = 3

libsystemd = ctypes.CDLL("libsystemd.so.0")
sockets = libsystemd.sd_listen_fds(0)
watchdog = libsystemd.sd_watchdog_enabled(0, None) > 0
listeners = [socket.socket(fileno=FIRST_PASSED_DESCRIPTOR + index) for index in range(sockets)]
facts = json.dumps({"sockets": sockets, "watchdog": watchdog})
print(facts, flush=True)
libsystemd.sd_notify(0, b"READY=1")

while True:
    for listener in select.select(listeners, [], [], 0.1)[0]:
        with listener.accept()[0] as client:
            client.sendall(facts.encode())
    if watchdog:
        libsystemd.sd_notify(0, b"WATCHDOG=1")
