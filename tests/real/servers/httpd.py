"""Debian's Apache httpd, as a proxy."""

from servers.node import backend
from servers.server import Server
from support import Processes, free_port
from support.held import curl

MODULES = ("mpm_event", "authz_core", "proxy", "proxy_http")


def httpd(processes: Processes) -> Server:
    port, home = free_port(), processes.directory
    modules = "\n".join(
        f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in MODULES
    )
    (home / "httpd.conf").write_text(f"""
        {modules}
        ServerName localhost
        Listen 127.0.0.1:{port}
        User www-data
        Group www-data
        PidFile httpd.pid
        DefaultRuntimeDir .
        ErrorLog httpd.log
        ProxyPass / http://127.0.0.1:{backend(processes)}/
    """)
    daemon = ["apache2", "-d", str(home), "-f", "httpd.conf"]
    return Server(port, [*daemon, "-DFOREGROUND"], curl(port), daemon, home / "httpd.pid")
