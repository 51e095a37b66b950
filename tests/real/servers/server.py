"""What a test needs to know about a server."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from support import Process, Processes, accepts, wait_until

APPS = Path(__file__).parent / "apps"


@dataclass(frozen=True)
class Server:
    port: int
    foreground: list[str]
    client: list[str]
    """Sends one request that the server holds. See support.held."""
    daemon: list[str] = field(default_factory=list)
    """Forks, and has the server write `pidfile` in its own way."""
    pidfile: Path = Path()
    env: dict[str, object] = field(default_factory=dict)
    host: str = "127.0.0.1"

    def start(self, processes: Processes, *prefix: object) -> Process:
        """Runs it in the foreground, behind `prefix`."""
        return self._launch(processes, [*prefix, *self.foreground])

    def start_daemon(self, processes: Processes) -> int:
        """Starts it with no help from lameduck, and returns its pid."""
        assert self._launch(processes, self.daemon).wait() == 0
        return processes.adopt_pidfile(self.pidfile)

    def _launch(self, processes: Processes, argv: Sequence[object]) -> Process:
        process = processes.start(*argv, env=self.env)
        wait_until(lambda: process.popen.poll() or accepts(self.port, self.host), str(argv))
        assert not process.popen.poll(), process.stderr
        return process
