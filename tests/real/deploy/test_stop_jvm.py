"""`stop` on a JVM that was started as deploy scripts do it, with no wrapper."""

import pytest

from support import LAMEDUCK, free_port, is_running, thread_pool, wait_until
from support.network import can_bind


@pytest.mark.parametrize("target", ["pid", "pidfile", "port"])
@pytest.mark.parametrize("program", ["java", "start script"])
def test_stop_finishes_every_job_and_frees_the_port(processes, tmp_path, program, target):
    port, pidfile = free_port(), tmp_path / "app.pid"
    java = thread_pool.shell_line(f"-Dport={port}")
    (tmp_path / "start.sh").write_text(f"{java}\necho bye\n")
    line = java if program == "java" else "sh start.sh"
    deploy = processes.run("sh", "-c", f"nohup {line} & echo $! > app.pid")
    pid = processes.adopt_pidfile(pidfile)
    wait_until(lambda: thread_pool.READY in deploy.stdout, "the jobs to be queued")
    processes.adopt(pid)

    arguments = {"pid": [pid], "pidfile": ["--pidfile", pidfile], "port": ["--port", port]}
    processes.run(LAMEDUCK, "stop", *arguments[target])

    assert can_bind(port)
    assert thread_pool.ALL_DONE in deploy.stdout
    assert pidfile.exists() == (target != "pidfile")
    # The port names the JVM, so its script is no part of the service and ends in its own time.
    assert target == "port" or not is_running(pid)
