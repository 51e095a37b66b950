"""The JDKs that tests/real/install provides."""

from support.paths import ROOT

VERSIONS = (8, 17, 21, 25)


def java(version: int) -> str:
    return "java" if version == 17 else str((ROOT / f".venv/jdk-{version}/bin/java").resolve())
