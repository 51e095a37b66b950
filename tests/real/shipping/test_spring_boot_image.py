"""packaging/docker/spring-boot.Dockerfile, round a JVM that has no shutdown code."""

import pytest

from shipping.job import COUNTDOWN
from shipping.orders import STARTED, Orders, was_answered


@pytest.fixture
def stop_while_busy(processes, podman, orders_image):
    def scenario(*options, millis):
        service = processes.start(*podman.command, "run", "--name=orders", *options, orders_image)
        service.wait_for(STARTED)
        orders = Orders(processes, podman.inside_network_of("orders"))
        orders.queue_job(millis)
        request = orders.request(millis - 1000)
        service.wait_for("request started")
        podman("stop", "orders")
        return service, request

    return scenario


def test_podman_stop_lets_the_request_and_the_job_finish(stop_while_busy):
    service, request = stop_while_busy(millis=5500)
    assert was_answered(request)
    assert service.wait() == 0
    assert "job done" in service.stdout
    assert COUNTDOWN in service.stderr
    assert "job-1" in service.stderr


def test_the_same_image_without_lameduck_loses_both(stop_while_busy):
    service, request = stop_while_busy(
        '--entrypoint=["java", "-jar", "/opt/app/app.jar"]', millis=60_000
    )
    assert not was_answered(request)
    assert service.wait() == 143
    assert "job done" not in service.stdout
