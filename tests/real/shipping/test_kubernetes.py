"""packaging/kubernetes/deployment.yaml under `podman kube play`.

Podman 4.3 ignores terminationGracePeriodSeconds and terminationMessagePath, so the tests do what
a kubelet does with them: mount a file there, and stop the container with that time limit.
"""

import time

import kubernetes_validate
import pytest
import yaml

from shipping.orders import STARTED, Orders, was_answered
from support import ROOT


class Deployment:
    def __init__(self):
        self.manifest = yaml.safe_load((ROOT / "packaging/kubernetes/deployment.yaml").read_text())
        self.pod = self.manifest["spec"]["template"]["spec"]
        (self.container,) = self.pod["containers"]
        self.settings = {entry["name"]: entry["value"] for entry in self.container["env"]}

    def seconds(self, setting):
        return int(self.settings[f"LAMEDUCK_{setting}"].removesuffix("s"))


class Pod:
    """One replica, started."""

    def __init__(self, processes, podman, variables):
        self.deployment = deployment = Deployment()
        self.termination_log = processes.directory / "termination-log"
        self.termination_log.touch()
        self.termination_log.chmod(0o666)
        host_path = {"path": str(self.termination_log), "type": "File"}
        deployment.pod["volumes"] = [{"name": "log", "hostPath": host_path}]
        mount = {"name": "log", "mountPath": deployment.container["terminationMessagePath"]}
        deployment.container["volumeMounts"] = [mount]
        deployment.container["env"] += [{"name": k, "value": v} for k, v in variables.items()]
        deployment.manifest["spec"]["replicas"] = 1
        # Podman would publish it on this machine.
        del deployment.container["ports"]
        manifest = processes.directory / "deployment.yaml"
        manifest.write_text(yaml.safe_dump(deployment.manifest))
        podman("kube", "play", "--network=none", manifest)

        self.name = podman("ps", "--quiet", "--filter=name=orders")
        self._processes, self._podman = processes, podman
        self.logs = processes.start(*podman.command, "logs", "--follow", self.name)
        self.logs.wait_for(STARTED)
        self.orders = Orders(processes, podman, self.name)

    def delete(self):
        limit = self.deployment.pod["terminationGracePeriodSeconds"]
        return self._processes.start(*self._podman.command, "stop", f"--time={limit}", self.name)

    def exit_code(self):
        return int(self._podman("inspect", "-f", "{{.State.ExitCode}}", self.name))


@pytest.fixture
def start_pod(processes, podman, orders_image):
    return lambda **variables: Pod(processes, podman, variables)


def test_the_manifest_fits_the_kubernetes_schema():
    kubernetes_validate.validate(Deployment().manifest, "1.34", strict=True)


def test_the_times_and_the_log_agree_with_the_pod():
    deployment = Deployment()
    grace = deployment.seconds("GRACE")
    assert deployment.seconds("DELAY") + deployment.seconds("RESERVE") < grace
    # lameduck can take 5 s more to give up on a process that SIGKILL does not end.
    assert grace + 5 <= deployment.pod["terminationGracePeriodSeconds"]
    assert deployment.settings["LAMEDUCK_SUMMARY"] == deployment.container["terminationMessagePath"]


def test_a_deleted_pod_answers_open_and_late_requests_and_leaves_its_verdict(start_pod):
    pod = start_pod()
    longer_than_the_delay = pod.orders.request(10_000)
    pod.logs.wait_for("request started")
    deletion = pod.delete()
    pod.logs.wait_for("SIGTERM received")
    late = pod.orders.request(100)
    assert was_answered(late)
    assert was_answered(longer_than_the_delay)
    assert deletion.wait() == 0
    assert pod.exit_code() == 0
    assert "stopped after" in pod.termination_log.read_text()


def test_an_idle_pod_stays_for_the_delay(start_pod):
    pod = start_pod()
    began = time.monotonic()
    assert pod.delete().wait() == 0
    assert time.monotonic() - began >= pod.deployment.seconds("DELAY")
    assert pod.exit_code() == 0


def test_a_stuck_service_is_killed_and_named_before_the_kubelet_would(start_pod):
    # The JVM's hook waits 30 s for the job, which is longer than the reserve.
    pod = start_pod(STOPPING="hook")
    pod.orders.queue_job(600_000)
    assert pod.delete().wait() == 0
    assert pod.exit_code() == 137
    assert "job-1" in pod.termination_log.read_text()
