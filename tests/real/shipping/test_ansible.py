"""packaging/ansible against the three nodes of examples/rolling."""

import json
import signal

import pytest

from support import ROOT, free_port, is_running

ANSIBLE, ROLLING = ROOT / "packaging/ansible", ROOT / "examples/rolling"
NODES = ["node1", "node2", "node3"]


class Cluster:
    def __init__(self, processes):
        self.processes = processes
        self.ports = [free_port() for _ in range(4)]
        self.env = {
            "ROLLING_DIR": processes.directory,
            "ROLLING_PORTS": " ".join(map(str, self.ports)),
            "ANSIBLE_HOME": processes.directory / "ansible",
            "ANSIBLE_REMOTE_TEMP": processes.directory / "ansible/remote",
            "LC_ALL": "C.UTF-8",
        }

    def script(self, action):
        self.processes.run(ROLLING / "cluster", action, env=self.env)

    def play(self, *options, expect=0):
        playbook = ["-i", ANSIBLE / "local-nodes.yml", ANSIBLE / "rolling-restart.yml"]
        self.processes.run("ansible-playbook", *playbook, *options, env=self.env, expect=expect)

    def pid(self, node):
        return int((self.processes.directory / f"{node}.pid").read_text())

    def lost_during(self, action):
        load = self.processes.start(ROLLING / "load.py", self.ports[0])
        load.wait_for("loading")
        action()
        load.signal(signal.SIGTERM)
        load.wait()
        counts = json.loads(load.stdout)
        assert counts["sent"] > 24
        return counts["lost"]


@pytest.fixture
def cluster(processes):
    cluster = Cluster(processes)
    try:
        cluster.script("balancer")
        cluster.play()
        yield cluster
    finally:
        cluster.script("down")


def test_the_playbook_replaces_every_node_and_loses_no_request(cluster):
    old = [cluster.pid(node) for node in NODES]
    assert cluster.lost_during(cluster.play) == 0
    assert not any(is_running(pid) for pid in old)
    assert all(is_running(cluster.pid(node)) for node in NODES)


def test_a_release_that_does_not_start_ends_the_play_at_the_first_node(cluster):
    others = [cluster.pid(node) for node in NODES[1:]]
    broken = json.dumps({"service_command": ["node", "missing.js"]})
    assert cluster.lost_during(lambda: cluster.play("--extra-vars", broken, expect=2)) == 0
    assert all(is_running(pid) for pid in others)
