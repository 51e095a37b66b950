"""`restart --overlap` on real servers. `measure/run overlap` makes twenty deploys of each."""

import pytest

from support import Processes
from support.deploys import Load, Node, deploy_under_load


@pytest.fixture
def processes(open_directory):
    with Processes(open_directory) as started:
        yield started


@pytest.mark.parametrize(
    ("app", "host", "user", "behind_script"),
    [
        ("go", "127.0.0.1", "root", False),
        ("go", "::1", "nobody", True),
        ("node", "127.0.0.1", "nobody", True),
        ("node", "::1", "root", False),
        ("gunicorn", "127.0.0.1", "root", True),
        ("gunicorn", "::1", "nobody", False),
        ("spring", "127.0.0.1", "nobody", True),
    ],
)
def test_a_deploy_under_load_fails_no_request(processes, app, host, user, behind_script):
    node = Node(processes, app, host, user, behind_script)
    load = Load(host, node.port)
    deploy_under_load(node, load, 1 if app == "spring" else 3, "--overlap")
    assert load.losses() == {}


@pytest.mark.parametrize("app", ["node", "go"])
def test_busy_keep_alive_clients_do_not_hold_a_deploy_until_the_reserve(processes, app):
    node = Node(processes, app)
    node.deploy("--overlap")
    with Load(node.host, node.port, "pooled") as load:
        load.await_version(1)
        assert "cut short" not in node.deploy("--overlap").stderr
        load.await_version(2)
    # Whether any is lost is a matter of timing, which `measure/run keep-alive` counts.
    assert len(load.failures) <= 6


def test_a_jar_that_is_cut_off_costs_no_request(processes):
    node = Node(processes, "go")
    node.deploy("--overlap")
    (node.home / "app.jar").write_bytes(b"PK\3\4")
    node.command = ["java", "-jar", "app.jar"]
    with Load(node.host, node.port) as load:
        load.await_version(1)
        assert "corrupt jarfile" in node.deploy("--overlap", expect=1).stderr
    assert load.losses() == {}


def test_a_version_that_listens_and_never_gets_ready_costs_no_request(processes):
    node = Node(processes, "go")
    node.deploy("--overlap")
    with Load(node.host, node.port) as load:
        failed = node.deploy("--overlap", "--ready-timeout=2s", expect=1, warm_ms=3_600_000)
    assert "not ready" in failed.stderr
    assert (load.losses(), set(load.answers)) == ({}, {"1"})


# Yama lets a process see another's descriptors, but not copy them. This denies the copying of
# descriptors from 10 up, where only the old service has its listener.
AS_UNDER_YAMA = """
import errno, os, seccomp, sys
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(seccomp.ERRNO(errno.EPERM), "pidfd_getfd", seccomp.Arg(1, seccomp.GE, 10))
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.mark.parametrize(("first_options", "code"), [(["--overlap"], 0), ([], 1)])
def test_an_old_service_out_of_reach_is_replaced_only_if_it_had_overlap(
    processes, first_options, code
):
    node = Node(processes, "go", user="nobody")
    server = node.command
    taken = " ".join(f"{descriptor}</dev/null" for descriptor in range(3, 10))
    node.command = ["sh", "-c", f'exec "$@" {taken}', "-", *server]
    node.deploy(*first_options)
    node.command = server
    node.prefix[:0] = ["/usr/bin/python3", "-c", AS_UNDER_YAMA]
    with Load(node.host, node.port) as load:
        said = node.deploy("--overlap", expect=code).stderr
        load.await_version(2 - code)
    assert ("out of reach" in said, load.losses()) == (code == 1, {})
