//! Plain reads of `/proc`.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::fcntl::readlinkat;
use nix::unistd::{Gid, Pid, Uid, geteuid, setfsgid, setfsuid};
use procfs_core::FromRead;
use procfs_core::process::Stat;

use super::proc_status::{self, ProcStatus};
use crate::sys::clock::{now, uptime};
use crate::text;

/// `/proc` counts time in USER_HZ, which is 100 on x86 and Arm.
const TICK: Duration = Duration::from_millis(10);

/// Whether `/proc` is there and shows our own PID namespace. A pid read from any other names a
/// stranger here.
pub fn is_ours() -> bool {
    check().is_ok()
}

/// The quick half of that check, which misses only a pid that is the same in both namespaces.
pub fn names_us() -> bool {
    fs::read_link("/proc/self").is_ok_and(|link| link.as_os_str() == &*Pid::this().to_string())
}

/// The whole check, with the reason if it is not.
pub fn check() -> io::Result<()> {
    static ONE_NAMESPACE: AtomicBool = AtomicBool::new(false);
    let own = Pid::this();
    let names_us = names_us();
    // Our pid can be the same number in an outer namespace. Its `/proc` then lists both.
    if names_us && !ONE_NAMESPACE.load(Ordering::Relaxed) {
        ONE_NAMESPACE.store(status(own)?.nspid.len() <= 1, Ordering::Relaxed);
    }
    match names_us && ONE_NAMESPACE.load(Ordering::Relaxed) {
        true => Ok(()),
        false => Err(io::Error::other("there is no usable /proc")),
    }
}

pub fn read(path: impl AsRef<Path>) -> io::Result<String> {
    bytes(path, 0).map(lossy)
}

/// For the loop's thread, and for files that no stuck process can hold up. It does not even wait
/// for something that is mounted over one.
pub fn read_now(path: impl AsRef<Path>) -> io::Result<String> {
    bytes(path, libc::O_NONBLOCK).map(lossy)
}

/// A file in a process's directory, which only its user may be allowed to read.
pub fn read_of(pid: Pid, name: &str) -> io::Result<String> {
    as_its_user(pid, || read(format!("/proc/{pid}/{name}")))
}

fn lossy(content: Vec<u8>) -> String {
    String::from_utf8_lossy(&content).into_owned()
}

/// `fs::read` would ask for the size first, and then read in tiny steps: `/proc` files have none.
fn bytes(path: impl AsRef<Path>, flags: i32) -> io::Result<Vec<u8>> {
    let mut content = Vec::with_capacity(1024);
    File::options()
        .read(true)
        .custom_flags(flags)
        .open(path)?
        .take(u64::MAX)
        .read_to_end(&mut content)?;
    Ok(content)
}

/// The process's `stat`, with its name escaped.
pub fn stat(pid: Pid) -> io::Result<Stat> {
    parse_stat(&bytes(format!("/proc/{pid}/stat"), 0)?)
}

/// A zombie's `stat` waits for nothing, so the loop may read it.
pub fn stat_of_zombie(pid: Pid) -> Option<Stat> {
    // One who may not look into the process would be shown the exit code 0. The link tells.
    let read = || {
        std::fs::read_link(format!("/proc/{pid}/ns/pid"))?;
        bytes(format!("/proc/{pid}/stat"), libc::O_NONBLOCK)
    };
    parse_stat(&as_its_user(pid, read).ok()?).ok().filter(is_dead)
}

fn parse_stat(line: &[u8]) -> io::Result<Stat> {
    let open = line.iter().position(|byte| *byte == b'(');
    let close = line.iter().rposition(|byte| *byte == b')');
    let name = open.zip(close).and_then(|(open, close)| line.get(open + 1..close));
    let mut stat = Stat::from_read(line).map_err(|_| io::ErrorKind::InvalidData)?;
    stat.comm = text::escape(name.unwrap_or_default());
    Ok(stat)
}

/// A leader in state Z is alive while its other threads run.
pub fn is_dead(stat: &Stat) -> bool {
    matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1
}

pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH))
}

pub fn status(pid: Pid) -> io::Result<ProcStatus> {
    proc_status::parse(&read(format!("/proc/{pid}/status"))?)
        .ok_or(io::ErrorKind::InvalidData.into())
}

/// The escaped name of a process.
pub fn name(pid: Pid) -> Option<String> {
    let name = bytes(format!("/proc/{pid}/comm"), libc::O_NONBLOCK).ok()?;
    Some(text::escape(name.strip_suffix(b"\n")?))
}

/// The first words of the command line.
pub fn arguments(pid: Pid) -> Vec<Vec<u8>> {
    let mut line = [0; 512];
    let read = File::open(format!("/proc/{pid}/cmdline")).and_then(|mut file| file.read(&mut line));
    let words = line[..read.unwrap_or(0)].split(|byte| *byte == 0);
    words.filter(|word| !word.is_empty()).map(Vec::from).collect()
}

/// Every process that we can see.
pub fn pids() -> io::Result<Vec<Pid>> {
    Ok(numbered("/proc".into())?.collect())
}

pub fn thread_ids(pid: Pid) -> io::Result<impl Iterator<Item = Pid>> {
    numbered(format!("/proc/{pid}/task"))
}

