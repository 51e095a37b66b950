"""What packaging/release builds. These tests compile the checkout, whatever LAMEDUCK_BIN says."""

import tarfile
import tomllib

import pytest

from shipping.job import WORKER, do_main_job, finish_job
from support import ROOT, Processes

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
DEBIAN_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}
EMULATOR = {"x86_64": [], "aarch64": ["qemu-aarch64-static"]}
COMMANDS = ["run", "stop", "start", "restart", "status"]
PAGES = ["lameduck.1", *(f"lameduck-{command}.1" for command in COMMANDS)]
EPOCH = 1_700_000_000

each_arch = pytest.mark.parametrize("arch", DEBIAN_ARCH)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    env = {"DIST": directory / "dist", "SOURCE_DATE_EPOCH": EPOCH}
    with Processes(directory) as processes:
        processes.run(ROOT / "packaging/release", env=env, timeout=1800)
    return directory / "dist"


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


def test_the_archive_says_nothing_of_when_or_by_whom_it_was_packed(dist):
    with tarfile.open(packages(dist, "x86_64")["tar"]) as archive:
        assert {(member.mtime, member.uid) for member in archive} == {(EPOCH, 0)}


@each_arch
def test_the_binary_is_static(processes, dist, arch):
    binary = dist / arch / "lameduck"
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
    image = podman.build_lameduck("released", dist / "x86_64/lameduck")
    assert podman("run", image, "--version") == f"lameduck {VERSION}"
