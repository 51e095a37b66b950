//! Whether a signal is a platform's request to stop. That takes positive evidence of the platform,
//! and a sender that is outside the container, or a real init above lameduck.

use std::env::var_os;
use std::path::Path;

use nix::unistd::Pid;

use super::procfs;
use crate::core::Platform;

const INITS: [&str; 7] = [
    "tini",
    "tini-static",
    "docker-init",
    "podman-init",
    "catatonit",
    "dumb-init",
    "lameduck-shield",
];

/// `sender` is 0 if it is outside our PID namespace.
pub fn of_sender(sender: Pid) -> Option<Platform> {
    if sender.as_raw() == 0 {
        return container();
    }
    if sender.as_raw() != 1 && sender != Pid::parent() {
        return None;
    }
    // The stop signal waits for this, so `/proc` is read last.
    let (unit, container) = (may_be_in_unit().then_some(Platform::Systemd), container());
    unit.or(container)?;
    match procfs::name(sender)?.as_str() {
        "systemd" => unit,
        name => container.filter(|_| INITS.contains(&name)),
    }
}

pub fn may_be_in_unit() -> bool {
    var_os("INVOCATION_ID").is_some()
}

/// A pod can have an engine's marker too, so Kubernetes comes first.
fn container() -> Option<Platform> {
    if var_os("KUBERNETES_SERVICE_HOST").is_some() {
        Some(Platform::Kubernetes)
    } else if var_os("container").is_some_and(|name| name == "podman") {
        Some(Platform::Podman)
    } else if Path::new("/.dockerenv").exists() {
        Some(Platform::Docker)
    } else {
        Path::new("/run/.containerenv").exists().then_some(Platform::Podman)
    }
}
