"""A quick share of `tests/real/measure/run entry-scripts`."""

from entry.comparison import compare
from entry.generator import generate


def test_a_seed_always_gives_the_same_scripts():
    assert generate(7) == generate(7) != generate(8)


def test_lameduck_keeps_all_that_tini_keeps_and_signals_nobody_twice():
    comparisons = list(compare(range(48)))
    faulty = [str(comparison) for comparison in comparisons if comparison.faults()]
    assert not faulty, "\n".join(faulty)
    kept = [(len(c.lameduck.saved), len(c.tini.saved)) for c in comparisons]
    by_lameduck, by_tini = map(sum, zip(*kept, strict=True))
    assert by_lameduck > by_tini > 0
