//! The second half of a survey: all that the routing rules ask about a process.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use super::process::Process;
use super::{activity, connections, procfs, program};
use crate::core::{Member, Program, Role};
use crate::signal::{Signal, SignalSet};

/// Sockets are looked at in a service of up to this many processes.
const MOST_FOR_SOCKETS: usize = 256;
/// The descriptor of the first file that a program opens.
const FIRST_FILE: u8 = 3;

pub fn all(processes: &mut [Process]) {
    if !procfs::is_ours() {
        return;
    }
    processes.iter_mut().for_each(describe);
    let mut members: Vec<_> = processes.iter_mut().map(|process| &mut process.member).collect();
    if members.iter().any(|member| member.reads.is_some()) {
        for member in &mut members {
            member.writes =
                [1, 2].into_iter().filter_map(|fd| procfs::descriptor(member.pid, fd)).collect();
        }
    }
    if members.len() <= MOST_FOR_SOCKETS && sockets_matter(&members) {
        connections::describe(&mut members);
    }
}

fn describe(process: &mut Process) {
    let (pid, member) = (process.pid(), &mut process.member);
    let (stdin, words) = (procfs::descriptor(pid, 0), procfs::arguments(pid));
    // A process that is exiting has no command line or descriptors left, and stays what it was.
    if !words.is_empty() {
        let is_terminal = |path: &&Path| {
            ["/dev/pts", "/dev/tty", "/dev/console"].iter().any(|prefix| path.starts_with(prefix))
        };
        member.program =
            program::classify(&words, member.born, stdin.as_deref().filter(is_terminal).is_some());
    }
    if let Some(stdin) = stdin {
        let is_own = Some(&stdin) != process.family_stdin.as_ref();
        member.reads = (is_own && is_pipe(pid, &stdin)).then_some(stdin);
    }
    describe_signals(process);
    let member = &mut process.member;
    if member.reads.is_some() {
        member.feeds_itself = is_writable(pid, 0);
    } else if member.is_worker() && !member.handles(Signal::TERM) {
        // As in `cat FIFO`.
        let is_input =
            |file: &PathBuf| is_fifo(pid, FIRST_FILE, file) && !is_writable(pid, FIRST_FILE);
        member.reads = procfs::descriptor(pid, FIRST_FILE).filter(is_input);
    }
    if member.reads.is_some() || member.program == Program::Follower {
        let moved =
            ["rchar", "wchar"].iter().filter_map(|name| activity::counter(pid, "io", name)).sum();
        member.work_done =
            (member.program != Program::Follower || has_caught_up(pid)).then_some(moved);
    }
}

/// `stat` lacks the real-time signals. It is enough for the many processes that handle nothing.
fn describe_signals(process: &mut Process) {
    let member = &mut process.member;
    let is_worker = matches!(member.program, Program::Other | Program::Runner);
    if member.handles == SignalSet::EMPTY && !is_worker && !member.is_launcher() {
        return;
    }
    let Ok(status) = procfs::status(member.pid) else { return };
    member.has_masks = status.caught.is_some();
    member.ignores = status.ignored.unwrap_or(member.ignores);
    member.handles = status.caught.unwrap_or(member.handles);
    member.naps = activity::pulse_of(process.state, &status).naps;
    // A shell blocks signals only for a moment.
    if is_worker {
        member.handles = member.handles.union(status.blocked.unwrap_or_default());
    }
    // Inside sigwait, the mask is hidden. Once a timeout has woken the process, as it does tini every
    // second, so is the call, until the process gets a core. So one sighting counts for good.
    if is_worker && !member.handles(Signal::TERM) {
        process.waits_for_signals |= activity::sleeps_in(member.pid).contains("sigtimedwait");
        if process.waits_for_signals {
            member.handles = SignalSet::ALL.without(Signal::CONT);
        }
    }
}

fn is_pipe(pid: Pid, stdin: &Path) -> bool {
    stdin.as_os_str().as_encoded_bytes().starts_with(b"pipe:") || is_fifo(pid, 0, stdin)
}

fn is_fifo(pid: Pid, fd: u8, file: &Path) -> bool {
    file.is_absolute()
        && file != Path::new("/dev/null")
        && fs::metadata(format!("/proc/{pid}/fd/{fd}"))
            .is_ok_and(|metadata| metadata.file_type().is_fifo())
}

fn is_writable(pid: Pid, fd: u8) -> bool {
    let link = procfs::as_its_user(pid, || fs::symlink_metadata(format!("/proc/{pid}/fd/{fd}")));
    link.is_ok_and(|link| link.mode() & libc::S_IWUSR != 0)
}

/// Whether a follower has read each of its files to the end. busybox's looks once a second.
fn has_caught_up(pid: Pid) -> bool {
    let mut is_behind = false;
    let _ = procfs::descriptors(pid, |number, _| {
        let number = number.to_string_lossy();
        let file = fs::metadata(format!("/proc/{pid}/fd/{number}")).ok();
        let length = file
            .filter(|file| file.is_file() && !["1", "2"].contains(&&*number))
            .map(|file| file.len());
        is_behind = length.is_some_and(|length| {
            activity::counter(pid, &format!("fdinfo/{number}"), "pos").is_some_and(|at| at < length)
        });
        !is_behind
    });
    !is_behind
}

/// Ports tell a service with no handler from a job, and connections put several in order. Neither
/// matters below a master, which stops its own.
fn sockets_matter(members: &[&mut Member]) -> bool {
    let by_pid: BTreeMap<_, _> = members.iter().map(|member| (member.pid, member)).collect();
    let is_ours = |member: &&&mut Member| {
        let parent = member.parent.and_then(|parent| by_pid.get(&parent));
        member.is_worker()
            && member.role != Role::Main
            && parent.is_none_or(|parent| parent.runs_others())
    };
    let workers: BTreeSet<_> = members
        .iter()
        .filter(is_ours)
        .map(|member| (member.handles(Signal::TERM), member.pid))
        .collect();
    workers.len() > 1 || workers.first().is_some_and(|(handles, _)| !handles)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Instant;

    use nix::sys::pthread::{pthread_kill, pthread_self};
    use nix::sys::signal::{SIGUSR1, SigSet};
    use nix::unistd::gettid;

    use super::*;

    #[test]
    fn a_process_that_was_seen_inside_sigwait_handles_signals_also_when_that_does_not_show() {
        let ((tell, news), (_keep, until_dropped)) = (mpsc::channel(), mpsc::channel::<()>());
        thread::spawn(move || {
            let awaited = SigSet::from(SIGUSR1);
            awaited.thread_set_mask().unwrap();
            tell.send((gettid(), pthread_self())).unwrap();
            awaited.wait().unwrap();
            tell.send((gettid(), pthread_self())).unwrap();
            let _ = until_dropped.recv();
        });
        let (pid, waiter) = news.recv().unwrap();
        let unseen = Process::pin(Member::new(pid, Role::Descendant, pid), false);
        let handles_term = |process: &mut Process| {
            describe_signals(process);
            process.member.handles(Signal::TERM)
        };
        let began = Instant::now();
        while !activity::sleeps_in(pid).contains("sigtimedwait") {
            assert!(began.elapsed().as_secs() < 60, "the kernel does not show the call");
            thread::yield_now();
        }
        let mut seen = unseen.clone();
        assert!(handles_term(&mut seen));

        pthread_kill(waiter, SIGUSR1).unwrap();
        news.recv().unwrap();
        assert!(handles_term(&mut seen) && !handles_term(&mut unseen.clone()));
    }
}
