"""Starts an entry script in a PID namespace of its own, asks it to stop, and sees what is kept."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from entry import journal
from entry.journal import Result
from support import LAMEDUCK, wait_until
from support.namespace import AS_A_POD
from support.process import environment
from support.waiting import PATIENCE

SHELLS = ("bash", "dash", "busybox sh")
Way = Literal["run", "stop", "tini"]
"""lameduck as PID 1, `lameduck stop` on a service that it did not start, or tini as PID 1."""

# lameduck suspends a process for a few milliseconds. This many samples in a row are a fault.
_SAMPLE_SECONDS, _SAMPLES_SUSPENDED = 0.25, 8


@dataclass(frozen=True)
class Service:
    command: str
    files: Mapping[str, str]
    ready: frozenset[str]
    """The workers and jobs that run before the request."""
    env: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        files = [f"--- {name}\n{text}" for name, text in self.files.items()]
        return "\n".join([f"$ {self.command}", *files])


def stop(
    service: Service, way: Way, options: Sequence[str] = (), platform_kills: float = PATIENCE
) -> Result:
    with _directory(service) as home, _namespace(home, service, way, options) as namespace:
        init = _wait_for_start(home, service, namespace)
        (home / "requested").touch()
        requested = time.monotonic()
        if way == "stop":
            inside = ("nsenter", f"--target={init}", "--pid", "--mount", "--wd")
            main = (home / "main.pid").read_text().strip()
            waited = _start(home, service, [*inside, str(LAMEDUCK), "stop", *options, main])
        else:
            os.kill(init, signal.SIGTERM)
            waited = namespace
        suspended = _watch(waited, init, requested + platform_kills)
        seconds = time.monotonic() - requested
        entries = journal.read(home / "journal", since=requested)
        output = (home / "output").read_text(errors="replace")
        return Result(entries, output, waited.poll(), seconds, suspended)


@contextmanager
def _directory(service: Service) -> Iterator[Path]:
    """Open to all, since some scripts change user."""
    with tempfile.TemporaryDirectory(prefix="lameduck-entry-") as name:
        home = Path(name)
        for program in ("worker", "job"):
            shutil.copy(Path(__file__).with_name("worker.py"), home / program)
        for file, text in {**service.files, "journal": ""}.items():
            (home / file).write_text(text)
        for path in (home, *home.iterdir()):
            path.chmod(0o777)
        yield home


@contextmanager
def _namespace(
    home: Path, service: Service, way: Way, options: Sequence[str]
) -> Iterator[subprocess.Popen[bytes]]:
    command = shlex.split(service.command)
    detach = """setsid --fork sh -c 'echo $$ >main.pid; exec "$@"' sh "$@"; exec sleep infinity"""
    init = {
        "run": [str(LAMEDUCK), *options, "--"],
        "stop": ["tini", "--", "sh", "-c", detach, "sh"],
        "tini": ["tini", "--"],
    }
    with _start(home, service, [*AS_A_POD, *init[way], *command]) as namespace:
        try:
            yield namespace
        finally:
            # Through PID 1, so that everything is gone by the time that unshare is.
            with suppress(OSError, IndexError):
                os.kill(_init_of(namespace), signal.SIGKILL)


def _start(home: Path, service: Service, argv: list[str]) -> subprocess.Popen[bytes]:
    """Its input stays open and empty, as under `docker run -i`. It dies if the tests do."""
    with (home / "output").open("ab") as output:
        return subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", "env", "--default-signal", *argv],
            cwd=home,
            env=environment(service.env),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def _init_of(namespace: subprocess.Popen[bytes]) -> int:
    return int(Path(f"/proc/{namespace.pid}/task/{namespace.pid}/children").read_text().split()[0])


def _states(init: int) -> dict[str, str]:
    """The state letter of each "PID (NAME" in the namespace."""
    states = {}
    with suppress(OSError):
        for process in filter(str.isdigit, os.listdir(f"/proc/{init}/root/proc")):
            with suppress(OSError):
                stat = Path(f"/proc/{init}/root/proc/{process}/stat").read_text()
                name, _, rest = stat.rpartition(") ")
                states[name] = rest[0]
    return states


def _wait_for_start(home: Path, service: Service, namespace: subprocess.Popen[bytes]) -> int:
    """Waits until the workers are ready and the shells sleep, so that every trap is set."""

    def are_ready() -> bool:
        assert namespace.poll() is None, f"{service}\n{(home / 'output').read_text()}"
        return service.ready <= {entry.name for entry in journal.read(home / "journal")}

    def is_settled() -> bool:
        states = _states(init).items()
        return all(state in "SZ" for name, state in states if not name.endswith(("worker", "job")))

    wait_until(are_ready, f"the start of\n{service}")
    init = _init_of(namespace)
    for _ in range(2):
        time.sleep(0.02)
        wait_until(is_settled, f"the shells to sleep in\n{service}")
    return init


def _watch(waited: subprocess.Popen[bytes], init: int, deadline: float) -> set[str]:
    """Waits for the end, and returns what stayed suspended on the way or is so afterwards."""
    samples: list[set[str]] = []
    stayed: set[str] = set()
    while True:
        with suppress(subprocess.TimeoutExpired):
            waited.wait(_SAMPLE_SECONDS)
        has_ended = waited.poll() is not None
        samples.append({name for name, state in _states(init).items() if state == "T"})
        if has_ended:
            return stayed | samples[-1]
        if len(samples) >= _SAMPLES_SUSPENDED:
            stayed |= set.intersection(*samples[-_SAMPLES_SUSPENDED:])
        if time.monotonic() > deadline:
            return stayed
