"""Servers that TERM would cut short get their own signal, with no options."""

import signal
from functools import partial

import pytest

from servers.haproxy import haproxy
from servers.httpd import httpd
from servers.nginx import nginx
from servers.php_fpm import php_fpm
from servers.uwsgi import GRACEFUL_TERM, MASTER, uwsgi
from support import LAMEDUCK
from support.held import HeldWork
from support.namespace import AS_A_POD, PROMPT_SECONDS, signal_pid_1
from support.process import wait_until_settled
from support.reports import reports

SERVERS = {
    "nginx": (nginx, "SIGQUIT"),
    "httpd": (httpd, "SIGWINCH"),
    "php-fpm": (php_fpm, "SIGQUIT"),
    "HAProxy": (haproxy, "SIGUSR1"),
    "uWSGI": (uwsgi, "SIGHUP"),
}
OTHER_SETUPS = {
    "HAProxy with no master": partial(haproxy, master=False),
    "uWSGI with no master": partial(uwsgi, options=()),
    "uWSGI with die-on-term": partial(uwsgi, options=(*MASTER, "--die-on-term")),
    "uWSGI with a graceful TERM": partial(uwsgi, options=(*MASTER, GRACEFUL_TERM)),
}
SCRIPTS = {
    "no trap": ("dash", "-c", '"$@"; true', "entry"),
    "a deferred trap": ("bash", "-c", "trap 'echo bye' TERM; \"$@\"; true", "entry"),
    "in the background": ("busybox", "sh", "-c", '/usr/bin/env "$@" & wait', "entry"),
}


def request_stop_in_flight(processes, make_server, *words):
    server = make_server(processes)
    container = server.start(processes, *AS_A_POD, LAMEDUCK, *words)
    request = HeldWork(processes, server.client)
    wait_until_settled(container.pid)
    signal_pid_1(container, signal.SIGTERM)
    return container, request


def assert_finishes(lameduck, request):
    assert request.outlasts_countdown(lameduck)
    lameduck.wait(PROMPT_SECONDS)
    assert "stopped after" in lameduck.stderr


@pytest.mark.parametrize("name", SERVERS)
def test_it_finishes_its_request_and_the_first_line_names_the_signal(processes, name):
    make_server, its_signal = SERVERS[name]
    container, request = request_stop_in_flight(processes, make_server)

    assert_finishes(container, request)
    assert container.wait() == 0
    assert its_signal in reports(container.stderr)[0]


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
@pytest.mark.parametrize("name", SERVERS)
def test_it_does_behind_a_script(processes, name, script):
    assert_finishes(*request_stop_in_flight(processes, SERVERS[name][0], *script))


@pytest.mark.parametrize("name", SERVERS)
def test_it_does_when_stop_is_given_the_script(processes, name):
    server = SERVERS[name][0](processes)
    script = server.start(processes, *SCRIPTS["no trap"])
    request = HeldWork(processes, server.client)
    wait_until_settled(processes.adopt(script.pid))

    assert_finishes(processes.start(LAMEDUCK, "stop", script.pid), request)


@pytest.mark.parametrize("make_server", OTHER_SETUPS.values(), ids=OTHER_SETUPS)
def test_it_does_in_other_setups(processes, make_server):
    assert_finishes(*request_stop_in_flight(processes, make_server))


@pytest.mark.parametrize("name", ["nginx", "php-fpm", "HAProxy"])
def test_a_signal_that_is_given_wins(processes, name):
    container, request = request_stop_in_flight(processes, SERVERS[name][0], "--signal=TERM")

    assert container.wait() in (0, 143)
    assert not request.finishes()
