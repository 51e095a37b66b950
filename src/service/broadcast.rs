//! Relaying a signal to processes that only a survey can name: all of them for `--all`, or the
//! topmost survivors of a main process that has exited.

use std::sync::{Arc, Mutex, PoisonError};

use nix::unistd::Pid;

use super::send;
use crate::inspect::describe;
use crate::inspect::process::Process;
use crate::inspect::tree::{self, Scope};
use crate::signal::Signal;
use crate::worker::Worker;

#[derive(Default)]
pub struct Broadcast {
    worker: Worker,
    /// As in the kernel, a signal that waits already is not added again. So a flood stays small.
    waiting: Arc<Mutex<Vec<Signal>>>,
}

impl Broadcast {
    /// With `all`, the group of `main` has had the signal already.
    pub fn send(&self, signal: Signal, main: Pid, all: bool) {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let is_queued = !waiting.is_empty();
        waiting.retain(|other| *other != signal);
        waiting.push(signal);
        drop(waiting);
        let waiting = self.waiting.clone();
        let job = move || {
            let signals =
                std::mem::take(&mut *waiting.lock().unwrap_or_else(PoisonError::into_inner));
            let mut found =
                tree::walk(&Scope { own: Some(main), ..Scope::default() }, &mut |_| {}).processes;
            found.retain(|process| {
                if all {
                    process.member.group != Some(main)
                } else {
                    process.member.parent == Some(Pid::this())
                }
            });
            if !all {
                describe::all(&mut found);
                found.retain(|process: &Process| process.member.reads.is_none());
            }
            for signal in signals {
                found.iter().for_each(|process| send::logged(process, signal, None));
            }
        };
        if !is_queued {
            self.worker.run(job);
        }
    }
}
