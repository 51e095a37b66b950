//! Shutdowns of seeded random trees, with requests that race the spawn, the exit and the deadline.
//!
//! A seed fixes the plan but not the scheduler. To chase a failure, repeat its seed in `shut_down`.

mod judge;
pub mod plan;
mod play;
pub mod record;

use std::panic::{AssertUnwindSafe, catch_unwind};

use nix::unistd::alarm;

use crate::roles;
use crate::support::{Puppet, journal};
use plan::Plan;

fn shut_down(seeds: impl Iterator<Item = u64>) {
    roles::install();
    let bystander = Puppet::start("bystander");
    for seed in seeds {
        // The sandbox's time limit is for one shutdown here, not for all.
        alarm::set(60);
        journal::clear();
        let plan = Plan::new(seed);
        let mut outcome = None;
        let passed = catch_unwind(AssertUnwindSafe(|| {
            judge::judge(&plan, outcome.insert(play::play(&plan, &bystander)));
            bystander.has_got(&[]);
        }));
        assert!(passed.is_ok(), "{plan:?}\n{outcome:?}");
    }
}

#[test]
fn two_hundred_shutdowns_keep_the_promises() {
    isolate!();
    shut_down(5_000..5_200);
}

#[test]
#[ignore = "takes minutes"]
fn five_thousand_shutdowns_keep_the_promises_first_half() {
    isolate!();
    shut_down(0..2_500);
}

#[test]
#[ignore = "takes minutes"]
fn five_thousand_shutdowns_keep_the_promises_second_half() {
    isolate!();
    shut_down(2_500..5_000);
}
