//! Seeing whether a script passes the signal on, with workers that are suspended for it.

use crate::common::*;

const WORKER: &str = "puppet app default=CONT";

#[test]
fn a_worker_that_its_script_has_told_is_not_told_again() {
    isolate!();
    let traps =
        ["kill $p; wait $p", "kill $p; exit", "kill $p; sleep .1; exit", "env kill $p; exit"];
    for (shell, trap) in
        ["sh", "bash"].into_iter().flat_map(|shell| traps.map(|trap| (shell, trap)))
    {
        files::write("entry", format!("trap '{trap}' TERM; {WORKER} & p=$!; wait $p"));
        let (wrapper, app) = launch(&format!("lameduck -t 1h -- {shell} entry"));
        wrapper.signal("TERM");
        assert_ne!(app.await_signal("TERM"), wrapper.pid());
        app.gets_only(&["TERM"]);
        app.exit(0);
        wrapper.wait().omits("killed");
    }
}

#[test]
fn a_worker_that_its_script_has_left_untold_is_told_at_once_by_run_and_by_stop() {
    isolate!();
    for script in
        ["trap exit TERM; W & wait", "trap 'env true; exit' TERM; W & wait", "trap : TERM; W; true"]
    {
        files::write("entry", script.replace('W', &format!("{WORKER} obey")));
        let (wrapper, app) = launch("lameduck -t 1h -- bash entry");
        terminate(&wrapper).omits("killed");
        assert_eq!(app.signals(), ["TERM"], "{script}");
        // A suspended process whose group loses its parent would get SIGHUP.
        let (script, app) = launch("bash entry");
        stop("-t 1h", script.pid()).wait().exits(0);
        assert_eq!(app.signals(), ["TERM"]);
    }
}

#[test]
fn a_trap_that_waits_for_a_child_it_has_signalled_is_not_taken_for_a_deferred_one() {
    isolate!();
    // The suspended sleep stands for one that is slow to die, as on a busy machine.
    let trap = "trap 'kill $p; wait $p; kill $q; wait $q' TERM";
    let slow = "sleep 600 & p=$!; until grep -q sleep /proc/$p/comm; do :; done; kill -STOP $p";
    files::write("entry", format!("{trap}; {slow}; {WORKER} catch=INT & q=$!; wait"));
    let (wrapper, app) = launch("lameduck -t 1h -- bash entry");
    wrapper.signal("TERM");
    assert_ne!(app.await_signal("TERM"), wrapper.pid());
    app.gets_only(&["TERM"]);
}

#[test]
fn nothing_stays_suspended_if_lameduck_is_killed_while_it_watches() {
    isolate!();
    // A trap that never rests keeps the watch open.
    files::write(
        "entry",
        format!("trap 'kill -9 $(cat stop.pid); while :; do :; done' TERM; {WORKER} & wait"),
    );
    let (script, app) = launch("setsid sh -c 'sh entry; true'");
    let entry = procfs::parent(app.pid()).unwrap();
    let stop = spawn(&format!("sh -c 'echo $$ > stop.pid; exec lameduck stop {entry}'"));
    stop.wait().dies_of("KILL");
    signal::send(entry, "KILL");
    app.has_got(&[]);
    drop(script);
}

#[test]
fn stop_waits_for_a_clean_up_that_outlives_its_script_and_for_no_stranger() {
    isolate!();
    for clean_up in
        ["(sleep .3; echo saved >> journal)", "sh -c \"sleep .3; echo saved >> journal\""]
    {
        files::write("entry", format!("trap '{clean_up} & exit' TERM; puppet app obey & wait"));
        let (script, _) = launch("sh entry");
        stop("-t 1h", script.pid()).wait().exits(0);
        assert!(journal::has("saved"), "{clean_up}");
    }

    journal::clear();
    files::write("entry", "trap 'puppet trap; exit' TERM; puppet app obey & wait");
    let deploy = Puppet::start("deploy 'spawn=sh entry'");
    let stop = stop("-t 1h", procfs::parent(Puppet::ready("app").pid()).unwrap());
    let trap = Puppet::ready("trap");
    deploy.tell("spawn=sh -c 'puppet stranger &'");
    let stranger = Puppet::ready("stranger");
    trap.exit(0);
    await_that("the end of the script", || !trap.is_alive());
    stop.wait().exits(0);
    stranger.has_got(&[]);
}

#[test]
fn what_a_boot_script_starts_beside_the_service_is_no_clean_up_even_once_it_has_gone() {
    isolate!();
    files::write("entry", "trap 'puppet trap; exit' TERM; puppet app obey & wait");
    let boot = Puppet::start("boot 'spawn=sh entry'");
    let stop = stop("-t 1h", procfs::parent(Puppet::ready("app").pid()).unwrap());
    let trap = Puppet::ready("trap");
    boot.tell("spawn=puppet stranger");
    let stranger = Puppet::ready("stranger");
    boot.exit(0);
    boot.await_gone();
    trap.exit(0);
    stop.wait().exits(0);
    stranger.has_got(&[]);
}
