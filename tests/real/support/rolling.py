"""The rolling example."""

import json
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from support.network import free_port
from support.paths import ROOT
from support.process import Processes

EXAMPLE = ROOT / "examples/rolling"
NODES = ("node1", "node2", "node3")


@dataclass(frozen=True)
class Roll:
    sent: int
    lost: int
    seconds: float


class Cluster:
    def __init__(self, processes: Processes, app: str, scripts: Path = EXAMPLE) -> None:
        self.processes = processes
        self.port = free_port()
        self.node_ports = {node: free_port() for node in NODES}
        self._scripts = scripts
        self._env = {
            "ROLLING_APP": app,
            "ROLLING_DIR": processes.directory,
            "ROLLING_PORTS": " ".join(map(str, [self.port, *self.node_ports.values()])),
        }

    def script(self, name: str, *arguments: str) -> None:
        """Runs one of the example's scripts, and adopts the daemons that it leaves."""
        try:
            self.processes.run(self._scripts / name, *arguments, env=self._env, timeout=300)
        finally:
            for pid in self.pids():
                self.processes.adopt(pid)

    def pids(self) -> set[int]:
        return {int(file.read_text()) for file in self.processes.directory.glob("*.pid")}

    def under_load(self, roll: Callable[[], None], seed: int) -> Roll:
        load = self.processes.start(EXAMPLE / "load.py", self.port, "--seed", seed)
        load.wait_for("loading")
        began = monotonic()
        roll()
        seconds = monotonic() - began
        load.signal(signal.SIGTERM)
        load.wait()
        counts = json.loads(load.stdout)
        return Roll(counts["sent"], counts["lost"], seconds)

    def deploy(self) -> None:
        self.script("deploy")
