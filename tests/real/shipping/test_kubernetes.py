"""packaging/kubernetes/deployment.yaml on a real cluster."""

import time

import kubernetes_validate
import pytest
import yaml

from engines.engine import kubernetes
from shipping.orders import Orders, was_answered
from support import ROOT, Processes, wait_until


class Deployment:
    def __init__(self):
        self.manifest = yaml.safe_load((ROOT / "packaging/kubernetes/deployment.yaml").read_text())
        self.pod = self.manifest["spec"]["template"]["spec"]
        (self.container,) = self.pod["containers"]
        self.settings = {entry["name"]: entry["value"] for entry in self.container["env"]}

    def seconds(self, setting):
        return int(self.settings[f"LAMEDUCK_{setting}"].removesuffix("s"))


class Pod:
    """The one replica of a Deployment, which has passed its readiness probe."""

    def __init__(self, processes, cluster, title, **variables):
        self._cluster, self.deployment = cluster, Deployment()
        manifest, spec = self.deployment.manifest, self.deployment.manifest["spec"]
        self.deployment.container["env"] += [{"name": k, "value": v} for k, v in variables.items()]
        manifest["metadata"]["name"] = spec["selector"]["matchLabels"]["app"] = title
        spec["template"]["metadata"]["labels"]["app"] = title
        spec["replicas"] = 1
        cluster.apply(manifest)

        find = ("kubectl", "get", "pods", f"--selector=app={title}", "--output=name")
        self.name = wait_until(lambda: cluster(*find), "the pod").removeprefix("pod/")
        self.logs = cluster.follow(self.name)
        self.orders = Orders(processes, cluster.prefix, cluster.field(self.name, ".status.podIP"))
        # No controller runs that would delete its pods too, and none replaces this one now.
        cluster("kubectl", "delete", "deployment,replicaset", "--all")

    def delete(self):
        self._cluster.delete(self.name)

    def exit_code(self):
        return int(self._cluster.ending(self.name, "exitCode"))

    def termination_message(self):
        return self._cluster.ending(self.name, "message")


@pytest.fixture(scope="module")
def cluster(store, orders_image, tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("cluster")) as processes, kubernetes(processes) as up:
        up.load([*store.command, "save", "--quiet", orders_image])
        yield up


@pytest.fixture(scope="module")
def stuck_pod(cluster, tmp_path_factory):
    """Deleted before the other tests begin, so that its 40 s pass beside them."""
    with Processes(tmp_path_factory.mktemp("stuck")) as processes:
        # The JVM's hook waits 30 s for the job, which is longer than the reserve.
        pod = Pod(processes, cluster, "stuck", STOPPING="hook")
        pod.orders.queue_job(600_000)
    pod.delete()
    return pod


def test_the_manifest_fits_the_kubernetes_schema():
    kubernetes_validate.validate(Deployment().manifest, "1.34", strict=True)


def test_the_times_and_the_log_agree_with_the_pod():
    deployment = Deployment()
    grace = deployment.seconds("GRACE")
    assert deployment.seconds("DELAY") + deployment.seconds("RESERVE") < grace
    # lameduck can take 5 s more to give up on a process that SIGKILL does not end.
    assert grace + 5 <= deployment.pod["terminationGracePeriodSeconds"]
    assert deployment.settings["LAMEDUCK_SUMMARY"] == deployment.container["terminationMessagePath"]


@pytest.mark.usefixtures("stuck_pod")
def test_a_deleted_pod_answers_open_and_late_requests_and_leaves_its_verdict(processes, cluster):
    pod = Pod(processes, cluster, "busy")
    longer_than_the_delay = pod.orders.request(10_000)
    pod.logs.wait_for("request started")
    pod.delete()
    pod.logs.wait_for("SIGTERM received")
    late = pod.orders.request(100)
    assert was_answered(late)
    assert was_answered(longer_than_the_delay)
    assert pod.exit_code() == 0
    assert "stopped after" in pod.termination_message()


def test_an_idle_pod_stays_for_the_delay(processes, cluster):
    pod = Pod(processes, cluster, "idle")
    began = time.monotonic()
    pod.delete()
    assert pod.exit_code() == 0
    assert time.monotonic() - began >= pod.deployment.seconds("DELAY")


def test_a_stuck_service_is_killed_and_named_before_the_kubelet_would(stuck_pod):
    assert stuck_pod.exit_code() == 137
    assert "job-1" in stuck_pod.termination_message()
