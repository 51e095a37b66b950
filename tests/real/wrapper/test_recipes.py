"""The options in docs/recipes.md, each round its server, stopped as a platform does it."""

import signal
from dataclasses import replace

import pytest

from servers.gunicorn import gunicorn
from servers.node import node
from servers.server import APPS
from servers.tomcat import tomcat
from servers.uwsgi import uwsgi
from support import LAMEDUCK, accepts, free_port, spring, wait_until
from support.held import HeldWork
from support.manual import recipe
from support.namespace import AS_PID_1, signal_pid_1
from support.process import wait_until_settled

SERVERS = {
    "Tomcat": tomcat,
    "gunicorn": gunicorn,
    "node, no handler": node,
}


def request_stop_in_flight(processes, name, options):
    server = SERVERS[name](processes)
    container = server.start(processes, *AS_PID_1, LAMEDUCK, *options, "--")
    request = HeldWork(processes, server.client)
    signal_pid_1(container, signal.SIGTERM)
    return container, request


@pytest.mark.parametrize("name", SERVERS)
def test_the_recipe_finishes_the_request(processes, name):
    container, request = request_stop_in_flight(processes, name, recipe(name))

    assert request.outlasts_countdown(container)
    assert container.wait() in (0, 143)


def test_a_drain_saves_the_request_that_the_router_of_uwsgi_would_cut(processes):
    server = uwsgi(processes, listen="--http")
    container = server.start(processes, *AS_PID_1, LAMEDUCK, "--grace=60s", "--drain")
    request = HeldWork(processes, server.client)
    wait_until_settled(container.pid)
    signal_pid_1(container, signal.SIGTERM)

    assert request.outlasts_countdown(container)
    assert container.wait() == 0


def test_tomcat_loses_the_request_without_its_recipe(processes):
    container, request = request_stop_in_flight(processes, "Tomcat", [])

    assert container.wait() in (0, 143)
    assert not request.finishes()


def test_follow_keeps_a_container_up_for_catalina_sh_start(processes):
    server = tomcat(processes)
    forking = replace(server, foreground=server.daemon)
    container = forking.start(processes, *AS_PID_1, LAMEDUCK, "--follow", *recipe("Tomcat"), "--")
    request = HeldWork(processes, server.client)
    signal_pid_1(container, signal.SIGTERM)

    assert request.outlasts_countdown(container)
    assert container.wait() in (0, 143)


def test_spring_boot_loses_nothing(processes):
    wrapper = [LAMEDUCK, *recipe("Spring Boot"), "--"]
    assert spring.stop_in_flight(processes, "graceful", wrapper) == spring.Loss(0, 0)


def test_celery_finishes_its_task(processes):
    port = free_port()
    processes.start("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
    wait_until(lambda: accepts(port), "Redis")
    celery = ("env", f"PYTHONPATH={APPS}", f"BROKER=redis://127.0.0.1:{port}", "/usr/bin/python3")
    worker = (*celery, "-m", "celery", "--app=held_celery", "worker", "--concurrency=2")
    container = processes.start(*AS_PID_1, LAMEDUCK, *recipe("Celery"), "--", *worker)
    task = HeldWork(processes, [*celery, "-m", "held_celery"])
    signal_pid_1(container, signal.SIGTERM)

    assert task.outlasts_countdown(container)
    assert container.wait() == 0
