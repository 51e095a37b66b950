"""A real systemd, which is PID 1 of an unprivileged container."""

from shipping.podman import Podman
from support import Process, Processes, wait_until

BOOT = ("/lib/systemd/systemd", "--unit=sysinit.target")


class Machine:
    def __init__(self, processes: Processes, podman: Podman, image: str) -> None:
        self._processes = processes
        self._exec = [*podman.command, "exec", "machine"]
        podman(
            "run", "--detach", "--name=machine", "--systemd=always", "--entrypoint=", image, *BOOT
        )
        wait_until(lambda: self.run("systemctl", "is-system-running") == "running", "the boot")

    def start(self, *argv: object) -> Process:
        return self._processes.start(*self._exec, *argv)

    def run(self, *argv: object) -> str:
        process = self.start(*argv)
        process.wait()
        return (process.stdout + process.stderr).strip()

    def start_unit(self, *arguments: object, name: str = "job") -> None:
        assert self.start("systemd-run", f"--unit={name}", *arguments).wait() == 0

    def show(self, unit: str, name: str) -> str:
        return self.run("systemctl", "show", "--value", "--property", name, unit)

    def journal(self, unit: str) -> str:
        return self.run("journalctl", "--output=cat", "--unit", unit)

    def wait_for(self, unit: str, text: str) -> None:
        wait_until(lambda: text in self.journal(unit), f"{text!r} in the journal of {unit}")
