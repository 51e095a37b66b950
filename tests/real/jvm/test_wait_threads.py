"""`--wait-threads` on real JVMs, whose jobs wait on a future."""

import signal

import pytest

from support import LAMEDUCK, jdk
from support.reports import progress_lines, wait_for_countdown

CASES = [(version, "idle jobs fork-join", "*", 4) for version in jdk.VERSIONS] + [
    (21, "idle virtual virtual-io", "*", 2),
    (25, "idle virtual virtual-io", "*", 2),
    (25, "idle virtual", "task-*", 2),
    (17, "idle jobs", "scheduling-*,cached-*,consumer,timer,order-processing-job-*", 2),
    (17, "emoji", "job-\N{ROCKET}-*", 2),
    (17, "stage", "*", 1),
    # A large JVM is not asked at first while it computes, whichever thread does that.
    (17, "600 computing", "*", 1),
    (17, "600 spinner jobs", "*", 2),
]


def wrapper(globs):
    return (LAMEDUCK, "--grace=1h", "--wait-threads", globs, "--")


@pytest.mark.parametrize(("version", "names", "globs", "jobs"), CASES)
def test_it_waits_for_the_jobs_and_for_nothing_else(scenes, version, names, globs, jobs):
    service = scenes.start(names, prefix=wrapper(globs), java=jdk.java(version))
    service.signal(signal.SIGTERM)
    wait_for_countdown(service)
    scenes.finish_jobs()

    assert service.wait() == 143
    assert service.stdout == "ready\n" + "job done\n" * jobs
    assert "warning" not in service.stderr


def test_progress_has_whole_names_and_the_busy_threads_first(scenes):
    service = scenes.start("20 jobs", prefix=wrapper("*"))
    service.signal(signal.SIGTERM)
    wait_for_countdown(service)

    assert "running: order-processing-job-* x2 (busy), " in progress_lines(service)[0]


def test_the_script_in_front_of_a_jvm_is_no_job(scenes):
    service = scenes.start("jobs", prefix=(*wrapper("*"), "sh", "-c", '"$@" | cat', "sh"))
    service.signal(signal.SIGTERM)
    wait_for_countdown(service)
    scenes.finish_jobs()

    service.wait()
    assert service.stdout.count("job done") == 2


def test_stop_warns_of_the_one_glob_that_matches_nothing(processes, scenes):
    service = scenes.start("jobs")
    stop = processes.start(LAMEDUCK, "stop", "--wait-threads", "order-*,odrer-*", service.pid)
    stop.wait_for("no thread matches --wait-threads 'odrer-*'")
    scenes.finish_jobs()

    assert stop.wait() == 0
    assert stop.stderr.count("warning") == 1
    assert service.stdout.count("job done") == 2
