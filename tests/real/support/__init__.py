"""What the real-service tests share."""

from support.network import accepts, free_port, http_get
from support.paths import LAMEDUCK, ROOT
from support.process import Process, Processes, is_running
from support.waiting import wait_until

__all__ = [
    "LAMEDUCK",
    "ROOT",
    "Process",
    "Processes",
    "accepts",
    "free_port",
    "http_get",
    "is_running",
    "wait_until",
]
