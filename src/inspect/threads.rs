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

/// JDK 26 keeps this much of a long name, then `..`, then the end.
const HEAD_BYTES: usize = 7;

/// How the names of HotSpot's own threads begin.
#[rustfmt::skip]
const JVM_HOUSEKEEPING: &[&str] = &[
    "VM Thread", "VM Periodic", "Reference Handl", "Finalizer", "Signal Dispatch", "Service Thread",
    "C1 Compiler", "C2 Compiler", "JVMCI", "Monitor Deflati", "Notification Th", "Common-Cleaner",
    "Sweeper thread", "Attach Listener", "process reaper", "DestroyJavaVM", "StringDedup", "JFR ",
    "SIGTERM handler", "SIGINT handler", "SIGHUP handler", "ArchiveWorker", "Surrogate Locke",
    "Cleaner-", "VirtualThread-", "Read-Poller", "Write-Poller", "MasterPoller", "Read-Updater",
    "Write-Updater", "SubPoller-",
    "GC Thread#", "ParGC Thread#", "G1 ", "CMS ", "Shenandoah ", "RuntimeWorker#", "ZDirector",
    "ZStat", "ZWorker", "ZDriver", "ZUnmapper", "ZUncommitter", "XWorker", "XDriver", "XStat",
    "XDirector", "XUncommitter", "XUnmapper",
    // As JDK 26 cuts them.
    "VM Peri..Thread", "Referen..andler", "Signal ..atcher", "C1 Comp..", "C2 Comp..",
    "Monitor..Thread", "Notific..Thread", "StringD..Thread", "Archive..Thread", "Shenand..",
    "Virtual..locker",
    // JDK 27 shortens these itself.
    "ShenWorker#", "ShenControl", "ShenUncommit",
];

/// The same for other runtimes, whose names are telling enough by themselves.
#[rustfmt::skip]
const OTHER_HOUSEKEEPING: &[&str] = &[
    ".NET Finalizer", ".NET BGC", ".NET Server GC", ".NET Tiered", ".NET EventPipe", ".NET Debug",
    ".NET SynchManag", "V8Worker", "DelayedTaskSche", "SignalInspector", "jemalloc_bg_thd",
];

#[derive(Clone, Debug)]
pub(crate) struct KernelThread {
    pub id: Pid,
    pub name: Vec<u8>,
}

/// A `--wait-threads` pattern.
#[derive(Clone, Debug)]
pub struct Glob {
    whole: Pattern,
    /// Every beginning and every ending of the pattern, for names that may have been cut.
    beginnings: Vec<Pattern>,
    endings: Vec<Pattern>,
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, String> {
        let whole = Pattern::new(text).map_err(|error| error.msg.to_owned())?;
        let cuts = || text.char_indices().map(|(at, _)| text.split_at(at));
        let beginnings = cuts().filter_map(|(beginning, _)| Pattern::new(beginning).ok()).collect();
        let endings = cuts().filter_map(|(_, ending)| Pattern::new(ending).ok()).collect();
        Ok(Self { whole, beginnings, endings })
    }

    /// Whether it may match the thread that the kernel calls `name`.
    pub fn matches(&self, name: &[u8]) -> bool {
        let start = |bytes| <[u8]>::utf8_chunks(bytes).next().map_or("", |chunk| chunk.valid());
        let begins = |text| self.beginnings.iter().any(|beginning| beginning.matches(text));
        if self.whole.matches(start(name)) {
            return true;
        }
        // Any cut name could go on to match `*-worker`, but a collector's will not.
        if name.len() != NAME_BYTES || is_jvm_housekeeping(name) {
            return false;
        }
        let Some(tail) = name[HEAD_BYTES..].strip_prefix(b"..") else {
            return begins(start(name));
        };
        // A last `*` alone would match any tail, so it is taken to end in a number. That tells
        // `http-ni..exec-1` from `http-ni..Poller`.
        let tail = tail.utf8_chunks().last().map_or("", |chunk| chunk.valid());
        let is_numbered = tail.ends_with(|last: char| last.is_ascii_digit());
        let mut endings =
            self.endings.iter().filter(|ending| is_numbered || ending.as_str() != "*");
        begins(start(&name[..HEAD_BYTES])) && endings.any(|ending| ending.matches(tail))
    }

    /// The same for a name that was not cut. The pattern may have been written for the cut one.
    pub(crate) fn matches_whole(&self, name: &str) -> bool {
        self.whole.matches(name)
            || name.get(..NAME_BYTES).is_some_and(|cut| self.whole.matches(cut))
    }

    pub(crate) fn is_all(&self) -> bool {
        self.as_str() == "*"
    }

    pub fn as_str(&self) -> &str {
        self.whole.as_str()
    }
}

/// The threads of a process, oldest first. Each name is read when the iterator reaches it.
pub(crate) fn list(pid: Pid) -> io::Result<impl Iterator<Item = KernelThread>> {
    let tasks = File::open(format!("/proc/{pid}/task"))?;
    Ok(procfs::thread_ids(pid)?.filter_map(move |id| {
        let flags = OFlag::O_RDONLY | OFlag::O_CLOEXEC;
        let comm = openat(&tasks, &*format!("{id}/comm"), flags, Mode::empty()).ok()?;
        let mut name = [0; 64];
        let length = File::from(comm).read(&mut name).ok()?;
        Some(KernelThread { id, name: name[..length].strip_suffix(b"\n")?.into() })
    }))
}

