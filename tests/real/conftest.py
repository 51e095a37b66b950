"""Fixtures that every real-service test can use."""

import tempfile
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


@pytest.fixture
def open_directory() -> Iterator[Path]:
    """A directory that other users can enter, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory(prefix="lameduck-test-") as name:
        Path(name).chmod(0o755)
        yield Path(name)
