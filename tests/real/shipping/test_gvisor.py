"""Real gVisor, whose /proc shows no signal masks, and which has no pidfd and no sock_diag."""

from pathlib import Path

import pytest

from engines.engine import docker
from shipping.job import WORKER
from support import Processes

DOCKERFILE = """
FROM scratch
COPY busybox /bin/
RUN ["/bin/busybox", "--install", "-s", "/bin"]
COPY --from=lameduck /lameduck /bin/
COPY worker.sh /
WORKDIR /tmp
"""
RUN = ["docker", "run", "--runtime=runsc", "--network=none"]
IMAGE = "localhost/sandboxed"
PRELUDE = """
set -eu
exec 2>&1
dmesg | grep -q gVisor
await() { until grep -qs "$1" "$2"; do sleep 0.05; done; }
"""


@pytest.fixture(scope="module")
def engine(store, lameduck_image, tmp_path_factory):
    store.build("sandboxed", DOCKERFILE, {"busybox": Path("/bin/busybox"), "worker.sh": WORKER})
    with Processes(tmp_path_factory.mktemp("gvisor")) as processes, docker(processes) as engine:
        engine.load([*store.command, "save", "--quiet", IMAGE])
        yield engine


@pytest.fixture
def script(engine):
    """Runs shell lines in a new sandbox, and gives their output. Each must succeed."""

    def run(lines):
        shell = engine.start(*RUN, IMAGE, "sh", "-c", PRELUDE + lines)
        assert shell.wait() == 0, shell.stdout + shell.stderr
        return shell.stdout

    return run


@pytest.mark.parametrize("shell", [[], ["sh", "-c", '"$@"; true', "sh"]], ids=["direct", "shell"])
def test_as_init_it_lets_the_job_finish(engine, tmp_path, shell):
    name = f"--name=init{len(shell)}"
    command = ["lameduck", "--grace=100s", *shell, "/worker.sh", "/job/gate"]
    service = engine.start(*RUN, name, f"--volume={tmp_path}:/job:ro", IMAGE, *command)
    service.wait_for("ready")
    engine.start("docker", "stop", "--time=110", name.removeprefix("--name="))
    service.wait_for("stopping\n")
    service.wait_for("s left")
    (tmp_path / "gate").touch()
    service.wait()
    assert service.stdout == "ready\nstopping\njob done\n"


def test_stop_and_status_work_on_a_process_without_a_wrapper(script):
    output = script("""
        /worker.sh gate >log & await ready log
        lameduck status $!
        touch gate; lameduck stop --strict $!; cat log
    """)
    assert "worker.sh" in output
    assert output.endswith("job done\n")


def test_the_deadline_ends_a_service_that_hangs(script):
    output = script("""
        /worker.sh gate >log & await ready log
        lameduck stop --strict --grace 1s $! || echo "exit $?"; cat log
    """)
    assert output.endswith("exit 137\nready\nstopping\n")


def test_a_started_service_is_restarted_and_stopped_by_its_pid_file(script):
    output = script("""
        touch gate; files="--pidfile app.pid --log log"
        lameduck start $files --ready 'grep -q ready log' /worker.sh gate
        lameduck status --pidfile app.pid
        lameduck restart $files --ready '[ $(grep -c ready$ log) -ge 2 ]' /worker.sh gate
        lameduck stop --strict --pidfile app.pid
        lameduck status --pidfile app.pid || echo "exit $?"; grep -c 'job done' log
    """)
    assert output.endswith("exit 3\n2\n")


def test_stop_knows_a_wrapper_and_leaves_the_shutdown_to_it(script):
    output = script("""
        lameduck --stop-on none --signal USR1 --post-stop 'echo hook >>log' \\
            /worker.sh gate USR1 >>log &
        await ready log; touch gate
        lameduck stop --strict --grace 20s $!; cat log
    """)
    assert output.endswith("job done\nhook\n")


def test_a_drain_waits_for_a_connection(script):
    output = script("""
        touch gate; mkfifo request
        lameduck start --pidfile app.pid --log log --ready tcp://127.0.0.1:8080 --drain \\
            sh -c 'httpd -f -p 127.0.0.1:8080 & exec /worker.sh gate'
        nc 127.0.0.1 8080 <request >answer & exec 3>request
        until lameduck status --port 8080 | grep -q '1 connection'; do sleep 0.05; done
        lameduck stop --strict --pidfile app.pid 3>&- &
        await '1 connection' log
        echo "stopped early: $(grep -c ^stopping log)"
        printf 'GET /gate HTTP/1.0\\r\\n\\r\\n' >&3; exec 3>&-
        wait; cat answer log
    """)
    assert "stopped early: 0" in output
    assert "200 OK" in output
    assert "job done" in output
