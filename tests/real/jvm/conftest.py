"""Runs Scenes.java."""

import json
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from support import LAMEDUCK


@pytest.fixture(scope="session")
def classes():
    """Outside /tmp, which some tests hide from the JVM."""
    with tempfile.TemporaryDirectory(prefix="lameduck-test-", dir="/var/tmp") as name:
        Path(name).chmod(0o755)
        source = Path(__file__).with_name("Scenes.java")
        subprocess.run(["javac", "--release", "8", "-d", name, source], check=True)
        yield name


@pytest.fixture
def scenes(processes, classes):
    with tempfile.TemporaryDirectory(dir=classes) as name:
        Path(name).chmod(0o755)
        yield Scenes(processes, classes, Path(name))


class Scenes:
    def __init__(self, processes, classes, directory):
        self.processes, self.classes, self.directory = processes, classes, directory

    def start(self, names, *, prefix=(), java=None, flags=(), env=None):
        """Returns the outermost process once the scenes are set. `.jvm` is the JVM's pid."""
        command = (java or "java", "-XX:TieredStopAtLevel=1", *flags, "-cp", self.classes)
        service = self.processes.start(
            *prefix, *command, "Scenes", *names.split(), cwd=self.directory, env=env
        )
        service.wait_for("ready")
        outermost = psutil.Process(service.pid)
        family = [outermost, *outermost.children(recursive=True)]
        service.jvm = next(process.pid for process in family if process.name() == "java")
        self.processes.adopt(service.pid)
        return service

    def finish_jobs(self):
        (self.directory / "go").touch()

    def status(self, pid, *options):
        """What `status --threads` lists, by name, and its warnings."""
        status = self.processes.run(LAMEDUCK, "status", "--threads", "--format=json", *options, pid)
        threads = json.loads(status.stdout)["thread_list"]
        return {thread["name"]: thread for thread in threads}, status.stderr
