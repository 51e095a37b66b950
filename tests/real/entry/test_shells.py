"""Who is told behind each kind of script, under bash, dash and busybox sh."""

import signal

import pytest

from entry.everywhere import EARLY_RESERVE, assert_kept, stop_everywhere
from support import LAMEDUCK
from support.process import wait_until_settled

START = "./worker a 0.5 & p=$!; "
TOLD_ONCE = {
    "no trap": "./worker a 0.5; true",
    "a trap that forwards and waits": START + "trap 'kill $p; wait $p' TERM; wait $p",
    "a trap that forwards and exits": START + "trap 'kill $p; exit' TERM; wait $p",
    "a trap that forwards, sleeps and exits": START + "trap 'kill $p; sleep .1; exit' TERM; wait",
    "a trap that only exits": START + "trap exit TERM; wait $p",
    "a trap deferred behind the worker": "trap 'echo bye' TERM; ./worker a 0.5; true",
    "a trap deferred behind another session": "trap : TERM; setsid ./worker a 0.5 busy; true",
    "a trap deferred behind tail": START + "trap 'kill $p; wait $p' TERM; tail -f /dev/null",
    "a trap deferred behind sleep": START + "trap 'kill $p; wait $p' TERM; sleep 1000",
    "a shell that ignores the signal": "trap '' TERM; ./worker a 0.5; true",
    "a trap that only runs on exit": START + "trap 'kill $p; wait $p' EXIT; wait $p",
    "a trap with kill 0": "sh -c './worker a 0.5; :' & trap 'trap - TERM; kill 0' TERM; wait",
    "input that never ends": "mkfifo f; tail -f f | ./worker a 0.5",
    "a logger that holds its own pipe open": "mkfifo l; cat 0<>l & exec ./worker a 0.5 >l",
}


@pytest.mark.parametrize("script", TOLD_ONCE.values(), ids=TOLD_ONCE)
def test_the_worker_is_told_once_and_at_once(script):
    assert_kept(stop_everywhere(script), a="SIGTERM")


@pytest.mark.parametrize("style", ["polling", "busy", "sigwait"])
@pytest.mark.parametrize("kind", ["a trap that forwards and exits", "a trap that only exits"])
def test_however_the_worker_waits_for_its_signal(kind, style):
    assert_kept(stop_everywhere(TOLD_ONCE[kind].replace("a 0.5", f"a 0.5 {style}")), a="SIGTERM")


def test_zsh_keeps_its_workers_exit_code(processes):
    script = 'trap "kill \\$p" TERM; sh -c "$0" & p=$!; wait $p; wait $p'
    worker = "trap 'sleep .3; exit 7' TERM; sleep 600 & echo ready; wait"
    wrapper = processes.start(LAMEDUCK, "--", "zsh", "-c", script, worker)
    wrapper.wait_for("ready")
    wait_until_settled(wrapper.pid)
    wrapper.signal(signal.SIGTERM)
    assert wrapper.wait() == 7


def test_a_save_that_runs_into_the_reserve_gets_no_second_signal():
    script = "./worker a 3 & p=$!; trap 'kill $p; wait $p' TERM; wait $p"
    assert_kept(stop_everywhere(script, EARLY_RESERVE), a="SIGTERM")


def test_a_server_that_the_trap_stops_with_its_own_command_gets_no_signal():
    script = "./worker a 3 polling & p=$!; trap 'touch a.stop; wait $p' TERM; wait $p"
    assert_kept(stop_everywhere(script, EARLY_RESERVE), a="")


def test_a_job_in_a_loop_finishes_though_it_runs_into_the_reserve():
    script = "trap 'stop=1' TERM; until [ \"$stop\" ]; do ./job a 3; done"
    assert_kept(stop_everywhere(script, EARLY_RESERVE), a="")


def test_a_job_that_would_outlast_the_grace_is_ended_in_time_for_the_trap():
    script = "trap 'echo the trap ran' TERM; ./job a 1000; true"
    for variant, result in stop_everywhere(script, ["--grace=8s"]).items():
        assert "the trap ran" in result.output, f"{variant}:\n{result}"
        assert result.seconds > 6, f"{variant}:\n{result}"


def test_a_clean_up_that_the_trap_leaves_behind_finishes():
    script = START + "trap 'kill $p; wait $p; (sleep 1; ./job cleanup 0) & exit' TERM; wait $p"
    assert_kept(stop_everywhere(script), a="SIGTERM", cleanup="")


def test_quit_gets_past_a_shell_that_ignores_it():
    assert_kept(stop_everywhere("./worker a 0.5; true", ["--signal=QUIT"]), a="SIGQUIT")


def test_a_daemon_is_told_before_an_interactive_shell_is_hung_up():
    # `stop` could not find a daemon that has left its parent.
    results = stop_everywhere("/usr/bin/setsid -f ./worker a 0.5; exec $SH -i", ways=["run"])
    assert_kept(results, a="SIGTERM")


@pytest.mark.parametrize("keep_alive", ["sleep 1000 & wait", "tail -f /dev/null"])
@pytest.mark.parametrize("trap", ["read p <pid; kill $p; exit", "exit"])
def test_a_daemon_is_told_once_whether_or_not_the_trap_tells_it(trap, keep_alive):
    daemon = "setsid sh -c './worker a 0.5 polling & echo $! >pid'"
    script = f"{daemon}; trap '{trap}' TERM; {keep_alive}"
    assert_kept(stop_everywhere(script, ways=["run"]), a="SIGTERM")


def test_a_worker_below_an_interactive_shell_is_told_and_not_hung_up():
    assert_kept(stop_everywhere("./worker a 0.5 & exec $SH -i"), a="SIGTERM")


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(": >log; tail -f log & ./worker a 0.5 >>log; true", id="tail"),
        pytest.param("./worker a 0.5 | cat | cat", id="pipes"),
        pytest.param("mkfifo l; cat 0<>l & exec ./worker a 0.5 >l", id="fifo"),
        pytest.param("mkfifo l; cat l & ./worker a 0.5 >l; true", id="fifo by name"),
    ],
)
def test_the_last_line_reaches_the_output(script):
    results = stop_everywhere(script)
    assert_kept(results, a="SIGTERM")
    for variant, result in results.items():
        assert "a saved\n" in result.output, f"{variant}:\n{result}"


def test_a_line_of_300_scripts_falls_at_once():
    script = 'if [ "${1:-0}" -lt 300 ]; then $SH entry $((${1:-0} + 1)); else ./worker a 0; fi; :'
    assert_kept(stop_everywhere(script), a="SIGTERM")
