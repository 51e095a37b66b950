"""Debian's PostgreSQL."""

import shutil
from pathlib import Path

from servers.server import Server
from support import Processes, free_port, wait_until
from support.process import as_user

BIN = Path("/usr/lib/postgresql/15/bin")


def postgresql(processes: Processes, home: Path) -> Server:
    """`home` must be open to other users. The client holds a transaction open."""
    port, data = free_port(), home / "data"
    shutil.chown(home, "postgres")
    processes.run(*as_user("postgres"), BIN / "initdb", "--no-sync", "--auth=trust", data, cwd=home)
    with (data / "postgresql.conf").open("a") as settings:
        settings.write(f"port={port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\n")
    foreground = [str(BIN / "postgres"), "-D", str(data)]
    client = [str(BIN / "psql"), "-h", "127.0.0.1", "-p", str(port), "-U", "postgres"]
    hold = r"\! touch holding; until [ -e release ]; do sleep 0.05; done"
    client += ["--tuples-only", "-c", "begin", "-c", hold, "-c", "commit", "-c", "select 'done'"]
    daemon = [*as_user("postgres"), str(BIN / "pg_ctl"), "start", "-D", str(data)]
    return Server(port, foreground, client, daemon, data / "postmaster.pid")


def wait_for_sessions(processes: Processes, server: Server) -> None:
    """PostgreSQL listens before it lets anyone in."""
    probe = (BIN / "pg_isready", "-h", "127.0.0.1", "-p", server.port)
    wait_until(lambda: processes.run(*probe, expect=None).wait() == 0, "PostgreSQL")


def was_shut_down_cleanly(processes: Processes, server: Server) -> bool:
    control = processes.run(BIN / "pg_controldata", server.pidfile.parent, env={"LC_ALL": "C"})
    return " shut down\n" in control.stdout
