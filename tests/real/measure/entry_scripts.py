"""What lameduck and tini keep of the work behind 1,000 generated entry scripts."""

import sys
from collections import Counter
from collections.abc import Iterator

from entry.comparison import GRACE, RESERVE, compare
from entry.generator import generate
from entry.journal import Result

SCRIPTS = 1000


def count(result: Result, other: Result, work: frozenset[str]) -> dict[str, int]:
    return {
        "Scripts that lose no work": work <= result.saved,
        "Workers and jobs that finish": len(work & result.saved),
        "Scripts in which the other keeps something more": bool(other.saved - result.saved),
        "Scripts that have to be killed": result.seconds >= GRACE,
        "Workers signalled twice before the reserve": len(result.signalled_twice(GRACE - RESERVE)),
        "Processes left suspended": len(result.suspended),
    }


def rows() -> Iterator[list[str]]:
    lameduck, tini, pieces = Counter[str](), Counter[str](), 0
    for comparison in compare(range(SCRIPTS)):
        work = generate(comparison.seed).ready
        pieces += len(work)
        lameduck.update(count(comparison.lameduck, comparison.tini, work))
        tini.update(count(comparison.tini, comparison.lameduck, work))
        if comparison.faults():
            print(comparison, file=sys.stderr)
    yield [f"Of {SCRIPTS:,} scripts, with {pieces:,} workers and jobs", "lameduck", "tini"]
    for row in lameduck:
        yield [row, f"{lameduck[row]:,}", f"{tini[row]:,}"]
