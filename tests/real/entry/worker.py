#!/usr/bin/python3 -IS
"""Usage: worker NAME SECONDS [STYLE [REDIS_PORT]], or job NAME SECONDS.

A worker waits for TERM or QUIT and then saves for SECONDS. Any further signal aborts the save, as
in many real servers. Its STYLE is how it waits: idle, polling, busy or sigwait. One that polls
also takes the file NAME.stop as its own stop command. With a port, the save is a write to Redis.

A job handles no signal. It works until SECONDS after the file "requested" appears.

Both append what happens to the file "journal".
"""

import os
import signal
import sys
import time

SIGNALS = {signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP}
# A worker that spins for ever would starve the scripts that run beside it.
BUSY_SECONDS = 1
POLL_SECONDS = 0.01


def note(event: str) -> None:
    journal = os.open("journal", os.O_WRONLY | os.O_APPEND)
    os.write(journal, f"{time.monotonic()} {sys.argv[1]} {os.getpid()} {event}\n".encode())
    os.close(journal)


def finish() -> None:
    """The last line is part of the work, so a reader that went too early loses it."""
    os.write(1, f"{sys.argv[1]} saved\n".encode())
    note("saved")


class Worker:
    def __init__(self) -> None:
        self.is_stopping = False
        self._signals, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.set_wakeup_fd(wake_up)
        for number in SIGNALS:
            signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, _frame: object = None) -> None:
        is_fatal = self.is_stopping or number == signal.SIGHUP
        self.is_stopping = True
        note(signal.Signals(number).name)
        if is_fatal:
            note("aborted")
            os._exit(1)

    def wait(self, style: str) -> None:
        if style == "sigwait":
            signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        note("ready")
        busy_until = time.monotonic() + BUSY_SECONDS
        while not self.is_stopping:
            if style == "sigwait":
                self._on_signal(signal.sigwait(SIGNALS))
                signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
            elif style == "polling":
                time.sleep(POLL_SECONDS)
                if os.path.exists(f"{sys.argv[1]}.stop"):
                    self.is_stopping = True
            elif style == "idle" or time.monotonic() > busy_until:
                os.read(self._signals, 1)


def worker(seconds: str, style: str = "idle", redis_port: str = "") -> None:
    if redis_port:
        import socket  # It would double the start-up time of all the other workers.

        redis = socket.create_connection(("127.0.0.1", int(redis_port)))
    Worker().wait(style)
    time.sleep(float(seconds))
    if redis_port:
        redis.sendall(b"SET work done\r\n")
        assert redis.recv(5) == b"+OK\r\n"
    finish()


def job(seconds: str) -> None:
    note("ready")
    while not os.path.exists("requested"):
        time.sleep(POLL_SECONDS)
    time.sleep(float(seconds))
    finish()


if __name__ == "__main__":
    if sys.argv[0].endswith("job"):
        job(sys.argv[2])
    else:
        worker(*sys.argv[2:])
