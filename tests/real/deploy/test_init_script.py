"""packaging/init.d/myapp, edited as its comment says, round the Spring Boot example."""

import shutil

import psutil
import pytest

from support import LAMEDUCK, ROOT, free_port, http_get, is_running, spring, wait_until
from support.held import curl
from support.network import can_bind
from support.process import as_user


class InitScript:
    def __init__(self, processes, home):
        self.processes, self.port = processes, free_port()
        self.path, self.jar = home / "init", home / "myapp.jar"
        self.pidfile, self.log = home / "myapp.pid", home / "myapp.log"
        shutil.copy(spring.JAR, self.jar)
        shutil.copy(LAMEDUCK, home / "lameduck")
        text = (ROOT / "packaging/init.d/myapp").read_text()
        for old, new in {
            "8080": str(self.port),
            "PATH=": f"PATH={home}:",
            "/run/": f"{home}/",
            "/var/log/": f"{home}/",
            "/opt/myapp": str(home),
            "--user myapp": "--user nobody",
            "myapp.jar": "myapp.jar --stopping=graceful",
        }.items():
            assert old in text
            text = text.replace(old, new)
        self.path.write_text(text)
        self.path.chmod(0o755)

    def __call__(self, action, expect=0, prefix=()):
        result = self.processes.run(*prefix, self.path, action, expect=expect, cwd=self.path.parent)
        if self.pidfile.exists():
            self.processes.adopt_pidfile(self.pidfile)
        return result

    def jvm(self):
        (child,) = psutil.Process(int(self.pidfile.read_text())).children()
        return child


@pytest.fixture
def init(open_directory, processes):
    return InitScript(processes, open_directory)


def test_start_returns_with_one_service_that_runs_as_its_user(init):
    init("start")
    assert http_get(init.port, "/health") == "ok\n"
    jvm = init.jvm()
    assert jvm.username() == "nobody"

    init("start")
    assert init.jvm() == jvm
    assert str(jvm.pid) in init("status").stdout


def test_stop_finishes_the_request_and_can_be_repeated(init, processes):
    init("start")
    client = processes.start(*curl(init.port, "/work?ms=3000"))
    wait_until(lambda: "request started" in init.log.read_text(), "the request")

    init("stop")
    assert can_bind(init.port)
    assert (client.wait(), client.stdout) == (0, "done\n")
    init("status", expect=3)
    init("stop")


@pytest.mark.parametrize("action", ["restart", "try-restart", "force-reload"])
def test_a_restart_replaces_the_service(init, action):
    init("start")
    old = init.jvm()

    init(action)
    assert not is_running(old.pid)
    assert http_get(init.port, "/health") == "ok\n"


def test_try_restart_leaves_a_stopped_service_stopped(init):
    init("try-restart")
    init("status", expect=3)


def test_a_broken_jar_fails_the_start_and_shows_why(init):
    init.jar.write_text("not a jar")
    assert "Invalid or corrupt jarfile" in init("start", expect=1).stderr


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-- java", "-- absent"),
        ("-- java", "-- ./absent"),
        ("myapp.jar", "absent.jar"),
        ("DIRECTORY=", "DIRECTORY=/absent"),
        ("lameduck", "absent"),
    ],
)
def test_a_missing_program_exits_with_5(init, old, new):
    init.path.write_text(init.path.read_text().replace(old, new))
    for action in ("start", "restart"):
        assert "absent" in init(action, expect=5).stderr


def test_a_service_whose_jar_is_gone_survives_a_restart_and_can_be_stopped(init):
    init("start")
    old = init.jvm()
    init.jar.unlink()

    init("restart", expect=5)
    assert is_running(old.pid)
    init("stop")
    assert not is_running(old.pid)


def test_another_user_may_not_stop_it(init):
    init("start")
    init("stop", expect=4, prefix=as_user("daemon"))
    assert http_get(init.port, "/health") == "ok\n"


@pytest.mark.parametrize(("action", "code"), [("reload", 3), ("dance", 2)])
def test_other_actions_get_their_lsb_codes(init, action, code):
    assert init(action, expect=code).stderr
