"""A Eureka server, alone on loopback, and the command of a node that registers with it."""

import re
from pathlib import Path

from support import Processes, free_port, http_get, wait_until

JAR = Path(__file__).parent / "eureka/target/eureka.jar"


class Eureka:
    def __init__(self, processes: Processes) -> None:
        self.port = free_port()
        server = processes.start(*self.command(self.port), "--spring.profiles.active=server")
        server.wait_for("Started Eureka Server")
        wait_until(lambda: http_get(self.port, "/eureka/apps"), "Eureka to answer")

    def command(self, port: int) -> list[str]:
        zone = f"--eureka.client.service-url.defaultZone=http://127.0.0.1:{self.port}/eureka"
        java = ["java", "-XX:TieredStopAtLevel=1", "-Xmx192m"]
        return [*java, "-jar", str(JAR), f"--server.port={port}", zone]

    def status(self) -> str | None:
        """From the one page that is not cached. Its XML shows every status but UP as DOWN."""
        page = http_get(self.port, "/eureka/apps/ORDERS/INSTANCE_ID")
        return page and str(re.findall(r"<status>(\w+)<", page)[0])
