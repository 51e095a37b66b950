//! The captures are of tests/real/jvm/Scenes.java with `idle jobs fork-join deadlock`, and
//! `virtual` from JDK 21 on, taken half a second after SIGTERM.

use super::*;

macro_rules! capture {
    ($name:literal) => {
        include_str!(concat!("../../../tests/captured/", $name, ".txt"))
    };
}

const CAPTURES: [(u8, &str, &str); 4] = [
    (8, capture!("jdk8"), ""),
    (17, capture!("jdk17"), ""),
    (21, capture!("jdk21"), capture!("jdk21-all")),
    (25, capture!("jdk25"), capture!("jdk25-all")),
];

const SLEEP: &str = "java.lang.Thread.sleep(Native Method)";
const TAKE: &str = "java.util.concurrent.LinkedBlockingQueue.take(LinkedBlockingQueue.java:435)";
const PARK: &str = "jdk.internal.misc.Unsafe.park(Native Method)";
const POOL: &str =
    "java.util.concurrent.ThreadPoolExecutor.runWorker(ThreadPoolExecutor.java:1136)";
const HOOKS: &str = "java.lang.Shutdown.runHooks(Shutdown.java:130)";
const START: &str = "java.lang.Thread.run(Thread.java:840)";
const APP: &str = "com.acme.Ledger.flush(Ledger.java:88)";
const LIBRARY: &str = "org.springframework.amqp.Consumer.next(Consumer.java:5)";

fn captured() -> impl Iterator<Item = (u8, Vec<JavaThread>)> {
    let read = |(jdk, platform, all)| (jdk, PlatformThreads::parse(platform).unwrap().threads(all));
    CAPTURES.into_iter().map(read)
}

/// A dump of threads that are each a heading and its frames.
fn written(threads: &[(&str, &[&str])]) -> Vec<JavaThread> {
    let thread = |(heading, frames): &(&str, &[&str])| {
        let frames: String = frames.iter().map(|frame| format!("\tat {frame}\n")).collect();
        format!("{heading} prio=5\n{frames}\n")
    };
    let text = threads.iter().map(thread).collect::<String>() + "JNI global refs: 5\n";
    PlatformThreads::parse(&text).unwrap().threads("")
}

fn is_busy(frames: &[&str]) -> bool {
    written(&[("\"one\" #9", frames)])[0].is_busy
}

fn holders(threads: &[JavaThread]) -> Vec<&str> {
    let mut holders: Vec<_> = threads.iter().filter(|thread| thread.holds_up.is_some()).collect();
    holders.sort_by_key(|thread| thread.holds_up);
    holders.into_iter().map(|thread| thread.name.as_str()).collect()
}

#[test]
fn on_every_jdk_the_busy_workers_are_exactly_the_jobs() {
    for (jdk, threads) in captured() {
        let jobs: Vec<_> = threads.iter().filter(|it| it.is_worker && it.is_busy).collect();
        assert_eq!(jobs.len(), if jdk < 21 { 4 } else { 6 }, "JDK {jdk}: {jobs:#?}");
        for job in jobs {
            assert!(
                job.frame.as_ref().unwrap().starts_with("Scenes.process(Scenes.java:"),
                "{job:?}"
            );
            assert_eq!(job.native_id.is_none(), job.name.starts_with("task-"), "{job:?}");
        }
    }
}

#[test]
fn on_every_jdk_threads_that_wait_for_work_are_idle_and_the_jvms_own_are_left_out() {
    for (jdk, threads) in captured() {
        let is_busy = |name| threads.iter().find(|it| it.name == name).map(|it| it.is_busy);
        for name in
            ["fixed-1", "cached-1", "scheduling-1", "timer", "consumer", "server-1", "server-2"]
        {
            assert_eq!(is_busy(name), Some(false), "JDK {jdk}: {name}");
        }
        for name in ["Finalizer", "SIGTERM handler", "Attach Listener", "VM Thread"] {
            assert_eq!(is_busy(name), None, "JDK {jdk}: {name}");
        }
    }
}

