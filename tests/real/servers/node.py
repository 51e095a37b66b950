"""node, with no shutdown code unless it is asked for."""

from servers.server import APPS, Server
from support import Processes, free_port
from support.held import curl


def node(processes: Processes, *flags: str, host: str = "127.0.0.1") -> Server:
    """`flags` are those of apps/held.js."""
    port = free_port()
    if "--tls" in flags:
        processes.run(
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"),
            *("-addext", "subjectAltName=IP:127.0.0.1,IP:::1", "-keyout", "key.pem"),
            *("-addext", "basicConstraints=critical,CA:FALSE", "-out", "cert.pem"),
        )
    command = ["node", str(APPS / "held.js"), f"--host={host}", f"--port={port}", *flags]
    return Server(port, command, curl(port), host=host)


def backend(processes: Processes) -> int:
    """Starts a server for a proxy to stand in front of, and returns its port."""
    server = node(processes)
    server.start(processes)
    return server.port
