"""`cargo install`, run away from the checkout. It compiles what is committed."""

import pytest

from shipping.job import do_main_job
from support import ROOT

BUILD_TIME = 1800


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """Lets the installs share compiled dependencies."""
    return {"CARGO_TARGET_DIR": tmp_path_factory.mktemp("target")}


def install(processes, env, *source):
    root = processes.directory / "installed"
    processes.run(
        "cargo", "install", "--locked", "--root", root, *source, env=env, timeout=BUILD_TIME
    )
    assert [path.name for path in (root / "bin").iterdir()] == ["lameduck"]
    return root / "bin/lameduck"


def test_an_install_from_git_does_the_main_job(processes, env):
    do_main_job(processes, install(processes, env, "--git", ROOT.as_uri(), "lameduck"))


def test_an_install_from_the_packaged_crate_is_static_and_does_the_main_job(processes, env):
    clone = processes.directory / "clone"
    processes.run("git", "clone", "--quiet", ROOT, clone)
    processes.run("cargo", "package", "--locked", "--no-verify", cwd=clone, env=env)
    (crate,) = env["CARGO_TARGET_DIR"].glob("package/*.crate")
    processes.run("tar", "-xf", crate)
    binary = install(processes, env, "--path", processes.directory / crate.stem)
    assert "no dynamic section" in processes.run("readelf", "--dynamic", binary).stdout
    do_main_job(processes, binary)