#[test]
fn on_every_jdk_the_hook_comes_first_and_the_deadlock_is_seen() {
    for (jdk, threads) in captured() {
        assert_eq!(holders(&threads), ["ledger-shutdown-hook", "debit", "credit"], "JDK {jdk}");
        assert!(threads.iter().any(|it| it.name == "debit" && it.is_deadlocked), "JDK {jdk}");
    }
}

#[test]
fn only_jdk_21_and_later_are_asked_for_virtual_threads() {
    for (jdk, platform, _) in CAPTURES {
        assert_eq!(PlatformThreads::parse(platform).unwrap().may_lack_virtual_threads(), jdk >= 21);
    }
}

#[test]
fn a_dump_that_was_cut_off_is_none() {
    let (_, whole, _) = CAPTURES[1];
    assert!(PlatformThreads::parse(&whole[..whole.len() / 2]).is_none());
}

#[test]
fn a_task_on_a_queue_may_be_waiting_for_a_reply() {
    assert!(is_busy(&[PARK, TAKE, APP, POOL]));
    assert!(is_busy(&[PARK, TAKE, LIBRARY, APP]));
    let body = "jdk.internal.net.http.ResponseSubscribers$HttpResponseInputStream.read(A.java:1)";
    assert!(is_busy(&[PARK, TAKE, body, APP]));
}

#[test]
fn a_librarys_own_loop_is_idle_but_its_sleep_in_a_task_may_be_a_retry() {
    assert!(!is_busy(&[PARK, TAKE, LIBRARY, POOL]));
    assert!(!is_busy(&[SLEEP, LIBRARY]));
    assert!(is_busy(&[SLEEP, LIBRARY, POOL]));
}

#[test]
fn a_stack_too_deep_to_show_its_pool_counts_as_a_workers() {
    assert!(written(&[("\"one\" #9", &[APP; 1024])])[0].is_worker);
}

#[test]
fn a_virtual_thread_that_has_not_run_yet_is_a_job() {
    let dump = PlatformThreads::parse("\nJNI global refs: 5").unwrap();
    let [thread] = &dump.threads("#31 \"\" virtual\n\n")[..] else { panic!("one thread") };
    assert_eq!((thread.name.as_str(), thread.is_busy, thread.is_worker), ("#31", true, true));
}

#[test]
fn a_hook_that_waits_is_named_with_the_jobs_and_one_that_works_alone() {
    let stopping = |hook: &[&str]| {
        written(&[
            ("\"main\" #1", &[SLEEP, APP]),
            ("\"job-1\" #20", &[SLEEP, APP, POOL]),
            ("\"SIGTERM handler\" #30 daemon", &[HOOKS]),
            ("\"hook\" #21", hook),
            ("\"started-by-the-hook\" #31", &[PARK, TAKE, APP]),
        ])
    };
    assert_eq!(holders(&stopping(&[PARK, APP])), ["hook", "job-1"]);
    assert_eq!(holders(&stopping(&[SLEEP, APP])), ["hook"]);
}

#[test]
fn main_is_named_only_when_a_hook_joins_it() {
    let stopping = |waiting: &str| {
        written(&[
            ("\"main\" #1", &[SLEEP, APP]),
            ("\"SIGTERM handler\" #30 daemon", &[HOOKS]),
            ("\"hook\" #21", &[PARK, waiting, APP]),
        ])
    };
    assert_eq!(holders(&stopping("java.lang.Thread.join(Thread.java:1)")), ["hook", "main"]);
    assert_eq!(holders(&stopping(TAKE)), ["hook"]);
}

#[test]
fn a_jvm_that_is_not_exiting_is_held_up_by_its_non_daemon_threads() {
    let ticker: (_, &[&str]) = ("\"ticker\" #8 daemon", &[SLEEP, APP]);
    let idle: (_, &[&str]) = ("\"pool-1\" #9", &[PARK, TAKE, POOL]);
    assert_eq!(holders(&written(&[ticker, idle, ("\"export\" #10", &[SLEEP, APP])])), ["export"]);
    assert_eq!(holders(&written(&[ticker, idle])), ["pool-1"]);
}

