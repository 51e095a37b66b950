"""examples/rolling/deploy against the usual deploy scripts."""

import signal
import time
from collections.abc import Callable, Iterator
from functools import partial

from measure import scratch, spread
from support import Process, http_get, spring, wait_until
from support.rolling import EXAMPLE, NODES, Cluster

ROLLS = 10
COMMANDS = {"node": ("node", str(EXAMPLE / "server.js")), "spring": spring.COMMAND}

Roller = Callable[[], None]


def without_lameduck(number: int, pause: float | None, cluster: Cluster, app: str) -> Roller:
    """Signals each node, `pause` seconds after taking it out. With None it stays in."""

    def start(node: str) -> Process:
        port = cluster.node_ports[node]
        process = cluster.processes.start(*COMMANDS[app], env={"SERVER_PORT": port})
        wait_until(lambda: http_get(port, "/health"), node)
        return process

    def roll() -> None:
        for node in NODES:
            if pause is not None:
                cluster.script("set-state", node, "maint")
                time.sleep(pause)
            running[node].signal(number)
            running[node].wait()
            running[node] = start(node)
            cluster.script("set-state", node, "ready")

    cluster.script("cluster", "balancer")
    running = {node: start(node) for node in NODES}
    return roll


def with_lameduck(cluster: Cluster, _app: str) -> Roller:
    cluster.script("cluster", "up")
    return cluster.deploy


METHODS: dict[str, Callable[[Cluster, str], Roller]] = {
    "`kill -9`": partial(without_lameduck, signal.SIGKILL, None),
    "Take out, TERM": partial(without_lameduck, signal.SIGTERM, 0),
    "Take out, sleep 5, TERM": partial(without_lameduck, signal.SIGTERM, 5),
    "lameduck": with_lameduck,
}


def rows(app: str) -> Iterator[list[str]]:
    yield ["Method", "Requests lost", "Rolls with a loss", "Time of a roll"]
    for name, prepare in METHODS.items():
        with scratch() as processes:
            cluster = Cluster(processes, app)
            roll = prepare(cluster, app)
            rolls = [cluster.under_load(roll, seed) for seed in range(ROLLS)]
        yield [
            name,
            f"{sum(r.lost for r in rolls):,} of {sum(r.sent for r in rolls):,}",
            f"{sum(r.lost > 0 for r in rolls)} of {ROLLS}",
            spread([r.seconds for r in rolls], "s", 1),
        ]
