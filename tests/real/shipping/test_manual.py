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


@pytest.fixture
def zsh(tmp_path):
    with pexpect.spawn("zsh", ["-f"], cwd=tmp_path, timeout=PATIENCE, encoding="utf-8") as shell:
        shell.sendline(f"fpath+={COMPLETIONS}; autoload compinit; compinit -u -D; echo $((6*7))up")
        shell.expect("42up")
        yield shell


def after_tab(zsh, line):
    """What the terminal shows between a Tab at the end of `line` and the next key."""
    zsh.send(f"{line}\t%")
    zsh.expect_exact(line.split()[-1])
    zsh.expect_exact("%")
    return zsh.before


def test_zsh_completes_an_option(zsh):
    assert "ile" in after_tab(zsh, "lameduck stop --pidf")


@pytest.mark.parametrize("option", ["--rewrite", "--user"])
def test_zsh_copes_with_a_value_name_that_holds_a_colon(zsh, option):
    assert "not found" not in after_tab(zsh, f"lameduck {option} ")
