"""`cargo install`, run away from the checkout. It compiles what is committed."""

from shipping.job import do_main_job
from support import ROOT

BUILD_TIME = 1800


def test_an_install_from_the_packaged_crate_does_the_main_job(processes, tmp_path):
    clone, root, target = (tmp_path / name for name in ("clone", "installed", "target"))
    env = {"CARGO_TARGET_DIR": target}
    processes.run("git", "clone", "--quiet", ROOT, clone)
    processes.run("cargo", "package", "--locked", "--no-verify", cwd=clone, env=env)
    (crate,) = target.glob("package/*.crate")
    processes.run("tar", "-xf", crate)
    install = ["cargo", "install", "--locked", "--root", root, "--path", crate.stem]
    processes.run(*install, env=env, timeout=BUILD_TIME)
    assert [path.name for path in (root / "bin").iterdir()] == ["lameduck"]
    do_main_job(processes, root / "bin/lameduck")
