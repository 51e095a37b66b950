"""The four ways of stopping Spring Boot, with requests and jobs in flight."""

import pytest

from support import spring


@pytest.mark.parametrize("way", spring.WAYS)
def test_with_the_documented_options_nothing_is_lost(processes, way):
    assert spring.stop_in_flight(processes, way, spring.wrapper(way)) == spring.Loss(0, 0)


@pytest.mark.parametrize(
    ("way", "loses_requests", "loses_jobs"),
    [
        ("none", True, True),
        ("graceful", False, True),
        ("pause", False, True),
        ("hook", True, False),
    ],
)
def test_sigterm_alone_loses_work(processes, way, loses_requests, loses_jobs):
    loss = spring.stop_in_flight(processes, way, prefix=[])
    assert (loss.requests > 0, loss.jobs > 0) == (loses_requests, loses_jobs)
