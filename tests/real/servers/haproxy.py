"""Debian's HAProxy, with a master and a worker as in its image, or as one process."""

from servers.node import backend
from servers.server import Server
from support import Processes, free_port
from support.held import curl


def haproxy(processes: Processes, *, master: bool = True) -> Server:
    port, pidfile = free_port(), processes.directory / "haproxy.pid"
    (processes.directory / "haproxy.cfg").write_text(f"""
        defaults
            mode http
            timeout connect 10m
            timeout client 10m
            timeout server 10m
        listen proxy
            bind 127.0.0.1:{port}
            server app 127.0.0.1:{backend(processes)}\n""")
    command = ["haproxy", "-f", "haproxy.cfg", *(["-W"] if master else [])]
    return Server(
        port, [*command, "-db"], curl(port), [*command, "-D", "-p", str(pidfile)], pidfile
    )
