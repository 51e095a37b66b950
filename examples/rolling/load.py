#!/usr/bin/env python3
"""Sends POSTs of 5 ms to 2 s to a loopback port, never retries, and counts the lost ones.

It prints "loading" on stderr once every client has had an answer, and runs until SIGTERM,
Ctrl+C or --seconds. Then it prints the counts as JSON, and exits 1 if a request was lost.
"""

import argparse
import http.client
import json
import math
import random
import signal
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

SHORTEST_MS, LONGEST_MS = 5, 2000
ANSWERED = "answered"


def post(connection: http.client.HTTPConnection, millis: int) -> str:
    """Returns ANSWERED, or how the request was lost."""
    try:
        connection.request("POST", f"/work?ms={millis}", b"{}", {"Content-Type": "text/plain"})
        response = connection.getresponse()
        body = response.read()
    except (OSError, http.client.HTTPException) as error:
        connection.close()
        return type(error).__name__
    return ANSWERED if (response.status, body) == (200, b"done\n") else f"HTTP {response.status}"


def client(port: int, seed: str, warm: threading.Semaphore, stop: threading.Event) -> Counter[str]:
    """One keep-alive connection. Durations are log-uniform: most are short, as in real traffic."""
    rng = random.Random(seed)
    outcomes: Counter[str] = Counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        outcomes[post(connection, SHORTEST_MS)] += 1
        warm.release()
        while not stop.is_set():
            millis = math.exp(rng.uniform(math.log(SHORTEST_MS), math.log(LONGEST_MS)))
            outcome = post(connection, round(millis))
            outcomes[outcome] += 1
            if outcome != ANSWERED:
                stop.wait(SHORTEST_MS / 1000)  # A refusal is instant, and must not spin.
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    parser.add_argument("--clients", type=int, default=12)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    stop, warm = threading.Event(), threading.Semaphore(0)
    # Blocked before the threads start, so that only sigtimedwait below can take them.
    interrupts = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, interrupts)
    with ThreadPoolExecutor(args.clients) as pool:
        clients = [
            pool.submit(client, args.port, f"{args.seed}/{number}", warm, stop)
            for number in range(args.clients)
        ]
        for _ in clients:
            warm.acquire()
        print("loading", file=sys.stderr, flush=True)
        signal.sigtimedwait(interrupts, args.seconds)
        stop.set()

    outcomes = sum((done.result() for done in clients), Counter[str]())
    sent = outcomes.total()
    del outcomes[ANSWERED]
    print(json.dumps({"sent": sent, "lost": outcomes.total(), "causes": outcomes}))
    return 1 if outcomes else 0


if __name__ == "__main__":
    sys.exit(main())
