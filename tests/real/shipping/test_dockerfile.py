"""The checkout's Dockerfile, compiling lameduck in a stand-in for the official Rust image."""

import os
from pathlib import Path

from support import ROOT

BUILD_TIME = 1800


def test_it_compiles_a_binary_that_runs_in_an_empty_image(processes, podman, debian_image):
    found = processes.run(ROOT / "packaging/musl-rust", "x86_64", timeout=BUILD_TIME)
    rust = Path(found.stdout.strip())
    crates = Path(os.environ.get("CARGO_HOME", "~/.cargo")).expanduser() / "registry"
    processes.run("cargo", "fetch", "--locked", cwd=ROOT, timeout=BUILD_TIME)
    base = f"""
        FROM {debian_image}
        ENV PATH=/rust/bin:/usr/bin CARGO_HOME=/cargo CARGO_NET_OFFLINE=true
    """
    # The base borrows this machine's linker and downloaded crates, and a Rust with the target.
    lent = {"/usr": "/usr", "/etc/alternatives": "/etc/alternatives", rust.parent: "/rust"}
    lent[crates] = "/cargo/registry"
    processes.run(
        *(*podman.command, "build", "--pull-never", "--network=none", "--layers=false"),
        *(f"--volume={source}:{place}:ro" for source, place in lent.items()),
        *(f"--build-arg=RUST={podman.build('rust-stand-in', base, {})}", "--tag=compiled", ROOT),
        timeout=BUILD_TIME,
    )
    version = podman("run", "compiled", "--", "/lameduck", "--version")
    assert version.startswith("lameduck ")