#[test]
fn names_and_frames_are_escaped_and_bounded() {
    let frame = format!("a.\x1b[2J{}", "b".repeat(9999));
    let [thread] = &written(&[("\"say \"hi\" #1 \x1b[2J\" #9", &[&frame])])[..] else { panic!() };
    assert_eq!(thread.name, r#"say "hi" #1 \u{1b}[2J"#);
    assert!(
        thread.frame.as_ref().is_some_and(|frame| frame.len() < 300 && !frame.contains('\x1b'))
    );
}

#[test]
fn a_name_may_have_line_breaks() {
    let threads = written(&[("\"job-\nx1\" #9", &[SLEEP, APP]), ("\"other\" #10", &[SLEEP, APP])]);
    assert_eq!([&threads[0].name, &threads[1].name], [r"job-\nx1", "other"]);
}

#[test]
fn a_thread_that_the_jdk_has_started_for_one_task_is_a_worker() {
    let is_worker =
        |first| written(&[("\"Thread-0\" #9", &[SLEEP, APP, first, START])])[0].is_worker;
    assert!(is_worker("java.util.concurrent.CompletableFuture$Completion.run(A.java:1)"));
    assert!(is_worker("java.util.concurrent.SubmissionPublisher$ConsumerTask.run(A.java:1)"));
    assert!(!is_worker(APP));
}

#[test]
fn a_virtual_task_with_frames_of_the_jdk_alone_is_busy_and_an_idle_worker_is_not() {
    let is_busy = |frame: &str| {
        let all = format!("#31 \"job\" virtual\n      {PARK}\n      {frame}\n      {POOL}\n");
        PlatformThreads::parse("\nJNI global refs: 5").unwrap().threads(&all)[0].is_busy
    };
    assert!(is_busy("java.lang.ProcessImpl.waitFor(ProcessImpl.java:425)"));
    assert!(!is_busy("java.util.concurrent.ThreadPoolExecutor.getTask(A.java:1)"));
}

#[test]
fn a_hook_that_wants_a_monitor_is_named_with_its_owner() {
    let [wants, holds] =
        ["waiting to lock", "locked"].map(|how| format!("{APP}\n\t- {how} <0x1> (a A)"));
    let threads = written(&[
        ("\"job-1\" #20", &[SLEEP, APP, POOL]),
        ("\"waiter\" #22", &["java.lang.Object.wait(Native Method)", &holds]),
        ("\"owner\" #23", &[SLEEP, &holds]),
        ("\"SIGTERM handler\" #30 daemon", &[HOOKS]),
        ("\"hook\" #21 prio=5\n   java.lang.Thread.State: BLOCKED", &[&wants]),
    ]);
    assert_eq!(holders(&threads), ["hook", "owner"]);
}

#[test]
fn tasks_at_work_come_before_those_that_are_parked() {
    let threads = written(&[
        ("\"conn\" #20", &[PARK, TAKE, APP, POOL]),
        ("\"job\" #21", &[SLEEP, APP, POOL]),
    ]);
    assert_eq!(holders(&threads), ["job", "conn"]);
}

#[test]
fn the_hook_is_named_when_a_virtual_thread_has_called_exit() {
    let platform = format!("\"hook\" #21 prio=5\n\tat {SLEEP}\n\tat {APP}\n\nJNI global refs: 5");
    let all = format!("#31 \"quitter\" virtual\n      {HOOKS}\n      {APP}\n");
    assert_eq!(holders(&PlatformThreads::parse(&platform).unwrap().threads(&all)), ["hook"]);
}

#[test]
fn a_namesake_that_sleeps_is_in_no_deadlock() {
    let thread = |id, top| format!("\"worker\" #{id} prio=5\n\tat {top}\n\tat {APP}\n\n");
    let text = thread(8, PARK) + &thread(9, SLEEP) + "JNI global refs: 5\n\n\"worker\":\n";
    let threads = PlatformThreads::parse(&text).unwrap().threads("");
    assert_eq!([threads[0].is_deadlocked, threads[1].is_deadlocked], [true, false]);
}
