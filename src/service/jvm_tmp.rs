//! A JVM's `/tmp`, and the files that attaching makes there.
//!
//! All of it is done as the JVM's user. JDK 8 heeds nobody else, and a link that this user has
//! planted then leads nowhere that the user could not go.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use nix::sys::socket::{AddressFamily, SockFlag, SockType, UnixAddr, connect, socket};
use nix::unistd::{Gid, Pid, Uid};

use crate::inspect::procfs;
use crate::sys::{clock, identity};
use crate::worker::lock;

const DUMP_FILE: &str = "threads";

/// What `clean_up` must remove. Files are made only under this lock.
static MADE: Mutex<Vec<(Arc<Tmp>, Made)>> = Mutex::new(Vec::new());

pub struct Tmp {
    directory: File,
    pid: Pid,
    /// The JVM's pid in its own namespace, which its files are named for.
    own_pid: i32,
    owner: (Uid, Gid),
}

enum Made {
    /// It stays while the JVM has not answered, so that a late JVM still finds it. Its lock keeps
    /// anybody from sending another QUIT.
    Trigger {
        _lock: File,
    },
    Scratch(String),
    /// The JVM made it for us or for an earlier command, and removes it unless it is killed.
    Socket,
}

pub struct Trigger {
    /// If not, an earlier caller has sent the QUIT.
    pub is_ours: bool,
    pub age: Duration,
}

/// A directory for the JVM to write a file into. Once it is dropped, a late JVM cannot.
pub struct Scratch<'a> {
    tmp: &'a Tmp,
    name: String,
}

