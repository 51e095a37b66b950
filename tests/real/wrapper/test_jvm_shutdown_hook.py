"""However the thread-pool example ends under lameduck, its shutdown hook finishes the jobs."""

import signal

import pexpect
import psutil
import pytest

from support import LAMEDUCK, is_running, thread_pool, wait_until
from support.terminal import terminal


@pytest.mark.parametrize(("then", "code"), [("return", 0), ("exit", 3), ("oom", 1)])
def test_the_hook_runs_when_the_jvm_ends_by_itself(processes, then, code):
    java = thread_pool.command(f"-Dthen={then}", "-Xmx64m", job_millis=100)
    service = processes.run(LAMEDUCK, *java, expect=code)

    assert thread_pool.ALL_DONE in service.stdout
    assert ("OutOfMemoryError" in service.stderr) == (then == "oom")
    assert "lameduck:" not in service.stderr


def test_the_hook_runs_on_sigterm(processes):
    service = processes.start(LAMEDUCK, "--remap-exit=143", *thread_pool.command())
    service.wait_for(thread_pool.READY)
    service.signal(signal.SIGTERM)

    assert service.wait() == 0
    assert thread_pool.ALL_DONE in service.stdout


def test_the_hook_runs_on_ctrl_c(processes):
    with terminal(processes, LAMEDUCK, *thread_pool.command()) as screen:
        screen.expect_exact(thread_pool.READY)
        screen.sendintr()
        screen.expect_exact(thread_pool.ALL_DONE)
        screen.expect(pexpect.EOF)
        assert screen.wait() == 130


def test_the_hook_runs_when_lameduck_is_killed(processes):
    service = processes.start(LAMEDUCK, *thread_pool.command())
    service.wait_for(thread_pool.READY)
    (jvm,) = psutil.Process(service.pid).children()
    processes.adopt(jvm.pid)
    service.signal(signal.SIGKILL)

    wait_until(lambda: not is_running(jvm.pid), "the JVM to exit")
    assert thread_pool.ALL_DONE in service.stdout
