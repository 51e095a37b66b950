"""The hooks of docs/registries.md, against Eureka's own server and client."""

import psutil

from servers.eureka_server import Eureka
from support import LAMEDUCK, free_port, wait_until
from support.manual import documented_hooks


def test_a_node_is_taken_out_and_is_up_after_a_kill_and_after_a_clean_stop(processes, tmp_path):
    eureka, port = Eureka(processes), free_port()
    address = f"127.0.0.1:{eureka.port}"
    options = [word.replace("eureka:8761", address) for word in documented_hooks("Eureka")]
    options += [f"--ready=http://127.0.0.1:{port}/actuator/health/readiness", "--hook-timeout=1m"]

    def restart(*more):
        files = ("--pidfile=app.pid", "--log=app.log", "--ready-timeout=2m")
        line = (LAMEDUCK, "restart", *files, *options, *more, "--", *eureka.command(port))
        done = processes.run(*line, expect=None)
        # A failed post-start hook leaves the node running.
        wrapper = processes.adopt_pidfile(tmp_path / "app.pid")
        assert done.wait() == 0, done.stderr
        return wrapper

    wrapper = restart("--grace=1h", "--delay=30m")
    assert eureka.status() == "UP"

    stop = processes.start(LAMEDUCK, "stop", "--pidfile=app.pid")
    wait_until(lambda: eureka.status() == "DOWN", "the node to be taken out")
    (node,) = psutil.Process(wrapper).children()
    node.kill()
    stop.wait()
    assert eureka.status() == "DOWN"

    for _ in ("after the kill", "after a clean stop"):
        restart("--grace=2m")
        assert eureka.status() == "UP"