impl Tmp {
    pub fn of(pid: Pid) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).custom_flags(libc::O_DIRECTORY);
        let directory = procfs::as_its_user(pid, || options.open(format!("/proc/{pid}/root/tmp")))?;
        let status = procfs::status(pid)?;
        let own_pid = status.nspid.last().copied().unwrap_or(pid.as_raw());
        Ok(Self { directory, pid, own_pid, owner: (status.euid.into(), status.egid.into()) })
    }

    /// Gives `work` a path to the directory.
    fn as_owner<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let path = PathBuf::from(format!("/proc/self/fd/{}", self.directory.as_raw_fd()));
        identity::on_this_thread(self.owner, || work(&path))?
    }

    /// Whose file has the attach socket's name, if any has.
    pub fn socket_owner(&self) -> Option<Uid> {
        let metadata =
            self.as_owner(|tmp| fs::symlink_metadata(tmp.join(self.name(&Made::Socket))));
        metadata.ok().map(|metadata| metadata.uid().into())
    }

    /// In `/tmp`, only root can replace another user's file.
    pub fn has_room_for_socket(&self) -> bool {
        self.owner.0.is_root() || self.socket_owner().is_none_or(|owner| owner == self.owner.0)
    }

    /// Never blocks, and neither does the socket.
    pub fn connect(&self) -> io::Result<UnixStream> {
        self.as_owner(|tmp| {
            let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
            let socket = socket(AddressFamily::Unix, SockType::Stream, flags, None)?;
            connect(socket.as_raw_fd(), &UnixAddr::new(&tmp.join(self.name(&Made::Socket)))?)?;
            Ok(socket.into())
        })
    }

    /// The file in which the JVM publishes its performance counters.
    pub fn counters(&self) -> Option<File> {
        let find = |tmp: &Path| {
            let entries = fs::read_dir(tmp)?.flatten();
            let mut users = entries
                .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"hsperfdata_"));
            Ok(users.find_map(|user| self.open(&user.path().join(self.own_pid.to_string())).ok()))
        };
        self.as_owner(find).ok()?
    }

    pub fn trigger(self: &Arc<Self>) -> io::Result<Trigger> {
        let mut made = lock(&MADE);
        self.as_owner(|tmp| {
            let file = self.open_with(
                File::options().write(true).create(true).mode(0o600),
                &tmp.join(self.trigger_name()),
            )?;
            if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
                let age = file.metadata()?.modified()?.elapsed().unwrap_or_default();
                return Ok(Trigger { is_ours: false, age });
            }
            let _ = file.set_modified(SystemTime::now());
            made.push((self.clone(), Made::Trigger { _lock: file }));
            Ok(Trigger { is_ours: true, age: Duration::ZERO })
        })
    }

    /// Has the socket removed at our exit, if the JVM has died and left it.
    pub fn mind_socket(self: &Arc<Self>) {
        let mut made = lock(&MADE);
        if !made.iter().any(|(tmp, file)| tmp.pid == self.pid && matches!(file, Made::Socket)) {
            made.push((self.clone(), Made::Socket));
        }
    }

    /// Removes our trigger.
    pub fn attached(&self) {
        self.remove_if(|file| matches!(file, Made::Trigger { .. }));
    }

    pub fn scratch(self: &Arc<Self>) -> io::Result<Scratch<'_>> {
        let mut made = lock(&MADE);
        let name = format!(".lameduck-{}-{}", Pid::this(), clock::uptime().as_nanos());
        self.as_owner(|tmp| DirBuilder::new().mode(0o700).create(tmp.join(&name)))?;
        made.push((self.clone(), Made::Scratch(name.clone())));
        Ok(Scratch { tmp: self, name })
    }

    fn open(&self, path: &Path) -> io::Result<File> {
        self.open_with(File::options().read(true), path)
    }

    /// Opens a file that must be the JVM's user's own. A FIFO in its place does not block.
    fn open_with(&self, options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        let file = options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
        let is_own = file.metadata()?.uid() == self.owner.0.as_raw();
        is_own.then_some(file).ok_or(ErrorKind::PermissionDenied.into())
    }

    fn remove_if(&self, is_due: impl Fn(&Made) -> bool) {
        let mut made = lock(&MADE);
        let due = made.extract_if(.., |(tmp, file)| tmp.pid == self.pid && is_due(file));
        due.for_each(|(tmp, file)| tmp.remove(&file));
    }

    fn remove(&self, file: &Made) {
        // A JVM in another container may have taken the name over.
        let is_dead = || {
            !procfs::stat(self.pid).is_ok_and(|stat| !procfs::is_dead(&stat))
                && self.connect().is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
        };
        if matches!(file, Made::Socket) && !is_dead() {
            return;
        }
        let _ = self.as_owner(|tmp| {
            let path = tmp.join(self.name(file));
            let remove_directory = || {
                let _ = fs::remove_file(path.join(DUMP_FILE));
                fs::remove_dir(&path)
            };
            match file {
                // The JVM may make its file between the two steps, but only once.
                Made::Scratch(_) => remove_directory().or_else(|_| remove_directory()),
                Made::Trigger { .. } | Made::Socket => fs::remove_file(&path),
            }
        });
    }

    fn name(&self, file: &Made) -> String {
        match file {
            Made::Trigger { .. } => self.trigger_name(),
            Made::Scratch(name) => name.clone(),
            Made::Socket => format!(".java_pid{}", self.own_pid),
        }
    }

    fn trigger_name(&self) -> String {
        format!(".attach_pid{}", self.own_pid)
    }
}

impl Scratch<'_> {
    pub fn path_for_jvm(&self) -> String {
        format!("/tmp/{}/{DUMP_FILE}", self.name)
    }

    pub fn open(&self) -> io::Result<File> {
        self.tmp.as_owner(|tmp| self.tmp.open(&tmp.join(&self.name).join(DUMP_FILE)))
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.tmp.remove_if(|file| matches!(file, Made::Scratch(name) if *name == self.name));
    }
}

/// Removes every file that is left. No thread can make another until the result is dropped.
pub fn clean_up() -> impl Sized {
    let mut made = lock(&MADE);
    made.drain(..).for_each(|(tmp, file)| tmp.remove(&file));
    made
}
