"""A command on a pseudo-terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pexpect

from support.process import Processes, environment
from support.waiting import PATIENCE


@contextmanager
def terminal(processes: Processes, *argv: object) -> Iterator[pexpect.spawn[str]]:
    program, *arguments = (str(word) for word in argv)
    settings = {"TERM": "vt100", "NO_COLOR": 1, "HOME": processes.directory, "PS1": "shell> "}
    screen = pexpect.spawn(
        program,
        arguments,
        cwd=str(processes.directory),
        env=environment(settings),
        timeout=PATIENCE,
        encoding="utf-8",
    )
    screen.logfile_read = sys.stdout
    try:
        yield screen
    finally:
        if screen.isalive() and screen.pid:
            processes.adopt(screen.pid)
        screen.close(force=True)
