//! A command on a pseudo-terminal of its own, with the test at the keyboard.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::thread;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::unistd::{setsid, tcgetpgrp};

use super::process::{next_output, shell};
use super::{Pid, await_value, files};

pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";
pub const CTRL_Z: &str = "\x1a";
pub const COLUMNS: u16 = 100;

pub struct Terminal {
    child: RefCell<Child>,
    keyboard: File,
    screen: PathBuf,
    seen: Cell<usize>,
}

impl Terminal {
    /// Starts `exec LINE` as the leader of a session whose terminal this is.
    pub fn spawn(line: &str) -> Self {
        Self::start(line, adopt_terminal)
    }

    /// Leaves the terminal free for a session that the line starts, as a container's does.
    pub fn spawn_without_control(line: &str) -> Self {
        Self::start(line, || Ok(()))
    }

    fn start(line: &str, before_exec: fn() -> io::Result<()>) -> Self {
        let size = Winsize { ws_row: 24, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = openpty(&size, None).unwrap();
        for end in [&pty.master, &pty.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        let mut command = shell(line);
        command
            .env("TERM", "xterm")
            .stdin(pty.slave.try_clone().unwrap())
            .stdout(pty.slave.try_clone().unwrap())
            .stderr(pty.slave);
        // SAFETY: each `before_exec` only makes system calls, and allocates nothing.
        unsafe { command.pre_exec(before_exec) };
        let child = RefCell::new(command.spawn().unwrap());

        let keyboard = File::from(pty.master);
        let screen = next_output(line).with_extension("terminal");
        let mut from = keyboard.try_clone().unwrap();
        let mut to = File::create(&screen).unwrap();
        thread::spawn(move || io::copy(&mut from, &mut to));
        Self { child, keyboard, screen, seen: Cell::new(0) }
    }

    pub fn pid(&self) -> Pid {
        self.child.borrow().id() as Pid
    }

    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    pub fn enter(&self, line: &str) {
        self.press(&format!("{line}\n"));
    }

    /// Everything shown until now, with echoed input and escape sequences.
    pub fn screen(&self) -> String {
        files::read(&self.screen)
    }

    /// Waits for the text to appear after the one that was last waited for.
    #[track_caller]
    pub fn await_text(&self, text: &str) {
        let find = || self.screen().get(self.seen.get()..)?.find(text);
        let offset = await_value(&format!("{text:?} on the terminal"), find);
        self.seen.set(self.seen.get() + offset + text.len());
    }

    /// The process group that gets Ctrl+C.
    pub fn foreground(&self) -> Pid {
        tcgetpgrp(&self.keyboard).unwrap().as_raw()
    }

    #[track_caller]
    pub fn wait(&self) -> ExitStatus {
        let ended = || self.child.borrow_mut().try_wait().unwrap();
        await_value("the command on the terminal to end", ended)
    }
}

fn adopt_terminal() -> io::Result<()> {
    setsid()?;
    // SAFETY: TIOCSCTTY takes an integer, not a pointer.
    match unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
