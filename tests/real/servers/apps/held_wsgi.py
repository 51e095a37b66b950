"""A WSGI application that holds requests. See support/held.py."""

import os
import signal
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment


def hold() -> bool:
    Path("holding").touch()
    while not Path("release").exists():
        time.sleep(0.01)
    return True


def hold_in_subprocess() -> bool:
    job = "touch holding; until [ -e release ]; do sleep 0.05; done"
    return subprocess.run(job, shell=True, check=False).returncode == 0


def hold_and_check_sender() -> bool:
    """Succeeds if this worker's first SIGTERM comes from its master."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    hold()
    sender = signal.sigwaitinfo({signal.SIGTERM}).si_pid
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGTERM})
    signal.raise_signal(signal.SIGTERM)
    return sender == os.getppid()


ROUTES = {"/held": hold, "/subprocess": hold_in_subprocess, "/sender": hold_and_check_sender}


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    succeeded = ROUTES[environ["PATH_INFO"]]()
    start_response("200 OK" if succeeded else "500 Internal Server Error", [])
    return [b"done\n"]
