"""Debian's nginx, as a proxy."""

from servers.node import backend
from servers.server import Server
from support import Processes, free_port
from support.held import curl


def nginx(processes: Processes) -> Server:
    port, home = free_port(), processes.directory
    (home / "nginx.conf").write_text(f"""
        pid nginx.pid;
        worker_processes 2;
        events {{}}
        http {{
            access_log off;
            server {{
                listen 127.0.0.1:{port};
                location / {{ proxy_pass http://127.0.0.1:{backend(processes)}; }}
            }}
        }}
    """)
    daemon = ["nginx", "-p", str(home), "-c", "nginx.conf", "-e", "stderr"]
    return Server(port, [*daemon, "-g", "daemon off;"], curl(port), daemon, home / "nginx.pid")
