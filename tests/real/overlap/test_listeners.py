"""An old service whose workers each have a listener of their own."""

import os
import signal
import sys

from support import LAMEDUCK, free_port, http_get, wait_until

# It answers with the status that it is given, and prints its pid once it listens.
WORKER = """
import http.server, os, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(int(sys.argv[2]))
        self.end_headers()
        self.wfile.write(b"answer")

http.server.HTTPServer.allow_reuse_port = True
server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("listening", os.getpid(), flush=True)
server.serve_forever()
"""


def test_it_never_answers_the_check_in_the_new_ones_place_when_a_worker_ends(processes):
    port, log = free_port(), processes.directory / "app.log"
    (processes.directory / "worker.py").write_text(WORKER)
    worker = f"{sys.executable} worker.py {port}"
    deploy = (LAMEDUCK, "restart", "--overlap", "--pidfile=app.pid", "--log=app.log")
    deploy += (f"--ready=http://127.0.0.1:{port}/",)

    def listening(count):
        lines = [line for line in log.read_text().splitlines() if line.startswith("listening")]
        return len(lines) >= count and [int(line.split()[1]) for line in lines]

    processes.run(*deploy, "--", "sh", "-c", f"{worker} 200 & {worker} 200 & wait")
    first, _ = wait_until(lambda: listening(2), "both workers")
    processes.adopt_pidfile(processes.directory / "app.pid")
    restart = processes.start(*deploy, "--ready-timeout=5s", "--", *worker.split(), 503)
    wait_until(lambda: listening(3), "the new version")
    os.kill(first, signal.SIGKILL)

    assert restart.wait() == 1
    assert "closed one of its listeners" in restart.stderr
    assert http_get(port, "/") == "answer"