/// Whether QUIT makes this process print its stacks and go on. Go catches QUIT too, and exits.
pub(crate) fn dumps_on_quit(member: &Member) -> bool {
    let names = || list(member.pid).into_iter().flatten().map(|thread| thread.name);
    // Old builds of JDK 8 name no thread. Only a program that embeds a JVM could catch QUIT itself.
    let is_old_launcher = || {
        member.name == "java"
            && names().all(|name| name == b"java")
            && is_hotspot(member.pid).unwrap_or(false)
    };
    member.handles(Signal::QUIT) && (has_dispatcher(names()) || is_old_launcher())
}

fn has_dispatcher(mut names: impl Iterator<Item = impl AsRef<[u8]>>) -> bool {
    let (mut vm, mut dispatcher) = (false, false);
    names.any(|name| {
        vm |= name.as_ref() == b"VM Thread";
        dispatcher |= matches!(name.as_ref(), b"Signal Dispatch" | b"Signal ..atcher");
        vm && dispatcher
    })
}

/// An error means that it looks like a HotSpot JVM, and may not be looked into.
pub(crate) fn is_hotspot(pid: Pid) -> io::Result<bool> {
    // A JVM starts its own threads first, and a collector has about one for each core.
    const OLDEST_THREADS: usize = 512;
    let is_telling = |thread: KernelThread| thread.name == b"java" || thread.name == b"VM Thread";
    if procfs::thread_count(pid) == 1
        || !list(pid).is_ok_and(|list| list.take(OLDEST_THREADS).any(is_telling))
    {
        return Ok(false);
    }
    let maps = procfs::read_of(pid, "maps")?;
    // OpenJ9 has a libjvm.so too, and answers QUIT by writing a file.
    Ok(maps.contains("/libjvm.so") && !maps.contains("/libj9"))
}

pub(crate) fn is_jvm_housekeeping(name: &[u8]) -> bool {
    // What JDK 26 leaves of "process reaper (pid 2116)".
    let is_reaper = name.starts_with(b"process..") && name.ends_with(b")");
    is_reaper || begins_with_any(name, JVM_HOUSEKEEPING)
}

/// Leaves out a runtime's own threads from those of one process.
pub(crate) fn without_housekeeping(mut threads: Vec<KernelThread>) -> Vec<KernelThread> {
    threads.retain(|thread| !begins_with_any(&thread.name, OTHER_HOUSEKEEPING));
    if threads.iter().any(|thread| thread.name == b"VM Thread") {
        // The launcher only waits. `main` has the same name, also after it has returned, so it
        // is shown only when there is nothing else.
        let launcher = threads.remove(0);
        threads.retain(|thread| thread.name != launcher.name && !is_jvm_housekeeping(&thread.name));
        if threads.is_empty() {
            threads.push(launcher);
        }
    }
    threads
}

fn begins_with_any(name: &[u8], beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| name.starts_with(beginning.as_bytes()))
}

/// Whether the thread is gone, or waits with no timeout, as an idle pool thread does.
pub(crate) fn is_at_rest(pid: Pid, thread: Pid) -> io::Result<bool> {
    match procfs::read_of(pid, &format!("task/{thread}/syscall")) {
        Ok(line) => Ok(is_untimed_wait(&line)),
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
    let operation = operation.map(|number| number as i32 & libc::FUTEX_CMD_MASK);
    call.parse() == Ok(libc::SYS_futex)
        && matches!(operation, Ok(libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET))
        && timeout == "0x0"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn working(names: &[&str]) -> Vec<String> {
        let thread = |name: &&str| KernelThread { id: Pid::this(), name: name.as_bytes().into() };
        let threads = without_housekeeping(names.iter().map(thread).collect());
        threads.into_iter().map(|thread| String::from_utf8(thread.name).unwrap()).collect()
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
    fn a_glob_allows_for_names_that_jdk_26_cut_in_the_middle() {
        let matches = |glob, name: &str| Glob::new(glob).unwrap().matches(name.as_bytes());
        assert!(matches("http-nio-8080-exec-*", "http-ni..exec-1"));
        assert!(matches("http-nio-8080-exec-*", "http-ni..xec-10"));
        assert!(matches("order-processing-*", "order-p..rker-1"));
        assert!(matches("ledger-shutdown-hook", "ledger-..n-hook"));
        assert!(matches("*-shutdown-hook", "ledger-..n-hook"));
        assert!(!matches("http-nio-8080-exec-*", "http-ni..Poller"));
        assert!(!matches("http-nio-8080-exec-*", "order-p..exec-1"));
        assert!(!matches("*-Thread", "VM Peri..Thread"));
    }

    /// The names are of tests/real/jvm/Scenes.java with `idle jobs virtual stuck-hook`, after
    /// SIGTERM, under G1, Parallel, Shenandoah and Z.
    #[test]
    fn of_jdk_26_and_27_the_applications_threads_alone_are_shown() {
        let captures = [
            include_str!("../../tests/captured/jdk26-names.txt"),
            include_str!("../../tests/captured/jdk27-names.txt"),
        ];
        for names in captures {
            assert!(has_dispatcher(names.lines()));
            assert_eq!(
                working(&names.lines().collect::<Vec<_>>()).join(" "),
                "fixed-1 cached-1 scheduling-1 ForkJoi..rker-1 timer consumer server-1 server-2 \
                 order-p..-job-1 order-p..-job-2 ForkJoi..rker-2 ledger-..n-hook"
            );
        }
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
