"""What became of the workers and jobs of one entry script. See worker.py."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    time: float
    name: str
    pid: int
    event: str


def read(path: Path, since: float = 0) -> list[Entry]:
    """Of the processes that share a name, as a job in a loop does, only the first counts."""
    lines = (line.split() for line in path.read_text().split("\n")[:-1])
    entries = [Entry(float(at) - since, name, int(pid), event) for at, name, pid, event in lines]
    first = {entry.name: entry.pid for entry in reversed(entries)}
    return [entry for entry in entries if entry.pid == first[entry.name]]


@dataclass(frozen=True)
class Result:
    """Times are seconds since the stop request."""

    journal: list[Entry]
    output: str
    exit_code: int | None
    """None if the platform had to kill."""
    seconds: float
    suspended: set[str]

    @property
    def saved(self) -> set[str]:
        return {entry.name for entry in self.journal if entry.event == "saved"}

    def signals(self, name: str) -> list[str]:
        return [e.event for e in self.journal if e.name == name and e.event.startswith("SIG")]

    def signalled_twice(self, before: float) -> set[str]:
        early = [e.name for e in self.journal if e.event.startswith("SIG") and e.time < before]
        return {name for name in early if early.count(name) > 1}

    def __str__(self) -> str:
        events = [f"{e.time:6.2f}s {e.name} (pid {e.pid}) {e.event}" for e in self.journal]
        return "\n".join([*events, f"{self.seconds:6.2f}s exit {self.exit_code}", self.output])
