"""Consul's agent, alone on loopback, refusing calls that lack its token."""

import json
import uuid

from support import ROOT, Processes, free_port, http_get, wait_until


class Consul:
    def __init__(self, processes: Processes, service: str) -> None:
        self._service = service
        self.token, port = str(uuid.uuid4()), free_port()
        self.url = f"http://127.0.0.1:{port}"
        unused = dict.fromkeys(("dns", "grpc", "serf_wan"), -1)
        tokens = {"master": self.token, "agent": self.token}
        settings = {
            "bind_addr": "127.0.0.1",
            "client_addr": "127.0.0.1",
            "disable_update_check": True,
            "ports": {"http": port, "server": free_port(), "serf_lan": free_port()} | unused,
            "acl": {"enabled": True, "default_policy": "deny", "tokens": tokens},
            "service": {"name": service, "token": self.token},
        }
        (processes.directory / "consul.json").write_text(json.dumps(settings))
        processes.start(
            ROOT / ".venv/consul/bin/consul", "agent", "-dev", "-config-file=consul.json"
        )
        self._port = port
        wait_until(self.offers_service, "Consul to list the service")

    def offers_service(self) -> bool:
        """Whether a caller that asks for healthy instances gets ours."""
        path = f"/v1/health/service/{self._service}?passing&token={self.token}"
        return bool(json.loads(http_get(self._port, path) or "[]"))
