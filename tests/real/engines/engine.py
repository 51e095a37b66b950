"""Docker and Kubernetes for as long as a test wants them."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from support import Process, Processes

_VARIABLES = ("PATH", "DOCKER_", "KUBE")


class Engine:
    """Runs commands where the engine's client finds it."""

    def __init__(self, processes: Processes, script: str, importer: Sequence[str]) -> None:
        self._processes, self._importer = processes, importer
        idle = ("sh", "-c", "echo engine ready; exec sleep infinity")
        outside = processes.start(Path(__file__).with_name(script), *idle)
        outside.wait_for("engine ready")
        (init,) = psutil.Process(outside.pid).children()
        inside = min(init.children(), key=psutil.Process.create_time)
        settings = [f"{k}={v}" for k, v in inside.environ().items() if k.startswith(_VARIABLES)]
        self.prefix = ["nsenter", f"--target={init.pid}", "--mount", "--net", "--pid"]
        self.prefix += ["env", *settings]

    def start(self, *argv: object) -> Process:
        return self._processes.start(*self.prefix, *argv)

    def __call__(self, *argv: object) -> str:
        """Runs a command that must succeed, and returns its output."""
        return self._processes.run(*self.prefix, *argv).stdout.strip()

    def load(self, save: Sequence[str]) -> None:
        """Takes the image that the command `save` prints."""
        with subprocess.Popen(save, stdout=subprocess.PIPE) as image:
            subprocess.run([*self.prefix, *self._importer], stdin=image.stdout, check=True)


class Cluster(Engine):
    def apply(self, manifest: Mapping[str, object]) -> None:
        file = self._processes.directory / "manifest.json"
        file.write_text(json.dumps(manifest))
        self("kubectl", "apply", "--filename", file)

    def field(self, pod: str, path: str) -> str:
        return self("kubectl", "get", "pod", pod, f"--output=jsonpath={{{path}}}")

    def follow(self, pod: str) -> Process:
        """Waits until the pod is ready, and prints its log from the beginning."""
        self("kubectl", "wait", "--for=condition=Ready", "--timeout=110s", "pod", pod)
        return self.start("kubectl", "logs", "--follow", pod)

    def delete(self, pod: str) -> None:
        """A finalizer keeps the pod's status for `ending` to read."""
        keep = json.dumps({"metadata": {"finalizers": ["example.com/tests"]}})
        self("kubectl", "patch", "pod", pod, "--patch", keep)
        self("kubectl", "delete", "pod", "--wait=false", pod)

    def ending(self, pod: str, name: str) -> str:
        """Waits for the container's end, and returns its `exitCode` or `message`."""
        state = ".status.containerStatuses[0].state.terminated"
        self("kubectl", "wait", f"--for=jsonpath={{{state}.reason}}", "--timeout=110s", "pod", pod)
        return self.field(pod, f"{state}.{name}")


# Containers are removed before their engine goes, since their cgroups would outlive it.


@contextmanager
def docker(processes: Processes) -> Iterator[Engine]:
    engine = Engine(processes, "with-docker", ["docker", "load", "--quiet"])
    yield engine
    engine("sh", "-c", "docker ps --all --quiet | xargs --no-run-if-empty docker rm --force")


@contextmanager
def kubernetes(processes: Processes) -> Iterator[Cluster]:
    ctr = ["ctr", "--namespace=k8s.io"]
    importer = [*ctr, "images", "import", "--snapshotter=native", "-"]
    cluster = Cluster(processes, "with-kubernetes", importer)
    yield cluster
    for task in cluster(*ctr, "tasks", "list", "--quiet").split():
        cluster.start(*ctr, "tasks", "delete", "--force", task).wait()
