//! What counts as a request to stop, and which signal the service then gets.

use crate::common::*;

#[test]
fn term_and_int_reach_the_service_as_they_came() {
    isolate!();
    for name in ["TERM", "INT"] {
        let (wrapper, app) = wrap("", "");
        wrapper.signal(name);
        assert_eq!(app.await_signal(name), wrapper.pid());
        wrapper.await_saying(&format!("SIG{name} received"));
        app.has_got(&[name]);
        app.exit(0);
        wrapper.wait().exits(0);
    }
}

#[test]
fn the_word_run_is_optional() {
    isolate!();
    let (wrapper, _) = wrap("run --grace 1m", "obey");
    terminate(&wrapper).exits(0).says("stopped");
}

#[test]
fn the_stop_signal_can_be_chosen() {
    isolate!();
    let (wrapper, app) = wrap("--signal QUIT", "on=QUIT:exit=0");
    terminate(&wrapper).exits(0);
    assert_eq!(app.signals(), ["QUIT"]);
}

#[test]
fn a_signal_has_many_spellings() {
    isolate!();
    let spellings = ["USR1", "SIGUSR1", "usr1", "sigusr1", "10"].map(|it| (it, "USR1"));
    let real_time = ["RTMIN+3", "SIGRTMIN+3", "rtmin+3", "37"].map(|it| (it, "RTMIN+3"));
    for (spelling, name) in spellings.into_iter().chain(real_time) {
        let steps = format!("on={name}:exit=0");
        let (wrapper, app) = wrap(&format!("--signal {spelling}"), &steps);
        terminate(&wrapper).exits(0);
        assert_eq!(app.signals(), [name], "{spelling}");
    }
}

#[test]
fn receiving_the_chosen_stop_signal_is_a_request() {
    isolate!();
    let (wrapper, app) = wrap("--signal WINCH --grace 200ms --reserve 0", "");
    wrapper.signal("WINCH");
    wrapper.wait().exits(KILLED).says("SIGWINCH received");
    assert!(!app.is_alive());
}

#[test]
fn stop_on_replaces_the_list_of_requests() {
    isolate!();
    let (wrapper, app) = wrap("--stop-on HUP,USR2", "");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    wrapper.signal("USR2");
    wrapper.await_saying("SIGUSR2 received");
    app.await_signal("USR2");
    app.exit(0);
    wrapper.wait().exits(0).omits("SIGTERM received");
}

#[test]
fn stop_on_none_relays_term_and_sets_no_deadline() {
    isolate!();
    let (wrapper, app) = wrap("--stop-on none --grace 50ms", "");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    wrapper.signal("INT");
    app.await_signal("INT");
    app.gets_only(&["TERM", "INT"]);
    app.exit(0);
    wrapper.wait().exits(0).says_nothing();
}

#[test]
fn further_requests_are_not_passed_on() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    wrapper.signal("TERM");
    app.await_signal("TERM");
    for name in ["TERM", "INT", "RTMIN+1"] {
        wrapper.signal(name);
    }
    app.await_signal("RTMIN+1");
    app.gets_only(&["TERM", "RTMIN+1"]);
    app.exit(0);
    let stderr = wrapper.wait().exits(0).stderr;
    assert_eq!(stderr.matches("stopping").count(), 1, "{stderr}");
}

#[test]
fn a_second_int_that_is_no_ctrl_c_kills_nothing() {
    isolate!();
    let (wrapper, app) = wrap("", "");
    wrapper.signal("INT");
    wrapper.await_saying("left");
    pause();
    wrapper.signal("INT");
    app.gets_only(&["INT"]);
}

#[test]
fn a_suspended_service_is_continued_to_take_its_stop_signal() {
    isolate!();
    let (wrapper, app) = wrap("", "obey");
    app.signal("STOP");
    procfs::await_state(app.pid(), 'T');
    terminate(&wrapper).exits(0);
    assert_eq!(app.signals()[0], "TERM");
}

#[test]
fn a_delay_holds_the_stop_signal_back() {
    isolate!();
    let (wrapper, _) = wrap("--grace 1m --delay 400ms", "obey");
    takes(ms(400), || terminate(&wrapper)).exits(0);
}

#[test]
fn other_signals_are_relayed_during_the_delay() {
    isolate!();
    let (wrapper, app) = wrap("--grace 1h --delay 1m", "");
    wrapper.signal("TERM");
    wrapper.await_saying("received");
    wrapper.signal("TERM");
    wrapper.signal("HUP");
    app.await_signal("HUP");
    app.gets_only(&["HUP"]);
}

#[test]
fn the_delay_ends_the_moment_the_service_is_gone() {
    isolate!();
    let (wrapper, app) = wrap("--grace 1h --delay 1m", "");
    wrapper.signal("TERM");
    wrapper.await_saying("received");
    app.exit(3);
    wrapper.wait().exits(3);
}
