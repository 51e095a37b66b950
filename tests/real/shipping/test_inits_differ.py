"""Each difference that docs/from-tini.md lists, shown on all three programs."""

import signal
import time
from signal import SIGABRT, SIGHUP, SIGSTOP, SIGTERM, SIGTSTP

import psutil
import pytest

from shipping.inits import AS_PID_1, INITS, PROBE, signals_seen, start_listener
from shipping.job import WORKER
from support import is_running, wait_until


def outcomes(lameduck, tini, dumb_init):
    table = zip(INITS, (lameduck, tini, dumb_init), strict=True)
    return pytest.mark.parametrize(("init", "expected"), list(table))


def test_only_lameduck_kills_after_45_seconds_and_not_with_grace_none(processes):
    commands = [["tini"], ["dumb-init"], ["lameduck", "--grace=none"], ["lameduck"]]
    *patient, lameduck = services = [start_listener(processes, *words) for words in commands]
    began = time.monotonic()
    for service in services:
        service.signal(SIGTERM)
    assert lameduck.wait() == 137
    assert time.monotonic() - began >= 45
    assert [signals_seen(service) for service in patient] == [[SIGTERM]] * 3


@outcomes("job done", "ready", "ready")
def test_what_the_main_process_leaves_behind_gets_to_finish(processes, init, expected):
    script = f"{WORKER} gate & until [ -e leave ]; do sleep 0.05; done"
    service = processes.start(*AS_PID_1, INITS[init], "--", "sh", "-c", script)
    service.wait_for("ready")
    (processes.directory / "leave").touch()
    if init == "lameduck":
        service.wait_for("s left")
        (processes.directory / "gate").touch()
    assert service.wait() == 0
    assert [line for line in service.stdout.splitlines() if line != "stopping"][-1] == expected


@outcomes(False, False, True)
def test_a_child_gets_signals_by_default(processes, init, expected):
    service = start_listener(processes, init, child=True)
    service.signal(SIGHUP)
    if expected:
        service.wait_for(f"child got {SIGHUP}\n")
    assert bool(signals_seen(service, by="child")) == expected


@outcomes(1, 2, 2)
def test_two_stop_requests_are_passed_on_this_often(processes, init, expected):
    service = start_listener(processes, init)
    service.signal(SIGTERM)
    service.wait_for(f"main got {SIGTERM}\n")
    service.signal(SIGTERM)
    assert signals_seen(service) == [SIGTERM] * expected


def test_with_stop_on_none_every_term_is_passed_on(processes):
    service = start_listener(processes, "lameduck", "--stop-on=none")
    for count in (1, 2):
        service.signal(SIGTERM)
        service.wait_for(f"main got {SIGTERM}\n", count)
    assert service.stderr == ""


@outcomes(True, False, False)
def test_a_stop_is_reported(processes, init, expected):
    service = processes.start(INITS[init], "--", WORKER, ".")
    service.wait_for("ready")
    service.signal(SIGTERM)
    service.wait()
    assert ("SIGTERM" in service.stderr) == expected


@outcomes("the init", "another", "another")
def test_when_not_pid_1_orphans_go_to(processes, init, expected):
    assert processes.run(INITS[init], "--", PROBE, "orphan").stdout.endswith(f"{expected}\n")


@outcomes([127, 126, 2], [127, 126, 1], [2, 2, 1])
def test_codes_for_a_missing_command_a_forbidden_one_and_bad_usage(processes, init, expected):
    (processes.directory / "data").touch()
    cases = [["./missing"], ["./data"], ["-Z", "true"]]
    assert [processes.run(INITS[init], *case, expect=None).wait() for case in cases] == expected


@outcomes("-- -v\n", "-v\n", "-- -v\n")
def test_words_after_the_command_reach_it_as(processes, init, expected):
    assert processes.run(INITS[init], "/bin/echo", "--", "-v").stdout == expected


@outcomes(True, False, True)
def test_abrt_is_relayed(processes, init, expected):
    service = start_listener(processes, init)
    psutil.Process(service.pid).rlimit(psutil.RLIMIT_CORE, (0, 0))
    service.signal(SIGABRT)
    if expected:
        assert signals_seen(service) == [SIGABRT]
    else:
        assert service.wait() == -SIGABRT


@outcomes(SIGTSTP, SIGTSTP, SIGSTOP)
def test_tstp_reaches_the_service_as(processes, init, expected):
    service = start_listener(processes, init)
    (main,) = psutil.Process(service.pid).children()
    service.signal(SIGTSTP)
    if expected == SIGSTOP:
        wait_until(lambda: main.status() == psutil.STATUS_STOPPED, "the service to be suspended")
    else:
        assert signals_seen(service) == [SIGTSTP]


@outcomes([SIGTERM], [], [])
def test_when_the_init_is_killed_the_service_gets(processes, init, expected):
    service = start_listener(processes, init)
    (main,) = psutil.Process(service.pid).children()
    service.signal(signal.SIGKILL)
    service.wait()
    main.send_signal(signal.SIGPWR)
    wait_until(lambda: not is_running(main.pid), "the probe to end")
    assert service.stdout.splitlines()[1:] == [f"main got {number}" for number in expected]


@outcomes(True, False, False)
def test_listen_pid_is_rewritten(processes, init, expected):
    command = [INITS[init], "--", "sh", "-c", "test $LISTEN_PID = $$"]
    done = processes.run("sh", "-c", 'LISTEN_PID=$$ exec "$@"', "sh", *command, expect=None)
    assert (done.wait() == 0) == expected


@pytest.mark.parametrize(("init", "reaches_child"), [("lameduck", False), ("tini", True)])
def test_tinis_variables_are_not_read(processes, monkeypatch, init, reaches_child):
    monkeypatch.setenv("TINI_KILL_PROCESS_GROUP", "1")
    service = start_listener(processes, init, child=True)
    service.signal(SIGHUP)
    if reaches_child:
        service.wait_for(f"child got {SIGHUP}\n")
    assert bool(signals_seen(service, by="child")) == reaches_child
