"""The tables of docs/overlap.md."""

import itertools
from collections.abc import Iterator

from measure import scratch, spread
from servers.nginx import nginx_before
from support.deploys import APPS, Load, Node, Reuse, deploy_under_load
from support.races import Race

DEPLOYS = 20
# Each pair of user, address family and start script is in one of these.
SETTINGS = [
    ("127.0.0.1", "root", False),
    ("::1", "root", True),
    ("127.0.0.1", "nobody", True),
    ("::1", "nobody", False),
]
CLIENTS: list[tuple[str, Reuse, float]] = [
    ("nginx", "never", 0),
    ("pool", "pooled", 0),
    ("pool, with pauses", "pooled", 0.3),
    ("blind", "blindly", 0),
]


def lost(*loads: Load) -> str:
    failed = sum(len(load.failures) for load in loads)
    return f"{failed:,} of {failed + sum(len(load.answers) for load in loads):,}"


def rows(apps: tuple[str, ...] = APPS) -> Iterator[list[str]]:
    for app in apps:
        loads, seconds = [], []
        for host, user, behind_script in SETTINGS:
            with scratch() as processes:
                node = Node(processes, app, host, user, behind_script)
                loads.append(Load(host, node.port))
                seconds += deploy_under_load(node, loads[-1], DEPLOYS, "--overlap")
        with scratch() as processes:
            node = Node(processes, app)
            plain = Load(node.host, node.port)
            deploy_under_load(node, plain, DEPLOYS)
        yield [app, lost(*loads), spread(seconds, "s", 1), lost(plain)]


def keep_alive_rows(apps: tuple[str, ...] = APPS) -> Iterator[list[str]]:
    for app, (name, reuse, pause) in itertools.product(apps, CLIENTS):
        with scratch() as processes:
            node = Node(processes, app)
            port = nginx_before(processes, node.port) if name == "nginx" else node.port
            load = Load(node.host, port, reuse, pause)
            seconds = deploy_under_load(node, load, DEPLOYS // 2, "--overlap")
        yield [app, name, lost(load), spread(seconds, "s", 1)]


def race_rows(seeds: range = range(500)) -> Iterator[list[str]]:
    failed = 0
    for seed in seeds:
        try:
            with scratch() as processes:
                Race(processes, seed).play()
        except (AssertionError, TimeoutError) as error:
            failed += 1
            yield [f"seed {seed}", str(error)]
    yield [f"{failed} of {len(seeds)} runs failed"]
