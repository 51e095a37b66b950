"""The thread-pool example."""

import shlex

from support.paths import ROOT

SOURCE = ROOT / "examples/thread-pool/ThreadPool.java"
READY = "queued 10 jobs"
HOOK_RAN = "shutdown hook: waiting for the pool"
ALL_DONE = "finished 10 of 10 jobs"


def command(*flags: str, job_millis: int = 600) -> list[str]:
    """By default the ten jobs take 3 s in all."""
    quick_start = "-XX:TieredStopAtLevel=1"
    return ["java", quick_start, f"-Djob.millis={job_millis}", *flags, str(SOURCE)]


def shell_line(*flags: str, job_millis: int = 600) -> str:
    return shlex.join(command(*flags, job_millis=job_millis))
