"""One node that is deployed again and again, under load.

The servers of servers/versioned answer `/?ms=N` with $VERSION after N milliseconds. Until they
have warmed up the status is 503, so a client that reaches one too early counts as failed.
"""

import http.client
import random
import select
import shutil
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import Literal, Self

from support.network import authority, free_port
from support.paths import LAMEDUCK, ROOT
from support.process import Process, Processes, as_user
from support.waiting import PATIENCE, wait_until

VERSIONED = ROOT / "tests/real/servers/versioned"
APPS = ("spring", "node", "gunicorn", "go")
FILES = ("--pidfile", "app.pid", "--log", "app.log")

# A new connection for each request; or one that is kept, with or without a look at whether the
# server has closed it. Connection pools take that look.
Reuse = Literal["never", "pooled", "blindly"]


class Node:
    """Everything is copied to the working directory, where `user` can run it."""

    def __init__(
        self,
        processes: Processes,
        app: str,
        host: str = "127.0.0.1",
        user: str = "root",
        behind_script: bool = False,
    ) -> None:
        self.processes, self.host, self.port, self.version = processes, host, free_port(), 0
        home = self.home = processes.directory
        shutil.chown(home, user)
        home.chmod(0o755)
        self.prefix = [*as_user(user), str(shutil.copy(LAMEDUCK, home))]
        self.ready = f"http://{authority(host, self.port)}/"
        self.command = self._install(app, home)
        if behind_script:
            (home / "start.sh").write_text('echo starting\n"$@"\necho ended\n')
            self.command = ["sh", "start.sh", *self.command]

    def _install(self, app: str, home: Path) -> list[str]:
        if app == "node":
            return ["node", str(shutil.copy(VERSIONED / "server.js", home))]
        if app == "go":
            return [str(shutil.copy(VERSIONED / "target/server", home))]
        if app == "gunicorn":
            str(shutil.copy(VERSIONED / "versioned_wsgi.py", home))
            bind = f"--bind={authority(self.host, self.port)}"
            workers = ("--workers=2", "--threads=4", "--preload")
            return ["/usr/bin/gunicorn", bind, *workers, "versioned_wsgi"]
        management = free_port()
        self.ready = f"http://{authority(self.host, management)}/actuator/health/readiness"
        jar = str(shutil.copy(VERSIONED / "spring/target/versioned.jar", home))
        return [
            *("java", "-XX:TieredStopAtLevel=1", "-Xmx128m", "-jar", jar),
            *(f"--server.address={self.host}", f"--server.port={self.port}"),
            *(f"--management.server.address={self.host}", f"--management.server.port={management}"),
            "--management.endpoint.health.probes.enabled=true",
        ]

    def next_environment(self, warm_ms: int = 200) -> dict[str, object]:
        self.version += 1
        return {"VERSION": self.version, "HOST": self.host, "PORT": self.port, "WARM_MS": warm_ms}

    def lameduck(self, *words: object, expect: int = 0, warm_ms: int = 200) -> Process:
        """Runs a command that starts the next version."""
        try:
            env = self.next_environment(warm_ms)
            return self.processes.run(*self.prefix, *words, env=env, expect=expect)
        finally:
            if (self.home / "app.pid").exists():
                self.processes.adopt_pidfile(self.home / "app.pid")

    def deploy(self, *options: object, expect: int = 0, warm_ms: int = 200) -> Process:
        words = ("restart", *FILES, "--ready", self.ready, *options, "--", *self.command)
        return self.lameduck(*words, expect=expect, warm_ms=warm_ms)


@dataclass
class Load:
    """Six clients that send POSTs and never retry, while the `with` block lasts."""

    host: str
    port: int
    reuse: Reuse = "never"
    pause: float = 0.0
    """The longest time between two requests of a client, in seconds."""
    answers: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def __enter__(self) -> Self:
        self._done = Event()
        self._clients = [Thread(target=self._client, args=(seed,)) for seed in range(6)]
        for client in self._clients:
            client.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        for client in self._clients:
            client.join()

    def await_version(self, version: int) -> None:
        wait_until(lambda: str(version) in self.answers[-50:], f"an answer of version {version}")

    def losses(self) -> dict[str, int]:
        return dict(Counter(self.failures))

    def _client(self, seed: int) -> None:
        chance = random.Random(seed)
        connection = http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)
        while not self._done.is_set():
            kept = connection.sock
            if kept and self.reuse == "pooled" and select.select([kept], [], [], 0)[0]:
                connection.close()
            try:
                connection.request("POST", f"/?ms={chance.randint(5, 50)}")
                response = connection.getresponse()
                body = response.read().decode()
                if response.status == 200:
                    self.answers.append(body)
                else:
                    self.failures.append(f"status {response.status}")
            except (OSError, http.client.HTTPException) as error:
                self.failures.append(type(error).__name__)
                connection.close()
                time.sleep(0.1)
            if self.reuse == "never":
                connection.close()
            time.sleep(chance.uniform(0, self.pause))
        connection.close()


def deploy_under_load(node: Node, load: Load, count: int, *options: str) -> list[float]:
    """Returns the seconds that each deploy took."""
    node.deploy(*options)
    seconds = []
    with load:
        for _ in range(count):
            load.await_version(node.version)
            began = time.monotonic()
            node.deploy(*options)
            seconds.append(time.monotonic() - began)
        load.await_version(node.version)
    return seconds
