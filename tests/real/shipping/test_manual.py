"""The man pages and completions, read by the programs that they are for."""

import pexpect
import pytest

from support import ROOT
from support.waiting import PATIENCE

COMPLETIONS = ROOT / "packaging/completions"
BASH = """source lameduck.bash
COMP_WORDS=(lameduck stop --pidf) COMP_CWORD=2
_lameduck lameduck --pidf stop
echo "${COMPREPLY[@]}"
"""
FISH = "source lameduck.fish; complete --do-complete 'lameduck stop --pidf'"


def test_the_man_pages_pass_mandoc_lint(processes):
    pages = sorted(ROOT.glob("man/*.1"))
    assert pages
    assert processes.run("mandoc", "-T", "lint", *pages, expect=None).stdout == ""


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", BASH), ("fish", FISH)], ids=["bash", "fish"]
)
def test_the_shell_completes_an_option(processes, tmp_path, shell, script):
    completed = processes.run(shell, "-c", script, cwd=COMPLETIONS, env={"HOME": tmp_path})
    assert completed.stdout.split()[0] == "--pidfile"


def test_zsh_completes_an_option(tmp_path):
    with pexpect.spawn("zsh", ["-f"], cwd=tmp_path, timeout=PATIENCE, encoding="utf-8") as zsh:
        zsh.sendline(f"fpath+={COMPLETIONS}; autoload compinit; compinit -u -D; echo $((6 * 7))up")
        zsh.expect("42up")
        zsh.send("lameduck stop --pidf\t")
        zsh.expect("ile")
