"""Whose deadline applies under `docker stop`, `podman stop`, `kubectl delete` and `systemctl stop`.

The waits are the platforms' real ones, so every service is stopped at once, before the first test.
"""

import re
import signal

import pytest

from engines.engine import docker, kubernetes
from shipping.machine import Machine
from shipping.orders import STARTED
from shipping.platforms import IMAGE, Containers, Pods, Service, Units
from support import LAMEDUCK, Processes, free_port, spring, thread_pool
from support.held import curl
from support.reports import reports

DOCKERFILE = """
FROM localhost/debian-jre
COPY --from=lameduck /lameduck /usr/local/bin/
COPY ThreadPool.class /opt/
ENTRYPOINT ["lameduck"]
"""
DEFAULTS = {"Docker": "10s", "podman": "10s", "Kubernetes": "30s", "systemd": "1m 30s"}
# Longer than the platform's default, and than the 45 s that lameduck gives anybody else.
LONG_SAVES = {"Docker": 50, "podman": 50, "Kubernetes": 50, "systemd": 93}
ALLOWED = 200

on_every_platform = pytest.mark.parametrize("platform", DEFAULTS)


def saver(seconds):
    wait = "s.pthread_sigmask(s.SIG_BLOCK, [15]); print('ready'); s.sigwait([15])"
    program = f"import signal as s, time; {wait}; time.sleep({seconds}); print('saved')"
    return ["python3", "-uc", program]


def services(platform):
    save = saver(LONG_SAVES[platform])
    yield Service("saving", save, ALLOWED), "ready"
    if platform != "systemd":
        yield Service("below-init", save, ALLOWED, is_pid_1=False), "ready"
    jvm = ["java", "-Xmx32m", "-Xint", "-Djob.millis=1000000", "-cp", "/opt", "ThreadPool"]
    yield Service("stuck", jvm), thread_pool.READY
    yield Service("given", ["--grace=3s", *saver(1000)], ALLOWED), "ready"


@pytest.fixture(scope="module")
def ending(store, lameduck_image, debian_image, tmp_path_factory):
    """Gives a service's exit code and its log, once the log holds `last`."""
    with (
        Processes(tmp_path_factory.mktemp("platforms")) as processes,
        docker(processes) as engine,
        kubernetes(processes) as cluster,
    ):
        processes.run("javac", "-d", ".", thread_pool.SOURCE)
        compiled = processes.directory / "ThreadPool.class"
        store.build("plain", DOCKERFILE, {compiled.name: compiled})
        for target in (engine, cluster):
            target.load([*store.command, "save", "--quiet", IMAGE])
        # The longest wait comes first.
        platforms = {
            "systemd": Units(Machine(processes, store, IMAGE)),
            "Kubernetes": Pods(cluster),
            "Docker": Containers(processes, [*engine.prefix, "docker"]),
            "podman": Containers(processes, store.command),
        }
        logs = {}
        for title, platform in platforms.items():
            for service, ready in services(title):
                logs[title, service.name] = log = platform.start(service)
                log.wait_for(ready)
                platform.stop(service.name)

        def ended(title, name, last):
            code, log = platforms[title].exit_code(name), logs[title, name]
            log.wait_for(last)
            return code, log.stdout + log.stderr

        yield ended
        store.remove_containers()


@pytest.fixture(scope="module", autouse=True)
def spring_boot(tmp_path_factory):
    """Stopped by `kill`, with a request that never ends, as an event stream does."""
    with Processes(tmp_path_factory.mktemp("spring")) as processes:
        port = free_port()
        wrapper = processes.start(
            LAMEDUCK, *spring.COMMAND, "--stopping=graceful", f"--server.port={port}"
        )
        wrapper.wait_for(STARTED)
        processes.start(*curl(port, "/work?ms=1000000"))
        wrapper.wait_for("request started")
        wrapper.signal(signal.SIGTERM)
        yield wrapper


@on_every_platform
def test_a_given_grace_kills_on_time(ending, platform):
    code, log = ending(platform, "given", "killed with SIGKILL")
    assert code == 137
    assert 3 <= float(re.search(r"killed with SIGKILL after ([\d.]+)s", log)[1]) < 9


@on_every_platform
def test_a_stuck_jvm_is_dumped_and_named_before_the_platform_kills_it(ending, platform):
    ending(platform, "stuck", "JNI global refs")
    code, log = ending(platform, "stuck", "unless it was given longer; ")
    assert code == 137
    assert "killed with SIGKILL" not in log
    assert "Full thread dump" in log
    assert "ThreadPool.work" in log
    assert platform in reports(log)[0]
    assert DEFAULTS[platform] in reports(log)[0]
    # The dump and the last look at the threads begin together, so either may be reported first.
    assert re.search("unless it was given longer; .*pool-worker-", log)


@on_every_platform
def test_a_long_save_finishes_when_the_platform_allows_it(ending, platform):
    code, log = ending(platform, "saving", "stopped after")
    assert code == 0
    assert "saved" in log.splitlines()


@pytest.mark.parametrize("platform", ["Docker", "podman", "Kubernetes"])
def test_it_also_does_under_init_and_in_a_pod_that_shares_its_processes(ending, platform):
    code, log = ending(platform, "below-init", "stopped after")
    assert code == 0
    assert "saved" in log.splitlines()


def test_off_a_platform_the_deadline_outlasts_the_30_seconds_that_spring_boot_waits(spring_boot):
    assert spring_boot.wait() == 143
    assert "SIGKILL in 45s" in spring_boot.stderr
    assert "Graceful shutdown aborted" in spring_boot.stdout
