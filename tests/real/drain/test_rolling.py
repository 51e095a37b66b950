"""examples/rolling under 12 clients."""

import shutil

import pytest

from support import is_running
from support.rolling import EXAMPLE, Cluster


def edited_example(tmp_path, edits):
    scripts = shutil.copytree(
        EXAMPLE, tmp_path / "rolling", ignore=shutil.ignore_patterns("target")
    )
    for name, (old, new) in edits.items():
        text = (scripts / name).read_text()
        assert old in text
        (scripts / name).write_text(text.replace(old, new))
    return scripts


def losses(cluster, rolls):
    """What each roll lost. Every one of them must replace all three nodes."""
    cluster.script("cluster", "up")
    lost = []
    for seed in range(rolls):
        before = cluster.pids()
        roll = cluster.under_load(cluster.deploy, seed)
        assert len(cluster.pids() - before) == 3
        assert roll.sent > 24
        lost.append(roll.lost)
    last = cluster.pids()
    cluster.script("cluster", "down")
    assert not any(map(is_running, last))
    return lost


@pytest.mark.parametrize("app", ["node", "spring"])
def test_ten_rolls_lose_no_request(processes, app):
    assert losses(Cluster(processes, app), 10) == [0] * 10


def test_with_keep_alive_to_the_nodes_drain_idle_loses_no_request(processes, tmp_path):
    edits = {
        "haproxy.cfg": ("option http-server-close", "http-reuse always"),
        "deploy": ("--drain ", "--drain-idle 100ms "),
    }
    assert losses(Cluster(processes, "node", edited_example(tmp_path, edits)), 3) == [0] * 3


def test_without_the_drain_the_load_shows_a_loss(processes, tmp_path):
    scripts = edited_example(tmp_path, {"deploy": ("--drain ", "")})
    assert sum(losses(Cluster(processes, "node", scripts), 2)) > 0
