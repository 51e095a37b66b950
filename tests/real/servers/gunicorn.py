"""Debian's gunicorn, with one synchronous worker."""

from servers.server import APPS, Server
from support import Processes, free_port
from support.held import curl
from support.network import authority


def gunicorn(processes: Processes, host: str = "127.0.0.1") -> Server:
    port, pidfile = free_port(), processes.directory / "gunicorn.pid"
    command = ["/usr/bin/gunicorn", "--bind", authority(host, port), "--timeout", "0"]
    command += ["--pythonpath", str(APPS), "held_wsgi"]
    daemon = [*command, "--daemon", "--pid", str(pidfile)]
    return Server(port, command, curl(port), daemon, pidfile, host=host)
