//! Which threads keep a JVM from exiting.

use super::dump::Stack;

/// Positions in `stacks`, which are in the order of their start. The likeliest cause comes first.
pub fn find(stacks: &[&Stack]) -> Vec<usize> {
    let those = |rule: &dyn Fn(usize, &Stack) -> bool| -> Vec<usize> {
        (0..stacks.len()).filter(|&at| rule(at, stacks[at])).collect()
    };
    let deadlocked = those(&|_, stack| stack.is_deadlocked);
    let is_task = |stack: &Stack| stack.is_worker() && stack.is_busy();
    // A server may have thousands of virtual threads that only wait for their clients.
    let tasks = [false, true]
        .map(|is_parked| those(&|_, stack| is_task(stack) && stack.is_parked() == is_parked))
        .concat();

    let runs_hooks = |stack: &&Stack| stack.has_any(&["java.lang.Shutdown.runHooks("]);
    let groups = match stacks.iter().position(runs_hooks) {
        Some(runner) => {
            // A hook was created before some thread that started earlier than it did. A virtual
            // thread has no place in that order, so any thread but a worker may have followed it.
            let is_virtual = stacks[runner].is_virtual;
            let newest = stacks[..=runner].iter().map(|stack| stack.id).max().unwrap_or(0);
            let is_late = |at, stack: &Stack| match is_virtual {
                true => !stack.is_worker() && stack.own_frame().is_some() && stack.name != "main",
                false => at > runner && !stack.is_virtual,
            };
            let hooks = first_of([
                those(&|at, stack| is_late(at, stack) && stack.id < newest && !is_virtual),
                those(&|at, stack| is_late(at, stack) && stack.is_busy()),
            ]);
            let waits = hooks.is_empty() || hooks.iter().any(|&at| stacks[at].waits_for_another());
            let is_other =
                |at, stack: &Stack| at != runner && !hooks.contains(&at) && stack.is_busy();
            // `main` often sleeps for good once it has started everything, so it needs a join.
            let joins = hooks.iter().any(|&at| stacks[at].has_any(&["java.lang.Thread.join("]));
            let others = those(&|at, stack| is_other(at, stack) && stack.name != "main");
            let main = those(&|at, stack| is_other(at, stack) && joins);
            let wanted: Vec<_> = hooks.iter().filter_map(|&at| stacks[at].wanted_monitor).collect();
            // A thread in `wait` has let go of the monitor that it is shown with.
            let owners = those(&|_, stack| {
                let skipped = usize::from(stack.has_any(&["java.lang.Object.wait"]));
                stack.monitors.iter().skip(skipped).any(|monitor| wanted.contains(monitor))
            });
            let awaited = match waits && deadlocked.is_empty() {
                true => first_of([owners, tasks, others, main]),
                false => Vec::new(),
            };
            [hooks, deadlocked, awaited]
        }
        // It has not begun to exit, and does so by itself only after its last non-daemon thread.
        None => {
            let busy = those(&|_, stack| !stack.is_daemon && stack.is_busy());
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