/// How many threads a process has, without a look at each.
pub fn thread_count(pid: Pid) -> usize {
    fs::metadata(format!("/proc/{pid}/task"))
        .map_or(0, |task| task.nlink().saturating_sub(2) as usize)
}

fn numbered(directory: String) -> io::Result<impl Iterator<Item = Pid>> {
    let names = fs::read_dir(directory)?.map_while(Result::ok).map(|entry| entry.file_name());
    Ok(names.filter_map(|name| name.to_str()?.parse().ok()).map(Pid::from_raw))
}

/// Roughly how many processes the machine has, for the price of one stat(2).
pub fn process_count() -> u64 {
    fs::metadata("/proc").map_or(0, |proc| proc.nlink())
}

/// Whether the kernel was built with the files that `children` reads.
pub fn lists_children() -> bool {
    static ANSWER: LazyLock<bool> =
        LazyLock::new(|| fs::metadata(format!("/proc/self/task/{}/children", Pid::this())).is_ok());
    *ANSWER
}

/// The children of one thread.
pub fn children(pid: Pid, thread: Pid) -> io::Result<Vec<Pid>> {
    let list = read_now(format!("/proc/{pid}/task/{thread}/children"))?;
    Ok(list
        .split_ascii_whitespace()
        .filter_map(|word| word.parse().ok())
        .map(Pid::from_raw)
        .collect())
}

/// What the kernel calls the file behind a descriptor.
pub fn descriptor(pid: Pid, fd: u8) -> Option<PathBuf> {
    as_its_user(pid, || fs::read_link(format!("/proc/{pid}/fd/{fd}"))).ok()
}

/// Calls `visit` with each descriptor's number and target, until it returns false.
pub fn descriptors(pid: Pid, mut visit: impl FnMut(&OsStr, &OsStr) -> bool) -> io::Result<()> {
    as_its_user(pid, || {
        let path = format!("/proc/{pid}/fd");
        let directory = File::open(&path)?;
        for entry in fs::read_dir(&path)? {
            let number = entry?.file_name();
            match readlinkat(&directory, &*number).map_err(io::Error::from) {
                Ok(target) if !visit(&number, &target) => break,
                Err(error) if !is_gone(&error) => return Err(error),
                Ok(_) | Err(_) => {}
            }
        }
        Ok(())
    })
}

/// The path that opens a process's memfd of this name.
pub fn memfd(pid: Pid, name: &str) -> Option<PathBuf> {
    let (wanted, mut found) = (format!("/memfd:{name} (deleted)"), None);
    let _ = descriptors(pid, |number, target| {
        if *target == *wanted {
            found = Some(PathBuf::from(format!("/proc/{pid}/fd")).join(number));
        }
        found.is_none()
    });
    found
}

/// Root in a container lacks CAP_SYS_PTRACE, and may then look into another user's process only
/// under that user's file identity. The change holds for this thread alone.
pub fn as_its_user<T>(pid: Pid, mut look: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    match look() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && geteuid().is_root() => {
            let status = status(pid)?;
            let gid = setfsgid(Gid::from_raw(status.egid));
            let uid = setfsuid(Uid::from_raw(status.euid));
            let result = look();
            setfsuid(uid);
            setfsgid(gid);
            crate::sys::identity::restore_dumpable();
            result
        }
        result => result,
    }
}

/// The start time that a process would get now.
pub fn ticks() -> u64 {
    (uptime().as_millis() / TICK.as_millis()) as u64
}

/// How long ago a process started.
pub fn age(start: u64) -> Duration {
    uptime().saturating_sub(TICK.mul_f64(start as f64))
}

/// The end of the tick in which a process started, on the monotonic clock.
pub fn birth(start: u64) -> Duration {
    now().saturating_sub(age(start)) + TICK
}

/// Names this boot and this PID namespace: outside them, a pid and a start time mean nothing.
pub fn epoch() -> String {
    let boot = read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{} {}", text::show(boot.trim()), text::show(namespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(name: &[u8], state: char, threads: u32) -> Vec<u8> {
        let rest = format!(
            ") {state} 7 41 41 0 -1 4194560 120 0 0 0 0 0 0 0 20 0 {threads} 0 98765 5611520 230 \
             18446744073709551615 1 1 0 0 0 0 0 6 16384 1 0 0 17 1 0 0 0 0 0 1 1 1 1 1 1 1 0\n"
        );
        [b"41 (", name, rest.as_bytes()].concat()
    }

    #[test]
    fn a_name_cannot_forge_the_fields_after_it() {
        let stat = parse_stat(&line(b"a) Z 1 (\n\xe5", 'S', 1)).unwrap();
        assert_eq!(stat.comm, r"a) Z 1 (\n\xe5");
        assert_eq!((stat.state, stat.ppid, stat.starttime), ('S', 7, 98765));
        assert_eq!((stat.sigignore, stat.sigcatch), (6, 16384));
    }

    #[test]
    fn a_zombie_leader_with_threads_is_alive() {
        assert!(is_dead(&parse_stat(&line(b"app", 'Z', 1)).unwrap()));
        assert!(!is_dead(&parse_stat(&line(b"app", 'Z', 2)).unwrap()));
    }
}
