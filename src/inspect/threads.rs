//! Threads: their names, which of them are housekeeping, and whether one is parked.

use std::fs::File;
use std::io::{self, Read};

use glob::Pattern;
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use nix::unistd::Pid;

use super::procfs;
use crate::core::Member;
use crate::signal::Signal;

/// The kernel cuts a thread's name here.
pub(crate) const NAME_BYTES: usize = 15;

/// How the names of HotSpot's own threads begin.
#[rustfmt::skip]
const JVM_HOUSEKEEPING: &[&str] = &[
    "VM Thread", "VM Periodic", "Reference Handl", "Finalizer", "Signal Dispatch", "Service Thread",
    "C1 Compiler", "C2 Compiler", "JVMCI", "Monitor Deflati", "Notification Th", "Common-Cleaner",
    "Sweeper thread", "Attach Listener", "process reaper", "DestroyJavaVM", "StringDedup", "JFR ",
    "SIGTERM handler", "SIGINT handler", "SIGHUP handler", "ArchiveWorker", "Surrogate Locke",
    "Cleaner-",
    "GC Thread#", "ParGC Thread#", "G1 ", "CMS ", "Shenandoah ", "RuntimeWorker#", "ZDirector",
    "ZStat", "ZWorker", "ZDriver", "ZUnmapper", "ZUncommitter", "XWorker", "XDriver", "XStat",
];

/// The same for other runtimes, whose names are telling enough by themselves.
#[rustfmt::skip]
const OTHER_HOUSEKEEPING: &[&str] = &[
    ".NET Finalizer", ".NET BGC", ".NET Server GC", ".NET Tiered", ".NET EventPipe", ".NET Debug",
    ".NET SynchManag", "V8Worker", "DelayedTaskSche", "SignalInspector", "jemalloc_bg_thd",
];

#[derive(Clone, Debug)]
pub(crate) struct Thread {
    pub id: Pid,
    pub name: Vec<u8>,
}

/// A `--wait-threads` pattern.
#[derive(Clone, Debug)]
pub struct Glob {
    whole: Pattern,
    /// Every beginning of the pattern, for names that the kernel may have cut.
    beginnings: Vec<Pattern>,
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, String> {
        let whole = Pattern::new(text).map_err(|error| error.msg.to_owned())?;
        let beginnings = text.char_indices().filter_map(|(at, _)| Pattern::new(&text[..at]).ok());
        Ok(Self { whole, beginnings: beginnings.collect() })
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        let text = name.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        // Any cut name could go on to match `*-worker`, but a collector's will not.
        let may_be_cut = name.len() == NAME_BYTES && !begins_with_any(name, JVM_HOUSEKEEPING);
        self.whole.matches(text)
            || (may_be_cut && self.beginnings.iter().any(|it| it.matches(text)))
    }

    pub fn as_str(&self) -> &str {
        self.whole.as_str()
    }
}

/// The threads of a process, oldest first. Each name is read when the iterator reaches it.
pub(crate) fn list(pid: Pid) -> io::Result<impl Iterator<Item = Thread>> {
    let tasks = File::open(format!("/proc/{pid}/task"))?;
    Ok(procfs::thread_ids(pid)?.filter_map(move |id| {
        let flags = OFlag::O_RDONLY | OFlag::O_CLOEXEC;
        let comm = openat(&tasks, &*format!("{id}/comm"), flags, Mode::empty()).ok()?;
        let mut name = [0; 64];
        let length = File::from(comm).read(&mut name).ok()?;
        Some(Thread { id, name: name[..length].strip_suffix(b"\n")?.into() })
    }))
}

/// Whether QUIT makes this process print its stacks and go on. Go catches QUIT too, and exits.
pub(crate) fn dumps_on_quit(member: &Member) -> bool {
    member.handles(Signal::QUIT) && list(member.pid).is_ok_and(|it| is_jvm(it.map(|it| it.name)))
}

fn is_jvm(mut names: impl Iterator<Item = impl AsRef<[u8]>>) -> bool {
    let (mut vm, mut dispatcher) = (false, false);
    names.any(|name| {
        vm |= name.as_ref() == b"VM Thread";
        dispatcher |= name.as_ref() == b"Signal Dispatch";
        vm && dispatcher
    })
}

