//! Which threads keep a JVM from exiting.

use super::activity::Doing;
use super::dump::Stack;

/// Positions in `stacks`, which are in the order of their start. The likeliest cause comes first.
pub fn find(stacks: &[&Stack], doing: &[Doing]) -> Vec<usize> {
    let those = |rule: &dyn Fn(usize, &Stack) -> bool| -> Vec<usize> {
        (0..stacks.len()).filter(|&at| rule(at, stacks[at])).collect()
    };
    let deadlocked = those(&|_, stack| stack.is_deadlocked);
    let is_task = |at: usize| doing[at].is_worker && doing[at].is_busy;
    // A server may have thousands of virtual threads that only wait for their clients.
    let tasks = [false, true]
        .map(|is_parked| those(&|at, stack| is_task(at) && stack.is_parked() == is_parked))
        .concat();

    let groups = match doing.iter().position(|doing| doing.runs_hooks) {
        Some(runner) => {
            // A hook was created before some thread that started earlier than it did. A virtual
            // thread has no place in that order, so any thread but a worker may have followed it.
            let is_virtual = stacks[runner].is_virtual;
            let newest = stacks[..=runner].iter().map(|stack| stack.id).max().unwrap_or(0);
            let is_late = |at: usize, stack: &Stack| match is_virtual {
                true => !doing[at].is_worker && doing[at].frame.is_some() && stack.name != "main",
                false => at > runner && !stack.is_virtual,
            };
            let hooks = first_of([
                those(&|at, stack| is_late(at, stack) && stack.id < newest && !is_virtual),
                those(&|at, stack| is_late(at, stack) && doing[at].is_busy),
            ]);
            let waits = hooks.is_empty() || hooks.iter().any(|&at| stacks[at].waits_for_another());
            let is_other = |at: usize| at != runner && !hooks.contains(&at) && doing[at].is_busy;
            // `main` often sleeps for good once it has started everything, so it needs a join.
            let joins = hooks.iter().any(|&at| stacks[at].has_any(&["java.lang.Thread.join("]));
            let others = those(&|at, stack| is_other(at) && stack.name != "main");
            let main = those(&|at, _| is_other(at) && joins);
            let wanted: Vec<_> = hooks.iter().filter_map(|&at| stacks[at].wanted_monitor).collect();
            // A thread in `wait` has let go of the monitor that it is shown with.
            let owners = those(&|_, stack| {
                let waits = stack
                    .frames
                    .first()
                    .is_some_and(|top| top.starts_with("java.lang.Object.wait"));
                stack.monitors.iter().skip(waits.into()).any(|monitor| wanted.contains(monitor))
            });
            let awaited = match waits && deadlocked.is_empty() {
                true => first_of([owners, tasks, others, main]),
                false => Vec::new(),
            };
            [hooks, deadlocked, awaited]
        }
        // It has not begun to exit, and does so by itself only after its last non-daemon thread.
        None => {
            let busy = those(&|at, stack| !stack.is_daemon && doing[at].is_busy);
            let idle = those(&|_, stack| !stack.is_daemon && !stack.frames.is_empty());
            [deadlocked, tasks.clone(), first_of([busy, tasks, idle])]
        }
    };
    let mut seen = vec![false; stacks.len()];
    groups.into_iter().flatten().filter(|&at| !std::mem::replace(&mut seen[at], true)).collect()
}

/// The first list that is not empty.
fn first_of<const N: usize>(lists: [Vec<usize>; N]) -> Vec<usize> {
    lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default()
}
