//! Runs one test in namespaces and a directory of its own.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use nix::sys::{prctl, signal::Signal};
use nix::unistd::geteuid;

use super::roles;

const ROOT_VARIABLE: &str = "SANDBOX";

/// The first line of every test: what follows it runs inside the sandbox.
macro_rules! isolate {
    () => {
        if !$crate::support::sandbox::is_inside() {
            return $crate::support::sandbox::run_this_test_inside();
        }
    };
}

pub fn is_inside() -> bool {
    env::var_os(ROOT_VARIABLE).is_some()
}

/// The test's working directory.
pub fn root() -> PathBuf {
    env::var_os(ROOT_VARIABLE).expect("the test must begin with isolate!()").into()
}

/// Lets every user run the programs and write to the directory, wherever the checkout is.
pub fn open_to_all_users() {
    super::run(
        r#"sh -ec 'for link in .bin/lameduck .bin/puppet .bin/deny; do
            cp --remove-destination "$(readlink "$link")" "$link"; chmod 755 "$link"
        done; chmod 777 .'"#,
    )
    .exits(0);
}

pub fn run_this_test_inside() {
    let test = thread::current().name().expect("a test's name").to_owned();
    let directory = tempfile::Builder::new().prefix("sandbox").tempdir();
    let directory = directory.expect("a temporary directory");
    let root = directory.path().canonicalize().unwrap();
    furnish(&root);

    let output = unshare(&root)
        .arg(root.join(".bin").join(roles::INIT))
        .arg(env::current_exe().unwrap())
        .args(["--exact", &test, "--include-ignored", "--nocapture"])
        .output()
        .expect("unshare, from util-linux");
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() && stdout.contains(" 1 passed") {
        return;
    }
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    show_evidence(&root);
    panic!("{test} failed in its sandbox ({})", output.status);
}

fn furnish(root: &Path) {
    let bin = root.join(".bin");
    fs::create_dir(&bin).unwrap();
    fs::create_dir(root.join(".output")).unwrap();
    symlink(lameduck(), bin.join("lameduck")).unwrap();
    for role in roles::ALL {
        symlink(env::current_exe().unwrap(), bin.join(role)).unwrap();
    }
    let journal = root.join("journal");
    fs::write(&journal, "").unwrap();
    fs::set_permissions(&journal, PermissionsExt::from_mode(0o666)).unwrap();
    fs::set_permissions(&bin, PermissionsExt::from_mode(0o755)).unwrap();
}

fn lameduck() -> PathBuf {
    let path = env::var_os("LAMEDUCK_BIN").filter(|path| !path.is_empty());
    let path = path.unwrap_or_else(|| env!("CARGO_BIN_EXE_lameduck").into());
    fs::canonicalize(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"))
}

fn unshare(root: &Path) -> Command {
    let mut command = Command::new("unshare");
    if !geteuid().is_root() {
        command.arg("--map-root-user");
    }
    let path = format!("{}/.bin:{}", root.display(), env::var("PATH").unwrap());
    command
        .args(["--pid", "--fork", "--kill-child", "--mount-proc", "--net"])
        .current_dir(root)
        .stdin(Stdio::null())
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| name == "LLVM_PROFILE_FILE"))
        .env(ROOT_VARIABLE, root)
        .env("PATH", path);
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
    command
}

/// Prints the journal and the end of what the last commands wrote.
fn show_evidence(root: &Path) {
    let outputs = fs::read_dir(root.join(".output")).unwrap();
    let mut paths: Vec<_> = outputs.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.push(root.join("journal"));
    for path in &paths[paths.len().saturating_sub(19)..] {
        let bytes = fs::read(path).unwrap_or_default();
        let end = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(3000)..]);
        if !end.is_empty() {
            let name = path.file_name().unwrap().display();
            eprintln!("[{name}]\n{}", end.trim_end());
        }
    }
}
