"""Measurements on the real services. Unlike the tests, they want a quiet machine."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from statistics import median

from support import Processes


@contextmanager
def scratch() -> Iterator[Processes]:
    with (
        tempfile.TemporaryDirectory(prefix="lameduck-") as directory,
        redirect_stdout(io.StringIO()),
        Processes(Path(directory)) as processes,
    ):
        yield processes


def spread(values: list[float], unit: str, digits: int) -> str:
    """The median, then the range."""
    low, middle, high = (f"{pick(values):.{digits}f}" for pick in (min, median, max))
    return f"{middle} {unit} ({low} to {high})"
