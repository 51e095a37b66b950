"""The same tests against lameduck, tini and dumb-init. A flag is tried on those that have it."""

import signal
from signal import SIGHUP, SIGINT, SIGQUIT, SIGRTMIN, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH

import pexpect
import psutil
import pytest

from shipping.inits import AS_PID_1, INITS, PROBE, signals_seen, start_listener
from support.waiting import PATIENCE, wait_until

every_init = pytest.mark.parametrize("init", INITS)
tini_flag = pytest.mark.parametrize("init", ["lameduck", "tini"])
dumb_init_flag = pytest.mark.parametrize("init", ["lameduck", "dumb-init"])


@every_init
@pytest.mark.parametrize("place", [(), AS_PID_1], ids=["wrapper", "pid 1"])
@pytest.mark.parametrize(
    ("script", "code"),
    [("exit 0", 0), ("exit 7", 7), ("exit 255", 255), ("kill $$", 143), ("kill -9 $$", 137)],
)
def test_the_exit_code_is_the_commands(processes, init, place, script, code):
    processes.run(*place, INITS[init], "--", "sh", "-c", script, expect=code)


@every_init
def test_a_command_that_just_runs_causes_no_output(processes, init):
    done = processes.run(*AS_PID_1, INITS[init], "--", "echo", "-v", "a b")
    assert (done.stdout, done.stderr) == ("-v a b\n", "")


@tini_flag
@pytest.mark.parametrize(("script", "code"), [("kill $$", 0), ("exit 7", 0), ("exit 8", 8)])
def test_e_turns_the_named_codes_into_0(processes, init, script, code):
    processes.run(INITS[init], "-e", "143", "-e", "7", "--", "sh", "-c", script, expect=code)


@every_init
@pytest.mark.parametrize(
    "number", [SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM, SIGWINCH, SIGRTMIN + 3]
)
def test_a_signal_is_relayed_once(processes, init, number):
    service = start_listener(processes, init)
    service.signal(number)
    service.wait_for(f"main got {number}\n")
    assert signals_seen(service) == [number]


@every_init
def test_as_pid_1_it_relays_a_signal_from_outside(processes, init):
    service = processes.start(*AS_PID_1, INITS[init], "--", PROBE, "listen")
    service.wait_for("ready")
    (pid_1,) = psutil.Process(service.pid).children()
    pid_1.terminate()
    service.wait_for(f"main got {SIGTERM}\n")
    pid_1.send_signal(signal.SIGPWR)
    assert service.wait() == 0


@pytest.mark.parametrize("command", ["lameduck -g", "tini -g", "dumb-init"])
@pytest.mark.parametrize("number", [SIGTERM, SIGHUP])
def test_in_group_mode_a_child_gets_the_signal_too(processes, command, number):
    service = start_listener(processes, *command.split(), child=True)
    service.signal(number)
    service.wait_for(f"child got {number}\n")
    assert signals_seen(service) == [number]


@pytest.mark.parametrize("command", ["lameduck", "lameduck -c", "tini", "dumb-init -c"])
def test_in_single_mode_only_the_main_process_gets_it(processes, command):
    service = start_listener(processes, *command.split(), child=True)
    service.signal(SIGTERM)
    service.wait_for(f"main got {SIGTERM}\n")
    assert signals_seen(service, by="child") == []


@dumb_init_flag
@pytest.mark.parametrize(
    ("options", "sent", "seen"),
    [
        ("-r 15:3", SIGTERM, [SIGQUIT]),
        ("--rewrite 1:10", SIGHUP, [SIGUSR1]),
        ("--single-child --rewrite=1:10", SIGHUP, [SIGUSR1]),
        ("-r 1:10 -r 1:12", SIGHUP, [SIGUSR2]),
        ("-r 1:10 -r 10:12", SIGHUP, [SIGUSR1]),
        ("-r 1:0", SIGHUP, []),
        ("-r 15:0", SIGTERM, []),
    ],
)
def test_r_rewrites_a_signal_once_and_the_last_rule_wins(processes, init, options, sent, seen):
    service = start_listener(processes, init, *options.split())
    service.signal(sent)
    service.wait_for("main got", count=len(seen))
    assert signals_seen(service) == seen


@every_init
def test_as_pid_1_it_reaps_orphans(processes, init):
    done = processes.run(*AS_PID_1, INITS[init], "--", PROBE, *["orphan"] * 5)
    assert done.stdout == "main orphan went to the init\n" * 5


@tini_flag
def test_s_adopts_orphans_and_w_reports_them(processes, init):
    done = processes.run(INITS[init], "-s", "-w", "--", PROBE, "orphan")
    assert done.stdout == "main orphan went to the init\n"
    assert "reaped" in done.stderr.lower()


@tini_flag
def test_p_turns_the_parents_death_into_a_signal(processes, init):
    command = [INITS[init], "-p", "SIGUSR1", "--", PROBE, "listen"]
    parent = processes.start("sh", "-c", '"$@"; true', "sh", *command)
    parent.wait_for("ready")
    processes.adopt(parent.pid)
    parent.signal(signal.SIGKILL)
    wait_until(lambda: f"main got {SIGUSR1}\n" in parent.stdout, "the signal")


@every_init
def test_v_tells_more(processes, init):
    done = processes.run(*AS_PID_1, INITS[init], "-v", "--", "true")
    assert done.stdout + done.stderr != ""


def on_terminal(init, *command):
    return pexpect.spawn(INITS[init], ["--", *command], timeout=PATIENCE, encoding="utf-8")


@every_init
def test_the_command_can_read_the_terminal(init):
    with on_terminal(init, PROBE, "read") as terminal:
        terminal.expect("reading")
        terminal.sendline("hello")
        terminal.expect("main read hello")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0


@every_init
def test_ctrl_c_and_a_resize_each_arrive_once(init):
    with on_terminal(init, PROBE, "listen") as terminal:
        terminal.expect("ready")
        terminal.sendintr()
        terminal.expect(f"main got {SIGINT}\r")
        terminal.setwinsize(40, 100)
        terminal.expect(r"main got (\d+)\r")
        assert int(terminal.match[1]) == SIGWINCH
        terminal.kill(signal.SIGPWR)
        terminal.expect(pexpect.EOF)
        assert "main got" not in terminal.before


@every_init
def test_an_interactive_shell_has_job_control(init):
    with on_terminal(init, "env", "PS1=prompt>", "bash", "--norc") as terminal:
        terminal.expect("prompt>")
        terminal.sendline(f"{PROBE} read")
        terminal.expect("reading")
        terminal.sendcontrol("z")
        terminal.expect("Stopped")
        terminal.expect("prompt>")
        terminal.sendline("fg")
        terminal.expect("probe.py read")
        terminal.sendline("hello")
        terminal.expect("main read hello")
        terminal.expect("prompt>")
        terminal.sendline("exit 3")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 3
