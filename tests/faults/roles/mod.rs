//! Services that a puppet is too slow or too tame to play. As with the harness's own roles, the
//! test binary becomes one when it is run under that name.

mod flooder;
pub mod forker;
mod tree;

use std::env;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use nix::unistd::{ForkResult, Pid};

use crate::support::{files, sandbox};

/// A role that nobody kills stops its mischief after this long.
const STAMINA: Duration = Duration::from_secs(12);

type Role = fn(&[String]) -> !;

const ROLES: [(&str, Role); 4] = [
    ("breeder", forker::breed),
    ("hopper", forker::hop),
    ("flooder", flooder::main),
    ("tree", tree::main),
];

/// Puts the roles on the sandbox's `PATH`.
pub fn install() {
    for (name, _) in ROLES {
        let link = format!("{}/.bin/{name}", sandbox::root().display());
        if !files::exists(&link) {
            symlink(env::current_exe().unwrap(), link).unwrap();
        }
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = play;

extern "C" fn play() {
    let program = env::args_os().next().unwrap_or_default();
    let is_called = |name: &str| Path::new(&program).ends_with(name);
    if let Some((_, role)) = ROLES.iter().find(|(name, _)| is_called(name)) {
        assert!(sandbox::is_inside(), "roles run only in a sandbox");
        role(&env::args().skip(1).collect::<Vec<_>>());
    }
}

/// The child's pid, or `None` in the child.
fn fork() -> Option<Pid> {
    // SAFETY: a role runs before `main`, so it has one thread.
    match unsafe { nix::unistd::fork() }.unwrap() {
        ForkResult::Parent { child } => Some(child),
        ForkResult::Child => None,
    }
}

fn exit(code: i32) -> ! {
    // SAFETY: a role has no buffered output to lose.
    unsafe { libc::_exit(code) }
}
