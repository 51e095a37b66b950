"""Prints the measured tables of the docs. Run it with tests/real/measure/run."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

from measure import drain, entry_scripts, overlap, rolling, spring_boot

TABLES: dict[str, Callable[[], Iterator[list[str]]]] = {
    "spring-boot": spring_boot.rows,
    "rolling-node": partial(rolling.rows, "node"),
    "rolling-spring": partial(rolling.rows, "spring"),
    "drain": drain.rows,
    "overlap": overlap.rows,
    "keep-alive": overlap.keep_alive_rows,
    "races": overlap.race_rows,
    "entry-scripts": entry_scripts.rows,
}

parser = argparse.ArgumentParser(prog="tests/real/measure/run", description=__doc__)
parser.add_argument("table", choices=TABLES)
for row in TABLES[parser.parse_args().table]():
    print("|", " | ".join(row), "|", flush=True)
