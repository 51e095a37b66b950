//! Commands whose output goes to files, so that it can be read at any time.

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::Value;

use super::wait::{PATIENCE, await_value_for};
use super::{Pid, await_value, files, procfs, sandbox, signal};

/// Starts `exec LINE` in a shell, so the process is the first program of the line.
pub fn spawn(line: &str) -> Process {
    Process::start(line, |_| ())
}

#[track_caller]
pub fn run(line: &str) -> Finished {
    spawn(line).wait()
}

/// Starts the line as PID 1 of a new namespace. Puppets in there announce that namespace's pids.
#[track_caller]
pub fn spawn_as_pid_1(line: &str) -> Process {
    let mut process = spawn(&format!("unshare --pid --fork --mount-proc {line}"));
    let outer = process.pid;
    process.pid = await_value("a new PID 1", || procfs::children(outer).pop());
    process
}

pub struct Process {
    child: RefCell<Child>,
    pid: Pid,
    output: PathBuf,
}

impl Process {
    /// As `spawn`, with a chance to change the descriptors or add a `pre_exec`.
    pub fn start(line: &str, adjust: impl FnOnce(&mut Command)) -> Self {
        let output = next_output(line);
        let mut command = shell(line);
        command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(File::create(output.with_extension("stdout")).unwrap())
            .stderr(File::create(output.with_extension("stderr")).unwrap());
        adjust(&mut command);
        let child = command.spawn().unwrap();
        Self { pid: child.id() as Pid, child: RefCell::new(child), output }
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    #[track_caller]
    pub fn signal(&self, name: &str) {
        signal::send(self.pid, name);
    }

    pub fn is_running(&self) -> bool {
        self.child.borrow_mut().try_wait().unwrap().is_none()
    }

    pub fn stdout(&self) -> String {
        files::read(self.output.with_extension("stdout"))
    }

    pub fn stderr(&self) -> String {
        files::read(self.output.with_extension("stderr"))
    }

    /// Waits for a line of stderr with these words, and returns it.
    #[track_caller]
    pub fn await_saying(&self, words: &str) -> String {
        await_value(&format!("`{words}` on stderr"), || {
            let stderr = self.stderr();
            let mut lines = stderr.split_inclusive('\n');
            let line = lines.find(|line| line.ends_with('\n') && mentions(line, words))?;
            Some(line.trim_end().to_owned())
        })
    }

    #[track_caller]
    pub fn wait(&self) -> Finished {
        self.wait_for(PATIENCE)
    }

    #[track_caller]
    pub fn wait_for(&self, limit: Duration) -> Finished {
        let ended = || self.child.borrow_mut().try_wait().unwrap();
        Finished {
            status: await_value_for(limit, "the command to end", ended),
            stdout: self.stdout(),
            stderr: self.stderr(),
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self:?}");
        self
    }

    #[track_caller]
    pub fn dies_of(self, name: &str) -> Self {
        assert_eq!(self.status.signal(), Some(signal::number(name)), "{self:?}");
        self
    }

    /// Asserts that stderr `mentions` the words.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(mentions(&self.stderr, words), "no `{words}` in {self:?}");
        self
    }

    /// Asserts that stdout `mentions` the words.
    #[track_caller]
    pub fn prints(self, words: &str) -> Self {
        assert!(mentions(&self.stdout, words), "no `{words}` in {self:?}");
        self
    }

    /// Asserts that neither stream `mentions` the words.
    #[track_caller]
    pub fn omits(self, words: &str) -> Self {
        let found = mentions(&self.stdout, words) || mentions(&self.stderr, words);
        assert!(!found, "`{words}` in {self:?}");
        self
    }

    #[track_caller]
    pub fn says_nothing(self) -> Self {
        assert_eq!(self.stderr, "");
        self
    }

    /// Each line of stderr, which must be JSON.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        self.stderr.lines().map(parse).collect()
    }
}

/// Whether the text has the words, in any case. `|` separates wordings that are equally good.
pub fn mentions(text: &str, words: &str) -> bool {
    let text = text.to_lowercase();
    words.to_lowercase().split('|').any(|it| text.contains(it))
}

pub(super) fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("exec {line}"));
    command
}

/// Records the line for the report of a failure, and returns the stem of its output files.
pub(super) fn next_output(line: &str) -> PathBuf {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    let stem = sandbox::root().join(format!(".output/{number:03}"));
    files::write(stem.with_extension("command"), line);
    stem
}
