//! System calls that an old kernel lacks (ENOSYS) or an old seccomp profile forbids (EPERM).

use std::net::TcpStream;

use crate::support::{Puppet, await_that, ms, procfs, run, spawn};
use crate::trial::{AMPLE, Fault, Trial, Via, dismiss};

/// One test for each way to refuse, whose body gets the start of a shell line.
macro_rules! with_each_errno {
    ($name:ident, [$($facility:expr),+], $body:expr) => {
        mod $name {
            use super::*;

            fn denied_with(errno: &str) {
                let filters = [$(format!("deny {} {errno}", $facility)),+];
                ($body as fn(&str))(&filters.join(" "));
            }

            #[test]
            fn eperm() {
                isolate!();
                denied_with("EPERM");
            }

            #[test]
            fn enosys() {
                isolate!();
                denied_with("ENOSYS");
            }
        }
    };
}

with_each_errno!(no_pidfd_breaks_nothing, ["pidfd"], breaks_nothing);
with_each_errno!(
    a_pidfd_that_cannot_signal_breaks_nothing,
    [libc::SYS_pidfd_send_signal],
    breaks_nothing
);
with_each_errno!(
    losing_every_newer_call_at_once_breaks_nothing,
    ["pidfd", "netlink", libc::SYS_close_range, libc::SYS_clone3],
    breaks_nothing
);
with_each_errno!(a_drain_holds_without_sock_diag, ["netlink"], drain_holds);
with_each_errno!(a_port_is_found_without_sock_diag, ["netlink"], finds_port);
with_each_errno!(
    descriptors_are_let_go_without_close_range,
    [libc::SYS_close_range],
    lets_descriptors_go
);

fn breaks_nothing(launcher: &str) {
    let fault = Fault { launcher, ..Fault::default() };
    fault.breaks_no_promise();
}

/// Whether the connection is seen some other way or is unknown, the signal waits for the reserve.
fn drain_holds(launcher: &str) {
    let fault = Fault { launcher, options: "--drain --reserve 59400ms", ..Fault::default() };
    for via in Via::BOTH {
        let mut trial = Trial::ready(fault, via, AMPLE);
        trial.main.tell("serve=127.0.0.1:8080");
        let _client = TcpStream::connect("127.0.0.1:8080").unwrap();
        trial.request();
        trial.main.await_signal("TERM");
        let held = trial.since_request();
        assert!(held >= ms(600), "signalled after only {held:?}");
        trial.finish_in_time();
    }
}

fn finds_port(launcher: &str) {
    let server = Puppet::start("server obey serve=127.0.0.1:8080");
    let client = Puppet::start("client connect=127.0.0.1:8080");
    run(&format!("{launcher} lameduck stop --port 8080")).exits(0);
    assert!(!server.is_alive());
    dismiss(&client);
}

fn lets_descriptors_go(launcher: &str) {
    let holds_it = |pid| procfs::open_files(pid).iter().any(|it| it.ends_with("own"));

    let wrapper = spawn(&format!("{launcher} lameduck puppet app obey 9>own"));
    assert!(holds_it(Puppet::ready("app").pid()));
    await_that("the wrapper to close it", || !holds_it(wrapper.pid()));
    wrapper.signal("TERM");
    wrapper.wait().exits(0);

    let start = "lameduck start --pidfile pid --log log puppet daemon obey";
    run(&format!("{launcher} {start} 9>own")).exits(0);
    let daemon = Puppet::ready("daemon");
    assert!(!holds_it(daemon.pid()));
    assert!(!holds_it(procfs::parent(daemon.pid()).unwrap()));
    run(&format!("{launcher} lameduck stop --pidfile pid")).exits(0);
    assert!(!daemon.is_alive());
}
