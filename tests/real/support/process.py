"""Starting commands, reading their output, and cleaning up after them by process id."""

import os
import pwd
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from support.paths import LAMEDUCK
from support.waiting import PATIENCE, wait_until

Environment = Mapping[str, object]


def is_running(pid: int) -> bool:
    """A process that is dead but not yet reaped does not count."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until_settled(pid: int) -> None:
    """A server answers before all its processes have their handlers. They sleep once they have."""

    def all_sleep() -> bool:
        with suppress(psutil.NoSuchProcess):
            family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
            return all(
                it.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE) for it in family
            )
        return False

    wait_until(all_sleep, f"process {pid} and its descendants to sleep")


def as_user(name: str) -> tuple[str, ...]:
    """A prefix that runs a command as that user, with no process in between."""
    return ("setpriv", f"--reuid={name}", f"--regid={pwd.getpwnam(name).pw_gid}", "--clear-groups")


def environment(extra: Environment | None = None) -> dict[str, str]:
    """Ours, with the binary under test first on PATH and no LAMEDUCK_ setting inherited."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("LAMEDUCK_")}
    path = f"{LAMEDUCK.parent}:{os.environ['PATH']}:/usr/sbin:/sbin"
    return inherited | {"PATH": path} | {k: str(v) for k, v in (extra or {}).items()}


class Process:
    """A command in a session of its own. Its output goes to files, so it never blocks on us."""

    def __init__(self, argv: list[str], cwd: Path, env: dict[str, str], logs: Path) -> None:
        self.argv = argv
        self._stdout, self._stderr = logs.with_suffix(".stdout"), logs.with_suffix(".stderr")
        with self._stdout.open("ab") as stdout, self._stderr.open("ab") as stderr:
            self.popen = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self.pid = self.popen.pid

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    @property
    def last_printed_at(self) -> float:
        return self._stdout.stat().st_mtime

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def wait_for(self, text: str, count: int = 1) -> None:
        """Waits until stdout and stderr together have shown `text` that many times."""

        def shown() -> bool:
            ended = self.popen.poll() is not None
            found = (self.stdout + self.stderr).count(text) >= count
            assert found or not ended, f"{self.argv} ended before it printed {text!r}"
            return found

        wait_until(shown, f"{text!r} from {self.argv}")

    def signal(self, number: int) -> None:
        self.popen.send_signal(number)

    def wait(self, timeout: float = PATIENCE) -> int:
        """The exit code, or minus the signal that ended it."""
        return self.popen.wait(timeout)


class Processes:
    """Everything that a test started. Leaving the `with` block kills what still runs."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._started: list[Process] = []
        # A psutil.Process checks the start time before it signals, so a reused pid is safe.
        self._owned: set[psutil.Process] = set()

    def start(
        self, *argv: object, env: Environment | None = None, cwd: Path | None = None
    ) -> Process:
        """Starts a command in the background."""
        words = [str(word) for word in argv]
        logs = self.directory / f"command-{len(self._started)}"
        process = Process(words, cwd or self.directory, environment(env), logs)
        self._started.append(process)
        self.adopt(process.pid)
        return process

    def run(
        self,
        *argv: object,
        env: Environment | None = None,
        cwd: Path | None = None,
        expect: int | None = 0,
        timeout: float = PATIENCE,
    ) -> Process:
        """Runs a command to its end, and checks its exit code unless `expect` is None."""
        process = self.start(*argv, env=env, cwd=cwd)
        code = process.wait(timeout)
        assert expect in (None, code), f"{process.argv} exited with {code}:\n{process.stderr}"
        return process

    def adopt(self, pid: int) -> int:
        """Takes on a daemon that one of our commands left, with its present descendants."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            self._owned |= {process, *process.children(recursive=True)}
        return pid

    def adopt_pidfile(self, pidfile: Path) -> int:
        """Waits for a daemon that we just started to write `pidfile`, and adopts it."""
        text = wait_until(lambda: pidfile.exists() and pidfile.read_text().strip(), str(pidfile))
        return self.adopt(int(str(text).split()[0]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in list(self._owned):
            if process.is_running():
                self.adopt(process.pid)
        for process in self._owned:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for started in self._started:
            started.wait()
            # pytest shows this only when the test has failed.
            print("$", *started.argv)
            print(started.stdout[-3000:], started.stderr[-3000:], sep="")
