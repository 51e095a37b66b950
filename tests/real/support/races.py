"""Seeded runs in which `start`, `stop` and `restart` race and are interrupted.

A run passes if it ends with at most one server, which `status` and the port agree on, and if some
order of the commands explains both that server and every exit code.
"""

import itertools
import json
import math
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

import psutil

from support.deploys import FILES, VERSIONED
from support.network import free_port, http_get
from support.paths import LAMEDUCK
from support.process import Processes
from support.waiting import wait_until

INTERRUPTS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
# A start script that takes a while to stop, so that there is something to interrupt.
SCRIPT = "./server & p=$!; trap 'sleep 0.1; kill $p; wait; exit' TERM; wait $p"
# Longer than the script's stop.
SETTLED = 0.3


@dataclass
class Command:
    verb: str
    version: int
    overlap: bool = False
    is_broken: bool = False
    after: float = 0
    interrupt: tuple[float, int] | None = None
    began: float = 0
    ended: float = 0
    code: int = 0
    said: str = ""

    def outcomes(self, running: int | None, is_contested: bool) -> set[int | None]:
        """What may run after it, given what ran before. None is nothing."""
        done = None if self.verb == "stop" else self.version
        if self.verb == "start" and running:
            done = running
        if self.is_broken:
            return {running} if self.code != 0 else set()
        if self.code < 0:
            return {running, done}
        if self.code > 0:
            return {running, done} if is_contested and self.verb != "stop" else set()
        found_one = self.verb == "start" and running is not None
        return {done} if found_one == ("already running" in self.said) else set()


class Race:
    def __init__(self, processes: Processes, seed: int) -> None:
        self.processes, self.home, self.port = processes, processes.directory, free_port()
        self.chance, self.starting = random.Random(seed), Lock()
        self.lameduck = shutil.copy(LAMEDUCK, self.home / "lameduck")
        shutil.copy(VERSIONED / "target/server", self.home)

    def play(self) -> None:
        try:
            first = self._begin()
            commands = [self._draw(version) for version in range(2, self.chance.randint(3, 6))]
            with ThreadPoolExecutor(len(commands)) as pool:
                list(pool.map(self._run, commands))
            self._judge(first, commands)
        finally:
            for process in self._running("lameduck") + self._running("server"):
                self.processes.adopt(process.pid)

    def _begin(self) -> int | None:
        how = self.chance.choice(["nothing", "nohup", "start", "start", "overlap", "overlap"])
        if how == "nohup":
            script = self.processes.start("nohup", "sh", "-c", SCRIPT, env=self._environment(1))
            (self.home / "app.pid").write_text(f"{script.pid}\n")
            wait_until(lambda: http_get(self.port), "the server")
        elif how != "nothing":
            self._run(Command("start", 1, overlap=how == "overlap"))
        return None if how == "nothing" else 1

    def _draw(self, version: int) -> Command:
        chance = self.chance
        verb = chance.choice(["start", "stop", "restart", "restart"])
        overlap = verb != "stop" and chance.random() < 0.5
        is_broken = verb == "restart" and overlap and chance.random() < 0.2
        interrupt = (0.3 * chance.random() ** 2, chance.choice(INTERRUPTS))
        is_interrupted = chance.random() < 0.4
        after = chance.choice([0, chance.uniform(0, 0.4)])
        return Command(
            verb, version, overlap, is_broken, after, interrupt if is_interrupted else None
        )

    def _environment(self, version: int) -> dict[str, object]:
        return {"VERSION": version, "HOST": "127.0.0.1", "PORT": self.port, "WARM_MS": 50}

    def _run(self, command: Command) -> None:
        words = ["--pidfile", "app.pid"]
        if command.verb != "stop":
            words = [*FILES, "--ready", f"http://127.0.0.1:{self.port}/"]
            words += ["--overlap"] * command.overlap
            words += ["sh", "-c", "sleep 0.05; exit 3" if command.is_broken else SCRIPT]
        time.sleep(command.after)
        command.began = time.monotonic()
        env = self._environment(command.version)
        with self.starting:
            process = self.processes.start(self.lameduck, command.verb, *words, env=env)
        if command.interrupt:
            time.sleep(command.interrupt[0])
            # It is not reaped yet, so the group is still its own.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, command.interrupt[1])
        command.code = process.wait()
        command.ended = math.inf if command.code < 0 else time.monotonic()
        command.said = process.stderr

    def _running(self, program: str) -> list[psutil.Process]:
        # psutil would remember the program of an earlier process with the same pid.
        found = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.NoSuchProcess):
                if os.readlink(f"/proc/{pid}/exe") == str(self.home / program):
                    found.append(psutil.Process(pid))
        return found

    def _at_rest(self) -> bool:
        """Whether nothing is left but a wrapper that serves, and nothing changes for a while."""

        def look() -> list[psutil.Process] | None:
            ours = self._running("lameduck")
            with suppress(OSError, ValueError):
                state = json.loads((self.home / "app.pid.state").read_text())
                if state["ready"] and not state["stopping"]:
                    ours = [process for process in ours if process.pid != state["wrapper"]]
            return None if ours else self._running("server")

        before = look()
        time.sleep(0 if before is None else SETTLED)
        return before is not None and look() == before

    def _judge(self, first: int | None, commands: list[Command]) -> None:
        wait_until(self._at_rest, f"the end of {commands}")
        versions = [int(server.environ()["VERSION"]) for server in self._running("server")]
        assert len(versions) <= 1, f"{versions} run after {commands}"
        last = versions[0] if versions else None
        status = self.processes.run(self.lameduck, "status", "--pidfile", "app.pid", expect=None)
        assert (status.wait() == 0) == bool(last), f"{last} runs, but status is {status.stdout}"
        assert http_get(self.port) == (last and str(last))
        orders = itertools.permutations(commands)
        is_explained = any(last in explain(first, order) for order in orders)
        assert is_explained, f"{first} ran before {commands}, and {last} runs after them"


def explain(first: int | None, order: tuple[Command, ...]) -> set[int | None]:
    """What may run after the commands, had they taken effect in this order."""
    if any(later.ended < earlier.began for earlier, later in itertools.combinations(order, 2)):
        return set()
    running = {first}
    for command in order:
        # Only a `stop` may make a sound command fail.
        stops = [other for other in order if other.verb == "stop"]
        is_contested = any(s.began < command.ended and command.began < s.ended for s in stops)
        running = {after for it in running for after in command.outcomes(it, is_contested)}
    return running
