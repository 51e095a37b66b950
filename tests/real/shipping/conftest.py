"""The images that the tests run. Each is built once, from this machine's files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

pytest.register_assert_rewrite("shipping.job", "shipping.orders")

from shipping.podman import TOOLS, Podman  # noqa: E402
from support import LAMEDUCK, ROOT  # noqa: E402


@pytest.fixture(scope="session")
def store() -> Iterator[Podman]:
    # pytest's own directories have names too long for podman's sockets.
    with tempfile.TemporaryDirectory(prefix="podman-") as directory:
        yield Podman(Path(directory))


@pytest.fixture
def podman(store: Podman) -> Iterator[Podman]:
    yield store
    store.remove_containers()


@pytest.fixture(scope="session")
def lameduck_image(store: Podman) -> str:
    return store.build_lameduck("lameduck", LAMEDUCK)


@pytest.fixture(scope="session")
def debian_image(store: Podman) -> str:
    """Debian with systemd, Python and a JRE."""
    path = "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin"
    store("import", "--change", path, TOOLS / "debian.tar", "localhost/debian-jre")
    return "localhost/debian-jre"


@pytest.fixture(scope="session")
def orders_image(store: Podman, lameduck_image: str, debian_image: str) -> str:
    dockerfile = (ROOT / "packaging/docker/spring-boot.Dockerfile").read_text()
    files = {"target/orders.jar": ROOT / "examples/spring-boot/target/orders.jar"}
    return store.build("orders", dockerfile, files, f"--build-arg=JRE={debian_image}")
