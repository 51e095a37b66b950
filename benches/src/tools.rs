//! The command lines of lameduck and its peers.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lameduck_bench::now;

/// The words of a command, or of the part that comes before the wrapped program.
pub type Words = Vec<String>;

pub struct Tools {
    lameduck: String,
    own_directory: PathBuf,
}

impl Tools {
    pub fn new(lameduck: String) -> Result<Self> {
        let mut own_directory = std::env::current_exe()?;
        own_directory.pop();
        Ok(Self { lameduck, own_directory })
    }

    pub fn lameduck(&self, args: &str) -> Words {
        words(self.lameduck.clone(), args)
    }

    /// One of the programs in `src/bin`.
    pub fn own(&self, name: &str, args: &str) -> Words {
        words(self.own_directory.join(name).display().to_string(), args)
    }

    /// lameduck as an image's entry point would have it.
    pub fn wrapper(&self) -> Words {
        self.lameduck("--grace 20s --")
    }

    /// A line with any option but `--grace` is read by clap, which costs time and memory.
    pub fn wrapper_with_options(&self) -> Words {
        self.lameduck("--grace 20s --drain --delay 2s -e 143 --")
    }

    /// lameduck, tini-static, dumb-init and catatonit, in that order.
    pub fn inits(&self) -> Result<[Words; 4]> {
        Ok([
            self.wrapper(),
            // Without -s it would spend time on a warning when it is not PID 1.
            peer("tini-static -s --")?,
            peer("dumb-init --")?,
            peer("catatonit --")?,
        ])
    }
}

/// Looks the program up now, so that the search is not part of its time.
pub fn peer(line: &str) -> Result<Words> {
    let (name, args) = line.split_once(' ').unwrap_or((line, ""));
    let path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
        .map(|directory| directory.join(name))
        .find(|path| path.is_file())
        .with_context(|| format!("{name} is not on PATH"))?;
    Ok(words(path.display().to_string(), args))
}

/// Every contender gets the same empty environment and no terminal.
pub fn command(words: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear();
    command.stdin(Stdio::null());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The seconds that a command takes from spawn to exit. It must succeed.
pub fn time(words: &Words) -> Result<f64> {
    let mut command = command(words);
    let start = now();
    let status = command.status()?;
    let taken = now() - start;
    ensure!(status.success(), "{command:?}: {status}");
    Ok(taken.as_secs_f64())
}

fn words(program: String, args: &str) -> Words {
    let args = args.split_whitespace().map(str::to_owned);
    [program].into_iter().chain(args).collect()
}
