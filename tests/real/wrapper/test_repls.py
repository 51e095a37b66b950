"""A REPL owns Ctrl+C, and is never killed for it."""

import shlex
import time
from dataclasses import dataclass

import pexpect
import pytest

from support import LAMEDUCK
from support.namespace import AS_PID_1
from support.terminal import terminal

GRACE = 1
WRAPPER = (str(LAMEDUCK), f"--grace={GRACE}s")


@dataclass
class Repl:
    command: tuple[str, ...]
    prompt: str
    printer: str
    endless: str
    interrupted: str
    exit_5: str

    def evaluates(self, screen):
        screen.sendline(f"{self.printer}(1111 * 3)")
        screen.expect_exact("3333")
        screen.expect_exact(self.prompt)


PYTHON = Repl(
    command=("/usr/bin/python3", "-q"),
    prompt=">>> ",
    printer="print",
    endless="print(2222 * 2); exec('while True: pass')",
    interrupted="KeyboardInterrupt",
    exit_5="exit(5)",
)
NODE = Repl(
    command=("node",),
    prompt="> ",
    printer="console.log",
    # An interrupt that lands inside console.log would leave node's stdout broken.
    endless="fs.writeSync(1, String(2222 * 2)); for (;;);",
    interrupted="interrupted",
    exit_5="process.exit(5)",
)

pytestmark = pytest.mark.parametrize("repl", [PYTHON, NODE], ids=["python", "node"])


@pytest.mark.parametrize("prefix", [(), AS_PID_1], ids=["on a host", "as PID 1"])
def test_ctrl_c_interrupts_a_statement_and_starts_no_countdown(processes, repl, prefix):
    with terminal(processes, *prefix, *WRAPPER, *repl.command) as screen:
        screen.expect_exact(repl.prompt)
        for _ in range(2):
            screen.sendline(repl.endless)
            screen.expect_exact("4444")
            screen.sendintr()
            screen.expect_exact(repl.interrupted)
            time.sleep(GRACE + 0.5)
            repl.evaluates(screen)
        screen.sendline(repl.exit_5)
        screen.expect(pexpect.EOF)
        assert screen.wait() == 5


def test_ctrl_z_and_fg_work_and_the_shell_gets_its_terminal_back(processes, repl):
    with terminal(processes, "bash", "--norc", "-i") as screen:
        screen.expect_exact("shell> ")
        screen.sendline(shlex.join([*WRAPPER, *repl.command]))
        screen.expect_exact(repl.prompt)
        repl.evaluates(screen)

        screen.sendcontrol("z")
        screen.expect_exact("Stopped")
        screen.expect_exact("shell> ")
        screen.sendline("fg")
        screen.expect_exact(WRAPPER[-1])
        repl.evaluates(screen)

        screen.sendline(repl.exit_5)
        screen.expect_exact("shell> ")
        screen.sendline("echo code=$?")
        screen.expect_exact("code=5")
