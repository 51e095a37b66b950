"""Docker, podman, Kubernetes and systemd, each of which runs a service and stops it its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from engines.engine import Cluster
from shipping.machine import Machine
from support import Process, Processes

IMAGE = "localhost/plain"


@dataclass(frozen=True)
class Service:
    name: str
    arguments: Sequence[str]
    """lameduck's, with the command."""
    allowed: int | None = None
    """The platform's time limit in seconds, where it is not the default."""
    is_pid_1: bool = True


class Platform(Protocol):
    def start(self, service: Service) -> Process:
        """Returns the command that prints the service's log."""

    def stop(self, name: str) -> None:
        """Returns at once."""

    def exit_code(self, name: str) -> int:
        """Waits for the service's end."""


class Containers:
    """Docker or podman."""

    def __init__(self, processes: Processes, client: Sequence[str]) -> None:
        self._processes, self._client = processes, client

    def start(self, service: Service) -> Process:
        options = [f"--stop-timeout={service.allowed}"] if service.allowed else []
        options += [] if service.is_pid_1 else ["--init"]
        run = ("run", "--detach", "--network=none", f"--name={service.name}", *options)
        self._processes.run(*self._client, *run, IMAGE, *service.arguments)
        return self._processes.start(*self._client, "logs", "--follow", service.name)

    def stop(self, name: str) -> None:
        self._processes.start(*self._client, "stop", name)

    def exit_code(self, name: str) -> int:
        return int(self._processes.run(*self._client, "wait", name).stdout)


class Pods:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def start(self, service: Service) -> Process:
        container = {"name": "app", "image": IMAGE, "imagePullPolicy": "Never"}
        spec = {
            "containers": [{**container, "args": service.arguments}],
            "terminationGracePeriodSeconds": service.allowed,
            "shareProcessNamespace": not service.is_pid_1,
        }
        metadata = {"name": service.name}
        self._cluster.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        return self._cluster.follow(service.name)

    def stop(self, name: str) -> None:
        self._cluster.delete(name)

    def exit_code(self, name: str) -> int:
        return int(self._cluster.ending(name, "exitCode"))


class Units:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def start(self, service: Service) -> Process:
        options = [f"-pTimeoutStopSec={service.allowed}"] if service.allowed else []
        options += ["-pKillMode=mixed", "-pNotifyAccess=all"]
        self._machine.start_unit(*options, "lameduck", *service.arguments, name=service.name)
        journal = ("journalctl", "--output=cat", "--follow", "--no-tail", "--unit", service.name)
        return self._machine.start(*journal)

    def stop(self, name: str) -> None:
        self._machine.start("systemctl", "stop", name)

    def exit_code(self, name: str) -> int:
        """As a shell has it: systemd gives the signal's number for a process that it killed."""
        # In a container systemd may miss that a killed unit is empty, and `stop` then waits on.
        is_gone = 'test "$(systemctl show --value --property MainPID "$0")" = 0'
        self._machine.run("sh", "-c", f"until {is_gone}; do sleep 0.5; done", name)
        status = int(self._machine.show(name, "ExecMainStatus"))
        return status + 128 if self._machine.show(name, "Result") == "timeout" else status
