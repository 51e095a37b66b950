"""lameduck as a container's init, in images that hold only busybox and a worker."""

from pathlib import Path

import pexpect
import pytest

from shipping.job import COUNTDOWN, WORKER, finish_job
from support import LAMEDUCK
from support.waiting import PATIENCE

WITHOUT_INIT = """
FROM scratch
COPY busybox /bin/
RUN ["/bin/busybox", "--install", "-s", "/bin"]
COPY worker.sh /
CMD ["/worker.sh", "/job/gate"]
"""
WITH_ENTRYPOINT = """
FROM worker
COPY --from=lameduck /lameduck /bin/
ENTRYPOINT ["lameduck", "--grace", "100s", "--"]
CMD ["/worker.sh", "/job/gate"]
"""
WITH_STOPSIGNAL = """
FROM wrapped
STOPSIGNAL SIGQUIT
ENV LAMEDUCK_SIGNAL=QUIT
CMD ["/worker.sh", "/job/gate", "QUIT"]
"""
UNPRIVILEGED = "--user=65534:65534 --cap-drop=all --read-only --security-opt=no-new-privileges"
AS_INIT = f"--init --init-path={LAMEDUCK}"


@pytest.fixture(scope="module", autouse=True)
def images(store, lameduck_image):
    store.build("worker", WITHOUT_INIT, {"busybox": Path("/bin/busybox"), "worker.sh": WORKER})
    store.build("wrapped", WITH_ENTRYPOINT, {})
    store.build("quits", WITH_STOPSIGNAL, {})


@pytest.fixture
def gate(tmp_path):
    (tmp_path / "job").mkdir(mode=0o755)
    return tmp_path / "job/gate"


@pytest.fixture
def run(podman, gate):
    return [*podman.command, "run", "--name=service", f"--volume={gate.parent}:/job:ro"]


@pytest.fixture
def stop(podman):
    return [*podman.command, "stop", "--time=110", "service"]


def test_the_image_holds_a_binary_that_runs_with_nothing_else(podman, lameduck_image):
    assert podman("run", lameduck_image, "--version").startswith("lameduck ")


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param("wrapped", id="as root"),
        pytest.param(f"{UNPRIVILEGED} wrapped", id="unprivileged on a read-only root"),
        pytest.param("--env=LAMEDUCK_USER=65534:65534 wrapped", id="dropping to a user"),
        pytest.param("quits", id="with STOPSIGNAL QUIT"),
        pytest.param(f"{AS_INIT} --env=LAMEDUCK_GRACE=100s worker", id="as --init"),
        pytest.param("--init --init-path=/usr/bin/catatonit wrapped", id="under catatonit"),
        pytest.param("--init --init-path=/usr/bin/tini-static wrapped", id="under tini"),
        pytest.param(f"{AS_INIT} wrapped", id="under itself"),
    ],
)
def test_podman_stop_counts_down_and_loses_nothing(processes, run, stop, gate, arguments):
    service = processes.start(*run, *arguments.split())
    service.wait_for("ready")
    stopper = processes.start(*stop)
    finish_job(service, gate)
    assert stopper.wait() == 0
    assert "SIGKILL in 1m 40s" in service.stderr


def test_as_init_it_takes_hooks_and_the_deadline_from_the_environment(processes, run, stop):
    settings = ["--env=LAMEDUCK_GRACE=2s", "--env=LAMEDUCK_POST_STOP=echo was $LAMEDUCK_OUTCOME"]
    service = processes.start(*run, *AS_INIT.split(), *settings, "worker")
    service.wait_for("ready")
    processes.run(*stop)
    assert service.wait() == 137
    assert "was killed" in service.stdout + service.stderr


def test_a_shell_form_command_gets_the_stop_signal_to_its_child(processes, run, stop, gate):
    service = processes.start(*run, "wrapped", "sh", "-c", "/worker.sh /job/gate; true")
    service.wait_for("ready")
    processes.start(*stop)
    service.wait_for(COUNTDOWN)
    gate.touch()
    service.wait()
    assert service.stdout.endswith("job done\n")


@pytest.mark.parametrize("how", ["podman stop", "Ctrl+C"])
def test_on_a_terminal_it_counts_down_and_loses_nothing(processes, run, stop, gate, how):
    argv = [*run, "-it", "wrapped", "/worker.sh", "/job/gate", "INT" if how == "Ctrl+C" else "TERM"]
    with pexpect.spawn(argv[0], argv[1:], timeout=PATIENCE, encoding="utf-8") as terminal:
        terminal.expect("ready")
        if how == "Ctrl+C":
            terminal.sendintr()
        else:
            processes.start(*stop)
        terminal.expect(COUNTDOWN)
        gate.touch()
        terminal.expect("job done")
        terminal.expect("stopped after")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0
