"""One script under every shell, through `run` and through `stop`."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from entry import trial
from entry.journal import Result
from entry.trial import SHELLS, Service, Way
from support import free_port
from support.namespace import PROMPT_SECONDS

# The reserve begins after 2 s, so a save of 3 s runs into it, far from the deadline.
EARLY_RESERVE = ("--grace=30s", "--reserve=28s")


def stop_everywhere(
    script: str,
    options: Sequence[str] = (),
    *,
    files: Mapping[str, str] | None = None,
    shells: Sequence[str] = SHELLS,
    ways: Sequence[Way] = ("run", "stop"),
) -> dict[str, Result]:
    """Names that begin with "cleanup" start after the request, and all others before it.

    The scripts find the shell under test in $SH, and a free port in $PORT.
    """
    texts = {"entry": script, **(files or {})}
    ready = frozenset(re.findall(r"\./(?:worker|job) (?!cleanup)(\w+)", "\n".join(texts.values())))

    def stop(shell: str, way: Way) -> tuple[str, Result]:
        service = Service(f"{shell} entry", texts, ready, {"SH": shell, "PORT": str(free_port())})
        return f"{way} under {shell}", trial.stop(service, way, options)

    variants = list(product(shells, ways))
    with ThreadPoolExecutor(len(variants)) as pool:
        return dict(pool.map(lambda variant: stop(*variant), variants))


def assert_kept(results: Mapping[str, Result], **signals: str) -> None:
    """Each name got just that signal, or none for "", and saved. Nothing waited for the reserve."""
    expected = {name: signal.split() for name, signal in signals.items()}
    for variant, result in results.items():
        story = f"{variant}:\n{result}"
        assert {name: result.signals(name) for name in signals} == expected, story
        assert result.saved == set(signals), story
        assert result.seconds < PROMPT_SECONDS, story
        assert not result.suspended, story
