"""Running lameduck as PID 1, as a container does."""

import psutil

from support.process import Process

AS_PID_1 = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")


def signal_pid_1(container: Process, number: int) -> None:
    """Signals the first process of a command that was started behind AS_PID_1."""
    (init,) = psutil.Process(container.pid).children()
    init.send_signal(number)
