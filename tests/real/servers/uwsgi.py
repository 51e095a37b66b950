"""Debian's uWSGI."""

from servers.server import APPS, Server
from support import Processes, free_port
from support.held import curl

MASTER = ("--master", "--processes=2")
GRACEFUL_TERM = "--hook-master-start=unix_signal:15 gracefully_kill_them_all"


def uwsgi(
    processes: Processes, options: tuple[str, ...] = MASTER, listen: str = "--http-socket"
) -> Server:
    port, pidfile = free_port(), processes.directory / "uwsgi.pid"
    command = ["uwsgi", "--plugin=python3,http", f"{listen}=127.0.0.1:{port}", *options]
    command += [f"--wsgi-file={APPS}/held_wsgi.py"]
    daemon = [*command, "--daemonize=uwsgi.log", "--umask=022", f"--pidfile={pidfile}"]
    return Server(port, command, curl(port), daemon, pidfile)
