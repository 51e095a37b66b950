#!/usr/bin/python3 -I
"""A service that prints what happens to it. Each argument is a step, taken in order."""

import os
import signal
import sys
import time
from pathlib import Path

WATCHED = signal.valid_signals() - {signal.SIGCHLD}
name = "main"


def say(fact: str) -> None:
    os.write(1, f"{name} {fact}\n".encode())


def child() -> None:
    """Forks. Both processes take the steps that follow."""
    global name
    if os.fork() == 0:
        name = "child"


def listen() -> None:
    """Prints each signal's number, until SIGPWR ends the step."""
    signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED)
    say("ready")
    while (number := signal.sigwait(WATCHED)) != signal.SIGPWR:
        say(f"got {int(number)}")


def orphan() -> None:
    """Leaves an orphan, prints who adopted it, and waits until it has been reaped."""
    init = os.getppid()
    reader, writer = os.pipe()
    if (parent := os.fork()) == 0:
        parent = os.getpid()
        if os.fork() == 0:
            while os.getppid() == parent:
                time.sleep(0.01)
            os.write(writer, f"{os.getpid()} {os.getppid()}".encode())
        os._exit(0)
    os.waitpid(parent, 0)
    pid, adopter = map(int, os.read(reader, 100).split())
    say(f"orphan went to {'the init' if adopter == init else 'another'}")
    while adopter == init and Path(f"/proc/{pid}").exists():
        time.sleep(0.01)


def read() -> None:
    say("reading")
    say(f"read {input()}")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (child, listen, orphan, read)}
    for word in sys.argv[1:]:
        steps[word]()
