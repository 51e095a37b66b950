//! A service's threads for people to read: as its JVMs tell them, or else as the kernel does.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::jvm::{self, AskJvm, JavaThread, JvmAnswer, Question};
use super::procfs;
use super::threads::{self, NAME_BYTES};
use crate::core::{Group, Member, Sample, Thread};
use crate::text;

/// How closely to look.
#[derive(Clone, Copy)]
pub struct Look {
    /// Of the kernel's list, only so many of a process's oldest threads are named.
    pub most_threads: usize,
    /// How to ask a JVM, and how long to wait for all of them together.
    pub jvms: Option<(AskJvm, Duration)>,
    /// List each thread, and read from the kernel whether it is parked.
    pub lists: bool,
}

#[derive(Default)]
pub struct Census {
    /// Empty unless the look `lists`.
    pub list: Vec<Thread>,
    /// The threads that keep a JVM from exiting, the likeliest cause first.
    pub holders: Vec<Thread>,
    pub warnings: Vec<String>,
    /// How long the JVMs took to answer.
    pub waited: Duration,
    /// Their answers, with only the busy threads.
    pub(crate) answers: Vec<(Pid, JvmAnswer)>,
    groups: BTreeMap<(Option<bool>, Vec<u8>), Namesakes>,
    unread: usize,
}

/// Threads whose names differ only in their last number.
struct Namesakes {
    first: Vec<u8>,
    count: usize,
    varies: bool,
}

impl Census {
    pub fn take(members: &[Member], look: Look) -> Self {
        let mut census = Self::default();
        if !procfs::is_ours() {
            return census;
        }
        for member in members {
            let began = Instant::now();
            let answer = look.jvms.and_then(|(ask, patience)| {
                let patience = patience.saturating_sub(census.waited);
                ask(
                    member,
                    &Question { patience, wants_virtual: &|dump| dump.hints_at_virtual_threads() },
                )
            });
            census.waited += answer.as_ref().map_or(Duration::ZERO, |_| began.elapsed());
            match answer {
                Some(Ok(mut answer)) => {
                    census.warnings.extend(answer.gap.iter().map(|gap| jvm::unknown(member, gap)));
                    census.add_java(member, &answer.threads, look);
                    answer.threads.retain(|thread| thread.is_busy);
                    census.answers.push((member.pid, answer));
                }
                Some(Err(error)) => {
                    census.warnings.push(jvm::unknown(member, &error));
                    census.add_kernel(member, true, look);
                }
                None => census.add_kernel(member, false, look),
            }
        }
        let idle: Vec<_> = census.list.extract_if(.., |thread| thread.busy != Some(true)).collect();
        census.list.extend(idle);
        census
    }

    /// The busy ones first, and then the largest.
    pub fn groups(&self) -> Vec<Group> {
        let group = |((busy, stem), namesakes): (&(Option<bool>, Vec<u8>), &Namesakes)| {
            // A JVM's names are escaped already.
            let show = |name| match busy {
                Some(_) => String::from_utf8_lossy(name).into_owned(),
                None => text::escape(name),
            };
            let name = if namesakes.varies { show(stem) + "*" } else { show(&namesakes.first) };
            Group { name, count: namesakes.count, busy: *busy }
        };
        let mut groups: Vec<_> = self.groups.iter().map(group).collect();
        groups.sort_by_key(|group| (group.busy != Some(true), std::cmp::Reverse(group.count)));
        let unread = Group { name: "(names not read)".into(), count: self.unread, busy: None };
        groups.extend((self.unread > 0).then_some(unread));
        groups
    }

    fn add_java(&mut self, member: &Member, threads: &[JavaThread], look: Look) {
        let mut holders = vec![None; Sample::MOST_HOLDERS];
        for thread in threads {
            self.count(thread.name.clone().into_bytes(), Some(thread.is_busy));
            if let Some(place) = thread.holds_up.and_then(|rank| holders.get_mut(rank)) {
                *place = Some(thread.shown(member));
            }
            self.list.extend(look.lists.then(|| thread.shown(member)));
        }
        self.holders.extend(holders.into_iter().flatten());
    }

    fn add_kernel(&mut self, member: &Member, is_jvm: bool, look: Look) {
        let pid = member.pid;
        let threads: Vec<_> =
            threads::list(pid).into_iter().flatten().take(look.most_threads).collect();
        if threads.len() == look.most_threads {
            self.unread += procfs::thread_count(pid).saturating_sub(look.most_threads);
        }
        for thread in threads::without_housekeeping(threads) {
            if look.lists {
                let busy = threads::is_at_rest(pid, thread.id).ok().map(|rests| !rests);
                // To the kernel, a Java job can look parked and an idle worker busy.
                let busy = busy.filter(|_| !is_jvm);
                let name = text::escape(&thread.name);
                self.list.push(Thread { pid: pid.as_raw(), name, busy, ..Thread::default() });
            }
            self.count(thread.name, None);
        }
    }

    /// Equal names from the kernel vary too, if it may have cut them.
    fn count(&mut self, name: Vec<u8>, busy: Option<bool>) {
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let may_be_cut = busy.is_none() && name.len() == NAME_BYTES;
        self.groups
            .entry((busy, name[..name.len() - digits].to_vec()))
            .and_modify(|namesakes| {
                namesakes.varies |= namesakes.first != name || may_be_cut;
                namesakes.count += 1;
            })
            .or_insert(Namesakes { first: name, count: 1, varies: false });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_are_grouped_by_name_with_the_busy_and_then_the_largest_group_first() {
        let mut census = Census::default();
        let names = ["Thread-0", "pool-1-thread-1", "pool-1-thread-2", "python3", "python3"];
        for name in names.into_iter().chain(["http-nio-8080-e"; 4]) {
            census.count(name.into(), None);
        }
        census.count("job-1".into(), Some(true));
        let groups = census.groups();
        let groups: Vec<_> =
            groups.iter().map(|group| (group.name.as_str(), group.count)).collect();
        let idle =
            [("http-nio-8080-e*", 4), ("pool-1-thread-*", 2), ("python3", 2), ("Thread-0", 1)];
        assert_eq!(groups, [&[("job-1", 1)], &idle[..]].concat());
    }
}
