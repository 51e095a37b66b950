"""The four ways of stopping Spring Boot, with requests and jobs in flight."""

import signal

import pytest

from support import spring


@pytest.mark.parametrize("virtual", [False, True], ids=["platform", "virtual"])
@pytest.mark.parametrize("way", spring.WAYS)
def test_with_the_one_recipe_nothing_is_lost(processes, way, virtual):
    orders = spring.Orders(processes, way, spring.wrapper(), virtual)
    assert orders.stop_in_flight() == spring.Loss(0, 0)
    assert "warning" not in orders.service.stderr


@pytest.mark.parametrize(
    ("way", "virtual", "kinds", "finished"),
    [
        ("graceful", False, ["async", "scheduled"], 2),
        ("graceful", False, ["pool", "call"], 0),
        ("graceful", True, ["async"], 0),
    ],
)
def test_on_sigterm_spring_waits_only_for_its_own_platform_threads(
    processes, way, virtual, kinds, finished
):
    orders = spring.Orders(processes, way, [], virtual)
    orders.start_jobs(kinds)
    orders.service.signal(signal.SIGTERM)
    orders.service.wait()
    assert orders.service.stdout.count("job done") == finished
