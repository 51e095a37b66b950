"""Asking a JVM wherever it runs, and leaving alone one that cannot be asked."""

import os
import shutil
import signal
import socket
from pathlib import Path

import psutil
import pytest

from support import LAMEDUCK, jdk, wait_until
from support.namespace import AS_PID_1
from support.process import as_user

JOB = "order-processing-job-1"


def own_tmp(options="rw"):
    """A prefix that gives the JVM an empty /tmp."""
    script = f'mount -t tmpfs -o {options} tmp /tmp && exec "$@"'
    return ("unshare", "--mount", "sh", "-c", script, "sh")


def files_of_attaching(pid):
    tmp = Path(f"/proc/{pid}/root/tmp")
    return {path.name for path in tmp.iterdir() if not path.name.startswith("hsperfdata_")}


def sees_the_job(scenes, service):
    threads, warnings = scenes.status(service.jvm)
    assert warnings == ""
    assert threads[JOB]["busy"]
    assert threads[JOB]["frame"].startswith("Scenes.process(")
    assert service.stdout == "ready\n"
    return threads


@pytest.mark.parametrize("version", jdk.VERSIONS)
def test_root_asks_another_users_jvm_in_other_namespaces(scenes, version):
    expose, java = jdk.java_for_anybody(version)
    prefix = (*AS_PID_1, *expose, *own_tmp(), *as_user("nobody"))
    names = "idle jobs" + " virtual" * (version >= 21)
    service = scenes.start(names, prefix=prefix, java=java)

    threads = sees_the_job(scenes, service)
    assert threads["fixed-1"]["busy"] is False
    assert version < 21 or threads["task-1"]["busy"]
    assert files_of_attaching(service.jvm) == {".java_pid1"}


def test_a_jre_with_no_tools_is_enough(scenes):
    java = shutil.which("java")
    flags = ["--limit-modules=java.base"]
    service = scenes.start("jobs virtual", java=java, flags=flags, env={"PATH": ""})
    assert sees_the_job(scenes, service)["task-1"]["busy"]


@pytest.mark.parametrize("version", jdk.VERSIONS)
def test_a_dump_comes_in_one_piece_so_the_jvm_never_stands_still_for_its_reader(scenes, version):
    service = scenes.start("500 jobs", java=jdk.java(version))
    before = psutil.Process(service.jvm).io_counters().write_count
    sees_the_job(scenes, service)
    assert psutil.Process(service.jvm).io_counters().write_count - before < 500


def test_a_jvm_that_leaves_signals_alone_is_asked_without_one(scenes):
    sees_the_job(scenes, scenes.start("jobs", flags=["-Xrs"]))


def test_many_callers_at_once_cause_no_dump(processes, scenes):
    service = scenes.start("jobs")
    callers = [processes.start(LAMEDUCK, "status", "--threads", service.jvm) for _ in range(8)]
    assert [caller.wait() for caller in callers] == [0] * 8
    sees_the_job(scenes, service)


def test_plain_status_sends_nothing(processes, scenes):
    service = scenes.start("jobs", prefix=own_tmp())
    processes.run(LAMEDUCK, "status", service.jvm)
    assert files_of_attaching(service.jvm) == set()


DISABLE = "-XX:+DisableAttachMechanism"
NO_COUNTERS = "-XX:-UsePerfData"


def without_socket(service):
    socket_file = Path(f"/proc/{service.jvm}/root/tmp/.java_pid{service.jvm}")
    socket_file.unlink()


def suspend(service):
    os.kill(service.jvm, signal.SIGSTOP)
    wait_until(lambda: psutil.Process(service.jvm).status() == "stopped", "the JVM to stop")


def fake_socket(service):
    service.fake = socket.socket(socket.AF_UNIX)
    service.fake.bind(f"/proc/{service.jvm}/root/tmp/.java_pid{service.jvm}")
    service.fake.listen()


def dead_socket(service):
    fake_socket(service)
    os.chmod(service.fake.getsockname(), 0o777)
    service.fake.close()


REFUSALS = {
    "read-only": ({"prefix": own_tmp("ro")}, None, "cannot be written"),
    "flag": ({"flags": [DISABLE, NO_COUNTERS]}, None, "disabled"),
    "variable": ({"flags": [NO_COUNTERS], "env": {"_JAVA_OPTIONS": DISABLE}}, None, "disabled"),
    "file": ({"flags": ["@flags"]}, None, "disabled"),
    "Xrs": ({"flags": ["-Xrs"]}, without_socket, "does not handle QUIT"),
    "suspended": ({}, suspend, "suspended"),
    "dead": ({"prefix": (*own_tmp(), *as_user("nobody"))}, dead_socket, "another user's file"),
    "fake": ({}, fake_socket, "another process"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_jvm_that_cannot_be_asked_is_unharmed_and_its_job_unknown(processes, scenes, case):
    options, spoil, cause = REFUSALS[case]
    (scenes.directory / "flags").write_text(DISABLE)
    service = scenes.start("jobs", **({"prefix": own_tmp()} | options))
    if spoil:
        spoil(service)
    before = files_of_attaching(service.jvm)

    threads, warnings = scenes.status(service.jvm)
    assert cause in warnings
    assert threads[JOB[:15]]["busy"] is None
    assert files_of_attaching(service.jvm) == before
    assert service.stdout == "ready\n"

    stop = processes.run(LAMEDUCK, "stop", "-t3s", "--wait-threads", "order-*", service.jvm)
    assert cause in stop.stderr
    assert "is unknown" in stop.stderr


def test_a_jvm_that_never_answers_gets_one_quit_and_keeps_the_deadline(processes, scenes):
    (scenes.directory / "flags").write_text(DISABLE)
    service = scenes.start("stuck-hook", flags=["@flags", NO_COUNTERS])
    stop = processes.run(LAMEDUCK, "stop", "-t5s", "--dump-signal=none", service.jvm)

    assert "killed with SIGKILL after 5." in stop.stderr
    assert "ledger-shutdown" in stop.stderr.splitlines()[-1]
    assert service.stdout.count("Full thread dump") == 1


def test_no_command_leaves_a_file_in_the_tmp_of_a_jvm_that_it_killed(processes, scenes):
    """One JVM answers, and so makes a socket, perhaps for an earlier command.

    The other never takes its trigger.
    """
    (scenes.directory / "flags").write_text(DISABLE)
    jvms, endings = [], []
    for flags in ([], ["@flags", NO_COUNTERS]):
        bare = scenes.start("stuck-hook", flags=flags)
        if not flags:
            scenes.status(bare.jvm)
        endings.append(processes.start(LAMEDUCK, "stop", "-t4s", bare.jvm))
        wrapped = scenes.start("stuck-hook", flags=flags, prefix=(LAMEDUCK, "-t4s", "--"))
        wrapped.signal(signal.SIGTERM)
        endings.append(wrapped)
        jvms += [bare.jvm, wrapped.jvm]

    assert [ending.wait() for ending in endings] == [0, 137, 0, 137]
    assert ["held up by" in ending.stderr for ending in endings] == [True, True, False, False]
    files = [Path(f"/tmp/.{name}_pid{jvm}") for jvm in jvms for name in ("java", "attach")]
    assert [file for file in files if file.exists()] == []
