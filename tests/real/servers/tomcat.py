"""Debian's Tomcat, with its default settings for stopping."""

import shutil
from pathlib import Path

from servers.server import APPS, Server
from support import Processes, free_port
from support.held import curl

HOME = Path("/usr/share/tomcat10")


def tomcat(processes: Processes) -> Server:
    port, base = free_port(), processes.directory / "tomcat"
    for name in ("conf", "logs", "temp", "webapps/ROOT"):
        (base / name).mkdir(parents=True)
    shutil.copy(HOME / "skel/conf/web.xml", base / "conf")
    shutil.copy(APPS / "held.jsp", base / "webapps/ROOT")
    (base / "conf/server.xml").write_text(f"""
        <Server port="-1">
          <Service name="Catalina">
            <Connector address="127.0.0.1" port="{port}"/>
            <Engine name="Catalina" defaultHost="localhost">
              <Host name="localhost" appBase="webapps"/>
            </Engine>
          </Service>
        </Server>
    """)
    script, pidfile = str(HOME / "bin/catalina.sh"), base / "catalina.pid"
    env: dict[str, object] = {
        "CATALINA_BASE": base,
        "CATALINA_PID": pidfile,
        "CATALINA_OPTS": "-XX:TieredStopAtLevel=1",
        "TEST_DIRECTORY": processes.directory,
    }
    return Server(port, [script, "run"], curl(port, "/held.jsp"), [script, "start"], pidfile, env)
