"""The recipes for nginx and logrotate, run as the manual gives them."""

import shlex

from servers.nginx import nginx_before
from support import LAMEDUCK, ROOT, free_port, wait_until
from support.deploys import FILES, VERSIONED, Load


def code_block(page, heading, language):
    text = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1]
    return text.split(f"```{language}\n")[1].split("```")[0]


def test_a_roll_behind_nginx_loses_no_request(processes, monkeypatch):
    home, ports = processes.directory, [free_port(), free_port()]
    recipe = code_block("rolling-restart.md", "Behind nginx", "sh").replace("\\\n", "")
    recipe = recipe.replace("/etc/nginx/conf.d/orders.conf", "nginx.conf")
    recipe = recipe.replace("nginx -s", f"nginx -p {home} -c nginx.conf -e stderr -s")
    front = nginx_before(processes, *ports)

    def roll(version):
        for port in ports:
            words = shlex.split(recipe.replace("8081", str(port)).replace("node1", str(port)))
            command = [*words[: words.index("--") + 1], "node", VERSIONED / "server.js"]
            env = {"VERSION": version, "HOST": "127.0.0.1", "PORT": port, "WARM_MS": 200}
            processes.run(*command, env=env)
            processes.adopt_pidfile(home / f"{port}.pid")

    roll(1)
    with Load("127.0.0.1", front) as load:
        for version in (2, 3):
            roll(version)
            load.await_version(version)
    assert load.losses() == {}
    assert " down" not in (home / "nginx.conf").read_text()


def test_logrotate_leaves_a_log_that_the_service_still_writes(processes):
    home = processes.directory
    log = home / "app.log"
    recipe = code_block("scripts.md", "The log", "text")
    (home / "rotate.conf").write_text(recipe.replace("/var/log/app.log", str(log)))
    processes.run(LAMEDUCK, "start", *FILES, "sh", "-c", "while sleep 0.05; do echo line; done")
    processes.adopt_pidfile(home / "app.pid")
    wait_until(lambda: "line" in log.read_text(), "a line")
    processes.run("logrotate", "--force", "--state", home / "state", home / "rotate.conf")
    assert (home / "app.log.1.gz").exists()
    assert wait_until(log.read_bytes, "another line").startswith(b"line\n")
