"""Debian's php-fpm."""

from textwrap import dedent

from servers.server import APPS, Server
from support import Processes, free_port


def php_fpm(processes: Processes) -> Server:
    port, home = free_port(), processes.directory
    settings = f"""
        [global]
        pid = {home}/fpm.pid
        error_log = {home}/fpm.log
        process_control_timeout = 30s
        [www]
        listen = 127.0.0.1:{port}
        pm = static
        pm.max_children = 2
    """
    (home / "fpm.conf").write_text(dedent(settings))
    command = ["php-fpm8.2", "--allow-to-run-as-root", "-n", "--fpm-config", f"{home}/fpm.conf"]
    client = ["env", "-i", "REQUEST_METHOD=GET", f"SCRIPT_FILENAME={APPS}/held.php"]
    client += [f"TEST_DIRECTORY={home}", "cgi-fcgi", "-bind", "-connect", f"127.0.0.1:{port}"]
    foreground, daemon = [*command, "--nodaemonize"], [*command, "--daemonize"]
    return Server(port, foreground, client, daemon, home / "fpm.pid")
