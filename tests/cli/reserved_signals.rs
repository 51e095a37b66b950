//! Signals 32 to 34, which a C library keeps for itself and a service may still use.

use crate::common::*;

fn send(pid: Pid, number: i32) {
    // SAFETY: kill takes no pointers.
    assert_eq!(unsafe { libc::kill(pid, number) }, 0);
}

/// The C library unblocks them while it starts the first thread, which a shutdown does.
#[test]
fn each_is_relayed_even_if_it_is_pending_when_a_thread_starts() {
    isolate!();
    for number in 32..=34 {
        let (wrapper, app) = wrap(&format!("--rewrite {number}:USR1"), "");
        wrapper.signal("STOP");
        wrapper.signal("TERM");
        (0..200).for_each(|_| send(wrapper.pid(), number));
        wrapper.signal("CONT");
        app.await_signal("TERM");
        app.await_signal("USR1");
        wrapper.await_saying("stopping");
        app.exit(0);
        wrapper.wait().exits(0);
    }
}
