"""Fixtures that every real-service test can use."""

from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import Processes  # noqa: E402


@pytest.fixture
def processes(tmp_path: Path) -> Iterator[Processes]:
    """Starts commands in the test's directory, and kills what is left of them afterwards."""
    with Processes(tmp_path) as started:
        yield started
