//! What the service is doing right now, for people to read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::member::Member;

/// `None` is unknown, never zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    pub processes: Vec<Named>,
    /// The busy groups first, and then the largest.
    pub threads: Option<Vec<Group>>,
    pub ports: Option<Vec<Port>>,
    /// The threads that keep a JVM from exiting, the likeliest cause first.
    pub held_up_by: Vec<Thread>,
    /// Each thread, the busy ones first. Only `status --threads` fills it in.
    pub thread_list: Vec<Thread>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thread {
    pub pid: i32,
    pub name: String,
    pub busy: Option<bool>,
    /// The innermost frame of the application, if a JVM has told it.
    pub frame: Option<String>,
    pub deadlocked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Named {
    pub pid: i32,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub count: usize,
    /// Only a JVM tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub busy: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    pub port: u16,
    pub connections: usize,
}

impl Sample {
    /// Of one JVM. No report shows more.
    pub const MOST_HOLDERS: usize = 20;

    /// The processes by name, the largest group first.
    pub fn process_groups(&self) -> Vec<Group> {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.processes.iter().for_each(|process| *counts.entry(&process.name).or_default() += 1);
        let mut groups: Vec<_> = counts
            .into_iter()
            .map(|(name, count)| Group { name: name.into(), count, busy: None })
            .collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }

    pub fn thread_count(&self) -> Option<usize> {
        Some(self.threads.as_ref()?.iter().map(|group| group.count).sum())
    }

    /// Whether a reader would learn nothing from `other`. A new pid alone is no news.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.threads, &self.ports, self.process_groups())
            == (&other.threads, &other.ports, other.process_groups())
    }
}

impl Thread {
    /// "job-1 at com.acme.Ledger.flush(Ledger.java:88)".
    pub fn label(&self) -> String {
        let frame = self.frame.as_ref().map(|frame| format!(" at {frame}"));
        let deadlock = if self.deadlocked { " (in a deadlock)" } else { "" };
        format!("{}{}{deadlock}", self.name, frame.unwrap_or_default())
    }
}

impl Named {
    /// "java (pid 7)".
    pub fn label(&self) -> String {
        format!("{} (pid {})", self.name, self.pid)
    }
}

impl From<&Member> for Named {
    fn from(member: &Member) -> Self {
        Self { pid: member.pid.as_raw(), name: member.name.clone() }
    }
}