/// Leaves out a runtime's own threads from the names of one process.
pub(crate) fn without_housekeeping(mut names: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    names.retain(|name| !begins_with_any(name, OTHER_HOUSEKEEPING));
    if names.iter().any(|name| name == b"VM Thread") {
        // The launcher only waits. `main` has the same name, also after it has returned, so it
        // is shown only when there is nothing else.
        let launcher = names.remove(0);
        names.retain(|name| *name != launcher && !begins_with_any(name, JVM_HOUSEKEEPING));
        if names.is_empty() {
            names.push(launcher);
        }
    }
    names
}

fn begins_with_any(name: &[u8], beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| name.starts_with(beginning.as_bytes()))
}

/// Whether the thread is gone, or waits with no timeout, as an idle pool thread does.
pub(crate) fn is_at_rest(pid: Pid, thread: Pid) -> io::Result<bool> {
    match procfs::as_its_user(pid, || procfs::read(format!("/proc/{pid}/task/{thread}/syscall"))) {
        Ok(line) => Ok(is_untimed_wait(&String::from_utf8_lossy(&line))),
        Err(error) if procfs::is_gone(&error) && procfs::name(thread).is_none() => Ok(true),
        Err(error) => Err(error),
    }
}

/// Reads `/proc/PID/task/TID/syscall`: the call's number, then its arguments in hexadecimal.
pub fn is_untimed_wait(line: &str) -> bool {
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    let [call, _address, operation, _value, timeout, ..] = words[..] else {
        return false;
    };
    let operation = u64::from_str_radix(operation.trim_start_matches("0x"), 16);
    let operation = operation.map(|it| it as i32 & libc::FUTEX_CMD_MASK);
    call.parse() == Ok(libc::SYS_futex)
        && matches!(operation, Ok(libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET))
        && timeout == "0x0"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn working(names: &[&str]) -> Vec<String> {
        let names = without_housekeeping(names.iter().map(|it| it.as_bytes().into()).collect());
        names.into_iter().map(|it| String::from_utf8(it).unwrap()).collect()
    }

    #[test]
    fn a_jvm_shows_its_pool_and_not_its_collector() {
        let jvm = ["java", "java", "GC Thread#0", "G1 Conc#0", "VM Thread", "Finalizer"];
        assert_eq!(working(&[&jvm[..], &["pool-1-thread-1"]].concat()), ["pool-1-thread-1"]);
        assert_eq!(working(&jvm), ["java"]);
    }

    #[test]
    fn outside_a_jvm_the_same_names_are_the_services_own() {
        assert_eq!(working(&["app", "Finalizer"]), ["app", "Finalizer"]);
    }

    #[test]
    fn a_glob_allows_for_names_that_the_kernel_cut() {
        let glob = Glob::new("http-nio-8080-exec-*").unwrap();
        assert!(glob.matches(b"http-nio-8080-e"));
        assert!(!glob.matches(b"http-nio-8080-A"));
        assert!(!glob.matches(b"http-nio"));
        assert!(Glob::new("后台任务线程-*").unwrap().matches(&"后台任务线程-1".as_bytes()[..15]));
        assert!(Glob::new("a后台任务线程").unwrap().matches(&"a后台任务线程".as_bytes()[..15]));
        assert!(!Glob::new("*-worker").unwrap().matches(b"VM Periodic Tas"));
    }

    #[test]
    fn only_a_futex_wait_without_a_timeout_is_parked() {
        let futex = |rest| {
            format!("{} 0x7f5c2c1a0b28 {rest} 0x0 0xffffffff 0x7f5b 0x7f5c", libc::SYS_futex)
        };
        assert!(is_untimed_wait(&futex("0x189 0x0 0x0")));
        assert!(is_untimed_wait(&futex("0x80 0x2 0x0")));
        assert!(!is_untimed_wait(&futex("0x89 0x0 0x7f5bf4ffe6a0")));
        assert!(!is_untimed_wait(&futex("0x81 0x1 0x0")));
        assert!(!is_untimed_wait("running"));
    }
}
