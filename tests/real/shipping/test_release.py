"""What packaging/release builds. These tests compile the checkout, whatever LAMEDUCK_BIN says."""

import os
import tomllib

import pytest

from shipping.job import WORKER, do_main_job, finish_job
from shipping.podman import TOOLS
from support import ROOT, Processes

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
DEBIAN_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}
EMULATOR = {"x86_64": [], "aarch64": ["qemu-aarch64-static"]}
COMMANDS = ["run", "stop", "start", "restart", "status"]
PAGES = ["lameduck.1", *(f"lameduck-{command}.1" for command in COMMANDS)]

each_arch = pytest.mark.parametrize("arch", DEBIAN_ARCH)


def release(directory):
    path = f"{TOOLS}/rust/bin:{os.environ['PATH']}"
    env = {"PATH": path, "DIST": directory / "dist", "SOURCE_DATE_EPOCH": 1_700_000_000}
    with Processes(directory) as processes:
        processes.run(ROOT / "packaging/release", env=env, timeout=1800)
    return directory / "dist"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return release(tmp_path_factory.mktemp("release"))


def packages(dist, arch):
    return {
        "tar": dist / f"lameduck-{VERSION}-{arch}-linux.tar.gz",
        "deb": dist / f"lameduck_{VERSION}-1_{DEBIAN_ARCH[arch]}.deb",
        "rpm": dist / f"lameduck-{VERSION}-1.{arch}.rpm",
    }


def unpack(processes, package):
    """Returns the prefix that the package's files are under."""
    root = processes.directory / "root"
    (root / "usr").mkdir(parents=True)
    command = {
        ".gz": ["tar", "--strip-components=1", "-C", root / "usr", "-xf", package],
        ".deb": ["dpkg-deb", "--extract", package, root],
        ".rpm": ["rpm", "--root", root, "--ignorearch", "--install", package],
    }
    processes.run(*command[package.suffix])
    return root / "usr"


def test_the_checksums_cover_every_package(processes, dist):
    checked = processes.run("sha256sum", "--check", "SHA256SUMS", cwd=dist).stdout.splitlines()
    expected = [path for arch in DEBIAN_ARCH for path in packages(dist, arch).values()]
    assert sorted(checked) == sorted(f"{path.name}: OK" for path in expected)


def test_packing_again_gives_the_same_bytes(dist, tmp_path):
    assert (release(tmp_path) / "SHA256SUMS").read_text() == (dist / "SHA256SUMS").read_text()


@each_arch
def test_the_binary_is_static_and_at_most_2_mb(processes, dist, arch):
    binary = dist / arch / "lameduck"
    assert binary.stat().st_size <= 2_000_000
    assert "no dynamic section" in processes.run("readelf", "--dynamic", binary).stdout


@each_arch
@pytest.mark.parametrize("kind", ["tar", "deb", "rpm"])
def test_a_package_is_complete_and_its_binary_does_the_main_job(processes, dist, arch, kind):
    prefix = unpack(processes, packages(dist, arch)[kind])
    shared = {path.name.removesuffix(".gz") for path in (prefix / "share").rglob("*")}
    assert shared >= {*PAGES, "_lameduck", "lameduck.fish", "THIRD-PARTY", "app.service"}
    assert (prefix / "share/bash-completion/completions/lameduck").is_file()
    do_main_job(processes, *EMULATOR[arch], prefix / "bin/lameduck")


def test_under_an_emulator_hooks_run_and_a_missing_command_is_named(processes, dist):
    lameduck = [*EMULATOR["aarch64"], dist / "aarch64/lameduck"]
    processes.run(*lameduck, "--post-stop=echo hook ran >ran", "true")
    assert (processes.directory / "ran").read_text() == "hook ran\n"
    assert "command not found" in processes.run(*lameduck, "absent", expect=127).stderr


@each_arch
def test_the_deb_passes_lintian(processes, dist, arch):
    processes.run("lintian", "--fail-on=error", packages(dist, arch)["deb"])


def test_the_deb_installs_on_debian_and_does_the_main_job(processes, podman, debian_image, dist):
    mounts = [f"-v{dist}:/dist:ro", f"-v{WORKER}:/worker.sh:ro", f"-v{processes.directory}:/job:ro"]
    script = f"""dpkg --install /dist/{packages(dist, "x86_64")["deb"].name} >&2 &&
        dpkg --verify lameduck && exec lameduck --grace 100s /worker.sh /job/gate"""
    run = [*podman.command, "run", "--name=debian", *mounts, debian_image]
    service = processes.start(*run, "sh", "-c", script)
    service.wait_for("ready\n")
    podman("kill", "--signal=TERM", "debian")
    finish_job(service, processes.directory / "gate")


def test_the_dockerfile_takes_a_released_binary(podman, dist):
    binary = "dist/x86_64/lameduck"
    files = {binary: dist.parent / binary}
    image = podman.build_lameduck("released", files, f"--build-arg=BINARY={binary}")
    assert podman("run", image, "--version") == f"lameduck {VERSION}"
