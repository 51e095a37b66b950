"""Composes entry scripts from the idioms that real ones use. A seed gives one service.

In an idiom, {a} and {b} are each a worker or another script, perhaps behind a launcher. {job} runs
at the request and handles no signal, and {cleanup} is a job that starts after it. No idiom signals
a process twice by itself, so a second signal is the init's doing.
"""

import random
from string import Formatter

from entry.trial import SHELLS, Service

WITHOUT_TRAP = (
    "exec {a}",
    "{a}; true",
    "set -e; {a}; echo done",
    "({a}; true); true",
    "{a} & wait",
    "{a} & {b} & wait",
    "{a} & exec {b}",
    "{a} & {b}; true",
    "{a} & exec tail -f /dev/null",
    "{a} & sleep 1000",
    "while :; do {a}; sleep 1; done",
    "{a} | cat",
    "{a} 2>&1 | tee {file} | cat",
    "tail -f /dev/null | {a}",
    "echo password | {a}",
    "mkfifo {file}; cat {file} & exec {a} >{file}",
    "mkfifo {file}; cat 0<>{file} & exec {a} >{file}",
)
_ONE, _TWO = "{a} & p=$!; ", "{a} & p=$!; {b} & q=$!; "
FORWARDING = (
    _ONE + "trap 'kill $p; wait $p' TERM; wait $p",
    _ONE + "trap 'kill $p' TERM; wait $p; wait $p",
    _ONE + "trap '/bin/kill $p; wait $p' TERM; wait $p",
    _ONE + "trap 'sleep 0.3; kill $p; wait $p' TERM; wait $p",
    _ONE + "trap 'kill $p; while kill -0 $p 2>/dev/null; do sleep 0.1; done' TERM; wait $p",
    _ONE + "trap 'kill $p; wait $p; {cleanup}' TERM; wait $p",
    _ONE + "trap '{cleanup}; kill $p; wait $p' TERM; wait $p",
    _ONE + "trap 'kill $p; wait $p' EXIT; trap exit TERM; wait $p",
    _ONE + "trap 'kill $p; wait $p; exit' TERM; while :; do sleep 1000 & wait $!; done",
    _TWO + "trap 'kill $p $q; wait' TERM; wait",
    _TWO + "trap 'kill $p; wait $p; kill $q; wait $q' TERM; wait",
)
LEAVING = (
    _ONE + "trap exit TERM; wait $p",
    _ONE + "trap 'kill $p' TERM; wait $p",
    _ONE + "trap 'kill $p; exit' TERM; wait $p",
    _ONE + "trap 'kill $p; sleep 0.1; exit' TERM; wait $p",
    _ONE + "trap 'kill $p; sleep 1; exit' TERM; wait $p",
    _ONE + "trap 'sleep 0.1; exit' TERM; wait $p",
    _ONE + "trap '{cleanup} & exit' TERM; wait $p",
    _TWO + "trap 'kill $p; wait $p; exit' TERM; wait",
)
DEFERRED = (
    "trap 'echo bye' TERM; {a}; true",
    "trap '{cleanup}' TERM; {a}; true",
    "trap 'echo bye' TERM; {a} | cat",
    "trap '' TERM; {a}; true",
    "trap 'stop=1' TERM; until [ \"$stop\" ]; do {job}; done",
    "set -e; trap 'stop=1' TERM; until [ \"$stop\" ]; do {job}; sleep 0.2; done; {cleanup}",
    _ONE + "trap 'kill $p; wait $p' TERM; {b}; true",
    _ONE + "trap 'kill $p; wait $p' TERM; tail -f /dev/null",
    _ONE + "trap 'kill $p; wait $p' TERM; sleep 1000",
    _ONE + "trap 'kill $p; wait $p; exit' TERM; while :; do sleep 0.5; done",
    _ONE + "trap 'kill $p; wait $p; exit' TERM; while :; do {job}; done",
)
FAMILIES = (WITHOUT_TRAP, FORWARDING, LEAVING, DEFERRED)
# Every member of the process group gets this one, so it goes only round scripts that have no trap.
TO_THE_GROUP = "{a} & {b} & trap 'trap \"\" TERM; kill 0; wait' TERM; wait"
# With a path where busybox would take its own version, which lacks the option.
LAUNCHERS = (
    "env",
    "/usr/bin/flock --shared journal",
    "gosu root",
    "nice",
    "runuser -u root --",
    "/usr/bin/setsid --wait",
    "/usr/bin/timeout --foreground 1000",
    "tini -s --",
    "/usr/bin/xargs --arg-file /dev/null",
)
STYLES = {"idle": 11, "polling": 5, "sigwait": 2, "busy": 2}
DEPTH = 3
SHORT_SECONDS, LONG_SECONDS = 0.3, 3.5


class _Composer:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._names = 0
        self._may_be_long = True
        self._is_grouped = self._random.random() < 0.04
        self.files: dict[str, str] = {}
        self.ready: set[str] = set()

    def script(self, depth: int) -> str:
        idiom = self._random.choice(self._idioms(depth))
        name = self._name("script")
        slots = dict.fromkeys(slot for _, slot, _, _ in Formatter().parse(idiom) if slot)
        self.files[name] = idiom.format_map({slot: self._fill(slot, depth) for slot in slots})
        return f"{self._random.choice(SHELLS)} {name}"

    def _idioms(self, depth: int) -> tuple[str, ...]:
        if self._is_grouped:
            return (TO_THE_GROUP,) if depth == 1 else WITHOUT_TRAP
        return self._random.choice(FAMILIES)

    def _fill(self, slot: str, depth: int) -> str:
        if slot == "file":
            return self._name(slot)
        if slot == "cleanup":
            return f"./job {self._name(slot)} {SHORT_SECONDS}"
        is_launched = not self._is_grouped and self._random.random() < 0.2
        launcher = f"{self._random.choice(LAUNCHERS)} " if is_launched else ""
        if slot == "job":
            return f"{launcher}./job {self._work(slot)}"
        if depth < DEPTH and self._random.random() < 0.4:
            return launcher + self.script(depth + 1)
        (style,) = self._random.choices(list(STYLES), list(STYLES.values()))
        return f"{launcher}./worker {self._work('worker')} {style}"

    def _work(self, kind: str) -> str:
        """At most one piece of work is long, so that all of it in turn fits into the grace."""
        name = self._name(kind)
        self.ready.add(name)
        is_long = self._may_be_long and self._random.random() < 0.2
        self._may_be_long &= not is_long
        return f"{name} {LONG_SECONDS if is_long else SHORT_SECONDS}"

    def _name(self, kind: str) -> str:
        self._names += 1
        return f"{kind}{self._names}"


def generate(seed: int) -> Service:
    composer = _Composer(seed)
    command = composer.script(depth=1)
    return Service(command, composer.files, frozenset(composer.ready))
