"""Servers that fork and write their own pid files."""

import psutil
import pytest

from servers.gunicorn import gunicorn
from servers.haproxy import haproxy
from servers.httpd import httpd
from servers.nginx import nginx
from servers.php_fpm import php_fpm
from servers.tomcat import tomcat
from servers.uwsgi import uwsgi
from support import LAMEDUCK, accepts, is_running, wait_until
from support.held import HeldWork
from support.manual import recipe
from support.network import can_bind
from support.process import wait_until_settled

SERVERS = {
    "nginx": nginx,
    "gunicorn": gunicorn,
    "Tomcat": tomcat,
    "httpd": httpd,
    "php-fpm": php_fpm,
    "HAProxy": haproxy,
    "uWSGI": uwsgi,
}
FILES = ("--pidfile", "ours.pid", "--log", "ours.log")


def options(name):
    return recipe(name) if name == "Tomcat" else []


def family(pid):
    return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]


def launch(processes, verb, server, words):
    """Has lameduck start the server's forking command, and returns the wrapper's pid."""
    ready = ("--ready", f"tcp://127.0.0.1:{server.port}")
    processes.run(LAMEDUCK, verb, *words, *ready, "--", *server.daemon, env=server.env)
    return processes.adopt_pidfile(processes.directory / "ours.pid")


@pytest.mark.parametrize("name", SERVERS)
def test_stop_by_its_own_pid_file_finishes_the_request(processes, name):
    server = SERVERS[name](processes)
    pid = server.start_daemon(processes)
    request = HeldWork(processes, server.client)
    wait_until_settled(pid)
    pids = family(pid)
    status = processes.run(LAMEDUCK, "status", "--pidfile", server.pidfile)
    assert str(pid) in status.stdout
    assert str(server.port) in status.stdout

    stop = processes.start(LAMEDUCK, "stop", "--pidfile", server.pidfile, *options(name))

    assert request.outlasts_countdown(stop)
    assert stop.wait() == 0
    assert can_bind(server.port)
    assert not any(map(is_running, pids))
    assert not server.pidfile.exists()
    processes.run(LAMEDUCK, "status", "--pidfile", server.pidfile, expect=3)


@pytest.mark.parametrize("name", ["nginx", "gunicorn"])
def test_a_port_that_workers_share_means_their_master(processes, name):
    server = SERVERS[name](processes)
    pid = server.start_daemon(processes)
    request = HeldWork(processes, server.client)
    pids = family(pid)

    stop = processes.start(LAMEDUCK, "stop", "--port", server.port, *options(name))

    assert request.outlasts_countdown(stop)
    assert stop.wait() == 0
    assert not any(map(is_running, pids))


@pytest.mark.parametrize("name", ["nginx", "gunicorn", "Tomcat"])
def test_start_follows_the_fork_and_a_plain_stop_uses_its_options(processes, name):
    server = SERVERS[name](processes)
    wrapper = launch(processes, "start", server, [*FILES, *options(name)])
    request = HeldWork(processes, server.client)
    pids = family(wrapper)
    assert processes.adopt_pidfile(server.pidfile) in pids

    stop = processes.start(LAMEDUCK, "stop", "--pidfile", "ours.pid")

    assert request.outlasts_countdown(stop)
    assert stop.wait() == 0
    assert not any(map(is_running, pids))


def test_restart_takes_over_a_tomcat_that_catalina_sh_started(processes, tmp_path):
    server = tomcat(processes)
    old = server.start_daemon(processes)
    server.pidfile.rename(tmp_path / "ours.pid")

    wrapper = launch(processes, "restart", server, [*FILES, *recipe("Tomcat")])

    assert not is_running(old)
    assert processes.adopt_pidfile(server.pidfile) in family(wrapper)
    assert accepts(server.port)


def test_the_pid_file_of_a_crashed_tomcat_is_stale(processes):
    server = tomcat(processes)
    jvm = psutil.Process(server.start_daemon(processes))
    jvm.kill()
    wait_until(lambda: can_bind(server.port) and not jvm.is_running(), "the JVM to be gone")

    processes.run(LAMEDUCK, "status", "--pidfile", server.pidfile, expect=1)
    stop = processes.run(LAMEDUCK, "stop", "--pidfile", server.pidfile)
    assert "stale" in stop.stderr
