"""lameduck as a container's first process, round the thread-pool example."""

import signal
import time

import pytest

from support import LAMEDUCK, thread_pool
from support.namespace import AS_PID_1, signal_pid_1
from support.reports import progress_lines

JAVA = thread_pool.shell_line()
HOUSEKEEPING = ("GC Thread", "G1 ", "VM Thread", "VM Periodic", "Compiler", "Finalizer")


def stop_container(processes, *arguments):
    container = processes.start(*AS_PID_1, LAMEDUCK, *arguments)
    container.wait_for(thread_pool.READY)
    signal_pid_1(container, signal.SIGTERM)
    return container


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(thread_pool.command(), id="directly"),
        pytest.param(["sh", "-c", f"{JAVA}; echo bye"], id="behind a shell"),
    ],
)
def test_sigterm_finishes_every_job(processes, command):
    container = stop_container(processes, "--", *command)

    assert container.wait() == 143
    assert thread_pool.ALL_DONE in container.stdout


def test_a_script_that_traps_sigterm_costs_no_job(processes, tmp_path):
    (tmp_path / "start.sh").write_text(f"trap 'echo trapped' TERM\n{JAVA}\necho bye\n")
    container = stop_container(processes, "bash", "start.sh")

    assert container.wait() == 0
    assert container.stdout.endswith(f"{thread_pool.ALL_DONE}\ntrapped\nbye\n")


@pytest.mark.parametrize("collector", ["G1", "Parallel", "Serial", "Z", "Shenandoah"])
def test_progress_names_the_pool_and_not_the_collector(processes, collector):
    java = thread_pool.command(f"-XX:+Use{collector}GC", "-Xmx128m", job_millis=60_000)
    container = stop_container(processes, "--", *java)
    container.wait_for("pool-worker-* x2")

    progress = "\n".join(progress_lines(container))
    others = (*HOUSEKEEPING, "Shenandoah", "ZWorker", "ZDirector", "ZStat", "RuntimeWorker")
    assert [name for name in others if name in progress] == []


def test_the_deadline_brings_a_stack_dump_and_then_sigkill(processes):
    container = stop_container(processes, "--grace=5s", *thread_pool.command(job_millis=3000))
    requested = time.monotonic()

    assert container.wait() == 137
    assert 4.5 < time.monotonic() - requested < 10
    assert "Full thread dump" in container.stdout
    assert "ThreadPool.work" in container.stdout
    assert thread_pool.ALL_DONE not in container.stdout
    verdict = container.stderr.splitlines()[-1]
    assert "held up by await-pool at ThreadPool.awaitPool(" in verdict
    assert "pool-worker-1 at ThreadPool.work(" in verdict
