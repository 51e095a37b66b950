"""The JDKs that tests/real/install provides."""

from support.paths import ROOT

VERSIONS = (8, 17, 21, 25)


def java(version: int) -> str:
    return "java" if version == 25 else str((ROOT / f".venv/jdk-{version}/bin/java").resolve())


def java_for_anybody(version: int) -> tuple[tuple[str, ...], str]:
    """A prefix, and the java behind it. The checkout may lie where only root may go, or in /tmp."""
    home = str((ROOT / ".venv").resolve())
    prefix = ("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /mnt && exec "$@"', home)
    return prefix, java(version).replace(home, "/mnt")
