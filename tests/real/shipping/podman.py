"""Podman with a store of its own, and containers that have no network but loopback."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from support import ROOT

TOOLS = ROOT / ".venv/shipping"

# What works where there is no systemd, no overlay file system and no right to raise limits.
_CONFIGURATION = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "none"

[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""


class Podman:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        configuration = directory / "containers.conf"
        configuration.write_text(_CONFIGURATION)
        self.command = [
            *("env", f"CONTAINERS_CONF={configuration}", "podman", "--storage-driver=vfs"),
            *(f"--{name}={directory / name}" for name in ("root", "runroot", "tmpdir")),
        ]

    def __call__(self, *arguments: object) -> str:
        """Runs a podman command that must succeed, and returns its output."""
        argv = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, f"podman {arguments}:\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def build(self, tag: str, dockerfile: str, files: Mapping[str, Path], *options: str) -> str:
        """Builds an image from a context that holds just `files`."""
        context = self._directory / f"context-{tag}"
        context.mkdir()
        (context / "Dockerfile").write_text(dockerfile)
        for name, source in files.items():
            (context / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, context / name)
        self(
            "build",
            "--pull-never",
            "--network=none",
            "--layers=false",
            *options,
            "-t",
            tag,
            context,
        )
        return tag

    def build_lameduck(self, tag: str, binary: Path) -> str:
        """Builds the checkout's own Dockerfile, as if packaging/release had made `binary`."""
        released = "dist/x86_64/lameduck"
        files = {name: ROOT / name for name in ("LICENSE", ".dockerignore")} | {released: binary}
        dockerfile = (ROOT / "Dockerfile").read_text()
        return self.build(tag, dockerfile, files, f"--build-arg=BINARY={released}")

    def inside_network_of(self, container: str) -> list[str]:
        """The prefix that makes a command of this machine see the container's loopback."""
        return ["nsenter", "--net", "--target", self("inspect", "-f", "{{.State.Pid}}", container)]

    def remove_containers(self) -> None:
        self("pod", "rm", "--all", "--force", "--time=0")
        self("rm", "--all", "--force", "--time=0")
