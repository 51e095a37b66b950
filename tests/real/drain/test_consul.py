"""HTTP hooks against Consul's agent, as docs/registries.md gives them."""

import pytest

from servers.consul import Consul
from servers.node import node
from support import LAMEDUCK, http_get, wait_until
from support.held import HeldWork


@pytest.fixture
def consul(processes):
    return Consul(processes, "orders")


def maintenance(consul, enable):
    return f"PUT {consul.url}/v1/agent/service/maintenance/orders?enable={enable} -H @token"


def test_a_restart_takes_the_node_out_drains_it_and_puts_it_back(processes, tmp_path, consul):
    (tmp_path / "token").write_text(f"X-Consul-Token: {consul.token}\n")
    server = node(processes)
    restart = [
        *(LAMEDUCK, "restart", "-v", "--pidfile=app.pid", "--log=app.log", "--grace=5m"),
        *("--pre-stop", maintenance(consul, "true"), "--drain"),
        *("--ready", f"http://127.0.0.1:{server.port}/"),
        *("--post-start", maintenance(consul, "false"), "--", *server.foreground),
    ]
    processes.run(*restart)
    processes.adopt_pidfile(tmp_path / "app.pid")
    request = HeldWork(processes, server.client)

    second = processes.start(*restart)
    wait_until(lambda: not consul.offers_service(), "the node to be taken out")
    assert request.outlasts_countdown(second)
    assert second.wait() == 0
    processes.adopt_pidfile(tmp_path / "app.pid")

    wait_until(consul.offers_service, "the node to be put back")
    assert consul.token not in second.stderr + (tmp_path / "app.log").read_text()


def test_a_refused_take_out_leaves_the_service_running(processes, tmp_path, consul):
    (tmp_path / "token").write_text("X-Consul-Token: expired-secret\n")
    server = node(processes)
    service = server.start(processes)

    hook = maintenance(consul, "true")
    stop = processes.run(LAMEDUCK, "stop", "--pre-stop", hook, service.pid, expect=1)

    assert "403" in stop.stderr
    assert "expired-secret" not in stop.stderr
    assert http_get(server.port) == "ok\n"
    assert consul.offers_service()
