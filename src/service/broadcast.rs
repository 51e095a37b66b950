//! Relaying a signal to processes that only a survey can name: all of them for `--all`, or the
//! topmost survivors of a main process that has exited.

use std::sync::{Arc, Mutex};

use nix::unistd::Pid;

use super::send;
use crate::inspect::describe;
use crate::inspect::process::Process;
use crate::inspect::tree::{self, Scope};
use crate::signal::Signal;
use crate::worker::{Worker, lock};

#[derive(Default)]
pub struct Broadcast {
    worker: Worker,
    /// As in the kernel, a signal that waits already is not added again. So a flood stays small.
    waiting: Arc<Mutex<Vec<Signal>>>,
}

impl Broadcast {
    /// With `all`, the group of `main` has had the signal already.
    pub fn send(&self, signal: Signal, main: Pid, all: bool) {
        let mut waiting = lock(&self.waiting);
        let has_job = !waiting.is_empty();
        waiting.retain(|other| *other != signal);
        waiting.push(signal);
        drop(waiting);
        if has_job {
            return;
        }
        let waiting = self.waiting.clone();
        self.worker.run(move || {
            let signals = std::mem::take(&mut *lock(&waiting));
            let recipients = recipients(main, all);
            for signal in signals {
                recipients.iter().for_each(|process| send::logged(process, signal, None));
            }
        });
    }
}

fn recipients(main: Pid, all: bool) -> Vec<Process> {
    let scope = Scope { own: Some(main), ..Scope::default() };
    let mut found = tree::walk(&scope, &mut |_| {}).processes;
    if all {
        found.retain(|process| process.member.group != Some(main));
    } else {
        found.retain(|process| process.member.parent == Some(Pid::this()));
        describe::all(&mut found);
        found.retain(|process| process.member.reads.is_none());
    }
    found
}
