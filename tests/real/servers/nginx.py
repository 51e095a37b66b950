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


def nginx_before(processes: Processes, *ports: int) -> int:
    """Starts a proxy that keeps its connections and retries nothing, and returns its port."""
    port, home = free_port(), processes.directory
    servers = "\n".join(f"server 127.0.0.1:{each};" for each in ports)
    (home / "nginx.conf").write_text(f"""
        pid nginx.pid;
        events {{}}
        http {{
            access_log off;
            upstream app {{ {servers} keepalive 16; }}
            server {{
                listen 127.0.0.1:{port};
                location / {{
                    proxy_pass http://app;
                    proxy_http_version 1.1;
                    proxy_set_header Connection "";
                    proxy_next_upstream off;
                }}
            }}
        }}
    """)
    command = ["nginx", "-p", str(home), "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
    Server(port, command, []).start(processes)
    return port
