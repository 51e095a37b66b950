"""Who is told behind real launchers and supervisors, and beside real servers."""

import json

import pytest

from entry.everywhere import assert_kept, stop_everywhere
from support import ROOT

# su and runuser give their child 2 s before they kill it.
SWITCHING_USER = {
    "runuser": "runuser -u nobody -- ./worker a 3",
    "su": "su -s /bin/sh nobody -c './worker a 3'",
    "su with exec": "su -s /bin/sh nobody -c 'exec ./worker a 3'",
    "sudo": "sudo -u nobody ./worker a 0.5",
    "gosu": "gosu nobody ./worker a 0.5",
}
PACKAGE_MANAGERS = {
    "yarn": f"{ROOT}/.venv/yarn/node_modules/.bin/yarn --offline start",
    "npm": "npm start --offline --no-update-notifier",
}
RUNNERS = ["timeout 1000", "flock journal", "sudo", "xargs -a /dev/null", "tini -s --"]
SUPERVISORD = """
[supervisord]
nodaemon = true
user = root
[program:app]
command = %(ENV_SH)s app
startsecs = 0
"""


@pytest.mark.parametrize("form", ["exec {}", "{}; true"], ids=["with exec", "without"])
@pytest.mark.parametrize("command", SWITCHING_USER.values(), ids=SWITCHING_USER)
def test_a_worker_that_runs_as_another_user_finishes(command, form):
    assert_kept(stop_everywhere(form.format(command)), a="SIGTERM")


@pytest.mark.parametrize("runner", RUNNERS)
def test_behind_a_deferred_trap_a_runner_hides_neither_a_worker_nor_a_job(runner):
    script = f"trap 'echo bye' TERM; /usr/bin/{runner} sh -c './job b 1 & ./worker a 0.5; wait'; :"
    assert_kept(stop_everywhere(script), a="SIGTERM", b="")


@pytest.mark.parametrize("runner", ["timeout 1000", "tini -sg --", "tini -s --"])
def test_a_runner_and_lameduck_tell_a_worker_once_between_them(runner):
    assert_kept(stop_everywhere(f"exec /usr/bin/{runner} $SH -c './worker a 0.5; :'"), a="SIGTERM")


def test_a_trap_that_is_deferred_below_a_second_init_is_bypassed():
    files = {"inner": "trap 'echo bye' TERM; ./worker a 0.5; true"}
    assert_kept(stop_everywhere("exec tini -s -- $SH inner", files=files), a="SIGTERM")


@pytest.mark.parametrize("start", ["./worker a 2", "exec ./worker a 2"])
@pytest.mark.parametrize("launcher", PACKAGE_MANAGERS.values(), ids=PACKAGE_MANAGERS)
def test_a_package_script_is_told_once(launcher, start):
    files = {"package.json": json.dumps({"license": "MIT", "scripts": {"start": start}})}
    results = stop_everywhere(f"HOME=$PWD exec {launcher}", files=files, shells=["dash"])
    assert_kept(results, a="SIGTERM")


@pytest.mark.parametrize("app", ["./worker a 0.5; true", "exec ./worker a 0.5"])
def test_what_supervisord_runs_is_told_once(app):
    files = {"supervisord.conf": SUPERVISORD, "app": app}
    script = "TMPDIR=$PWD exec supervisord -c supervisord.conf"
    assert_kept(stop_everywhere(script, files=files), a="SIGTERM")


def test_redis_goes_after_its_client():
    script = """
        redis-server --bind 127.0.0.1 --port $PORT --save '' &
        until redis-cli -p $PORT ping 2>/dev/null; do sleep 0.05; done
        ./worker a 0.5 idle $PORT
        true
    """
    assert_kept(stop_everywhere(script), a="SIGTERM")


def test_a_server_in_tmux_is_told_and_not_hung_up():
    # tmux leaves its parent, so `stop` could not find it.
    script = "tmux -S socket new-session -d './worker a 0.5'; tail -f /dev/null"
    assert_kept(stop_everywhere(script, ways=["run"]), a="SIGTERM")
