"""One generated service, stopped under lameduck and under tini."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from entry import trial
from entry.generator import generate
from entry.journal import Result

# The reserve begins before a long save ends, which is when a second signal would abort it.
GRACE, RESERVE = 10, 7
OPTIONS = (f"--grace={GRACE}s", f"--reserve={RESERVE}s")
SIDE_BY_SIDE = 12


@dataclass(frozen=True)
class Comparison:
    seed: int
    lameduck: Result
    tini: Result

    def faults(self) -> list[str]:
        found = {
            "lost, though tini keeps it": self.tini.saved - self.lameduck.saved,
            "signalled twice before the reserve": self.lameduck.signalled_twice(GRACE - RESERVE),
            "left suspended": self.lameduck.suspended,
        }
        return [f"{fault}: {', '.join(sorted(names))}" for fault, names in found.items() if names]

    def __str__(self) -> str:
        heading = f"=== seed {self.seed}: {'; '.join(self.faults())}"
        return f"{heading}\n{generate(self.seed)}\n--- {self.lameduck}--- tini\n{self.tini}"


def _compare(seed: int) -> Comparison:
    service = generate(seed)
    lameduck = trial.stop(service, "run", OPTIONS)
    return Comparison(seed, lameduck, trial.stop(service, "tini", platform_kills=GRACE))


def compare(seeds: Iterable[int]) -> Iterator[Comparison]:
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        yield from pool.map(_compare, seeds)
