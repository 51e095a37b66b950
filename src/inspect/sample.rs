//! Taking a sample of the service: its threads by name, and its connections.

use std::collections::BTreeMap;

use nix::unistd::Pid;

use super::ports::Ports;
use super::procfs;
use super::threads::{self, NAME_BYTES};
use crate::core::{Group, Named, Port, Sample};
use crate::text;

/// Reads the names of each process's oldest `most_threads`, and only counts the rest.
pub fn take(processes: Vec<Named>, ports: &mut Ports, most_threads: usize) -> Sample {
    let pids: Vec<_> = processes.iter().map(|it| Pid::from_raw(it.pid)).collect();
    Sample {
        processes,
        threads: thread_groups(&pids, most_threads),
        ports: connections(&pids, ports),
    }
}

fn thread_groups(pids: &[Pid], most: usize) -> Option<Vec<Group>> {
    procfs::check().ok()?;
    let mut unread = 0;
    let names = pids.iter().filter_map(|pid| {
        let names: Vec<_> =
            threads::list(*pid).ok()?.take(most).map(|thread| thread.name).collect();
        if names.len() == most {
            unread += procfs::thread_count(*pid).saturating_sub(most);
        }
        Some(threads::without_housekeeping(names))
    });
    let mut groups = group(names.flatten());
    groups.extend((unread > 0).then(|| Group { name: "(names not read)".into(), count: unread }));
    (!groups.is_empty()).then_some(groups)
}

fn connections(pids: &[Pid], ports: &mut Ports) -> Option<Vec<Port>> {
    let search = ports.find(pids);
    let mut counts: BTreeMap<_, _> = ports.numbers().into_iter().map(|port| (port, 0)).collect();
    if search.is_err() && counts.is_empty() {
        return None;
    }
    for socket in ports.connections(false).ok()? {
        *counts.entry(socket.local.port()).or_default() += 1;
    }
    Some(counts.into_iter().map(|(port, connections)| Port { port, connections }).collect())
}

/// Names that differ only in their last number form a group, marked with `*`. So do equal names
/// that the kernel may have cut.
fn group(names: impl Iterator<Item = Vec<u8>>) -> Vec<Group> {
    let mut by_stem = BTreeMap::<Vec<u8>, (Vec<u8>, usize, bool)>::new();
    for name in names {
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let stem = name[..name.len() - digits].to_vec();
        let (first, count, varies) =
            by_stem.entry(stem).or_insert_with(|| (name.clone(), 0, false));
        *varies |= *count > 0 && (*first != name || name.len() == NAME_BYTES);
        *count += 1;
    }
    let named = |(stem, (first, count, varies)): (Vec<u8>, (Vec<u8>, usize, bool))| {
        let name = if varies { text::escape(&stem) + "*" } else { text::escape(&first) };
        Group { name, count }
    };
    largest_first(by_stem.into_iter().map(named).collect())
}

fn largest_first(mut groups: Vec<Group>) -> Vec<Group> {
    groups.sort_by_key(|group| std::cmp::Reverse(group.count));
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_grouped_by_name_with_the_largest_group_first() {
        let names = [
            &["Thread-0", "pool-1-thread-1", "pool-1-thread-2", "python3", "python3"][..],
            &["http-nio-8080-e"; 4],
        ];
        let groups = group(names.concat().into_iter().map(Vec::from));
        let groups: Vec<_> = groups.iter().map(|it| (it.name.as_str(), it.count)).collect();
        let expected =
            [("http-nio-8080-e*", 4), ("pool-1-thread-*", 2), ("python3", 2), ("Thread-0", 1)];
        assert_eq!(groups, expected);
    }
}
