//! Whether the OOM killer has struck in our cgroup. A wait status shows only SIGKILL.

use super::procfs;

/// How many processes the OOM killer has ended: in our memory cgroup if that can be read, else
/// on the whole machine.
pub fn kills() -> Option<u64> {
    let groups = procfs::read("/proc/self/cgroup").unwrap_or_default();
    let groups = String::from_utf8_lossy(&groups);
    let path_in = |controller: &str| {
        let mut rows = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        rows.find_map(|(names, path)| names.split(',').any(|it| it == controller).then_some(path))
    };
    let (root, path, file) = match path_in("memory") {
        Some(path) => ("/sys/fs/cgroup/memory", path, "memory.oom_control"),
        None => ("/sys/fs/cgroup", path_in("").unwrap_or_default(), "memory.events"),
    };
    // A container may have its own group mounted as the root, under the host's name for it.
    count_in(format!("{root}{path}/{file}"))
        .or_else(|| count_in(format!("{root}/{file}")))
        .or_else(|| count_in("/proc/vmstat".into()))
}

fn count_in(path: String) -> Option<u64> {
    let content = procfs::read(path).ok()?;
    let content = String::from_utf8_lossy(&content);
    content.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}
