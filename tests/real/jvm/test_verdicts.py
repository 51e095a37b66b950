"""The verdict of a kill names what held the JVM up, and the dump before it is whole."""

import json
import re
import signal

import pytest

from support import LAMEDUCK, jdk

HOOK = "ledger-shutdown-hook"
HOLDERS = {
    "stuck-hook": [(HOOK, "Scenes.flush", False)],
    "joining-hook": [(HOOK, "Scenes.lambda", False), ("exporter", "Scenes.flush", False)],
    "non-daemon": [("exporter", "Scenes.flush", False)],
    "deadlock": [
        (HOOK, "Scenes.transfer", False),
        ("debit", "Scenes.transfer", True),
        ("credit", "Scenes.transfer", True),
    ],
}
GRACE = "--grace=4s"


def holders(reports):
    verdict = json.loads(reports.stderr.splitlines()[-1])
    for thread in verdict["held_up_by"]:
        assert f"{thread['name']} at {thread['frame']}" in verdict["message"]
        assert "deadlock" in verdict["message"] or not thread["deadlocked"]
    return [
        (thread["name"], re.split(r"[($]", thread["frame"])[0], thread["deadlocked"])
        for thread in verdict["held_up_by"]
    ]


def test_run_and_stop_name_each_holder_with_its_frame(processes, scenes):
    """The cases wait out their graces side by side."""
    wrapper = (LAMEDUCK, GRACE, "--format=json", "--")
    wrapped = {name: scenes.start(f"idle {name}", prefix=wrapper) for name in HOLDERS}
    bare = {name: scenes.start(f"idle {name}") for name in HOLDERS}
    cases = list(wrapped.items())
    for name in HOLDERS:
        wrapped[name].signal(signal.SIGTERM)
        cases.append(
            (name, processes.start(LAMEDUCK, "stop", GRACE, "--format=json", bare[name].pid))
        )

    for name, reports in cases:
        reports.wait()
        assert holders(reports) == HOLDERS[name]


def test_root_in_a_container_hears_of_another_users_jvm_from_its_wrapper(processes, scenes):
    """Docker takes CAP_SYS_PTRACE away, and JDK 8 heeds no user but its own."""
    root = ("setpriv", "--bounding-set=-sys_ptrace", LAMEDUCK)
    expose, java = jdk.java_for_anybody(8)
    wrapper = (*expose, *root, GRACE, "--user=nobody", "--")
    service = scenes.start("stuck-hook", prefix=wrapper, java=java)
    stop = processes.run(*root, "stop", "--wait-threads=nobody-*", service.pid)

    assert "no thread matches" in stop.stderr
    assert f"exit 137; held up by {HOOK} at Scenes.flush(" in stop.stderr


@pytest.mark.parametrize("version", jdk.VERSIONS)
def test_the_dump_of_2000_threads_is_whole_and_the_only_one(scenes, version):
    wrapper = (LAMEDUCK, "--grace=7s", "--")
    service = scenes.start("2000 stuck-hook", prefix=wrapper, java=jdk.java(version))
    service.signal(signal.SIGTERM)

    assert service.wait() == 137
    assert f"exit 137; held up by {HOOK} at Scenes.flush(Scenes.java:" in service.stderr
    assert service.stdout.count("Full thread dump") == service.stdout.count("JNI global ref") == 1
