"""Running lameduck as PID 1, as a container does."""

import psutil

from support.process import Process

AS_PID_1 = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
# This platform outranks any that the machine itself runs on. The reserve begins after 20 s.
AS_A_POD = ("env", "KUBERNETES_SERVICE_HOST=127.0.0.1", *AS_PID_1)
# A stop that takes this long with no options was waiting for the reserve.
PROMPT_SECONDS = 15


def signal_pid_1(container: Process, number: int) -> None:
    """Signals the first process of a command that was started behind AS_PID_1."""
    (init,) = psutil.Process(container.pid).children()
    init.send_signal(number)
