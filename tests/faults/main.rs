//! Shutdowns on a machine in trouble. Under every fault, lameduck must keep three promises:
//!
//! 1. Nothing outside the service is signalled.
//! 2. The stop signal reaches the main process, then each survivor, once.
//! 3. SIGKILL comes at the deadline, neither sooner nor later, and covers the whole service.
//!
//! Where a fault makes one impossible, lameduck must say so. `trial` checks the promises, and
//! `random` checks them on thousands of seeded trees. Each other module is one kind of fault.
//!
//! The ignored tests are heavy, or need root and the cgroup v1 pids, memory and freezer.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod cgroup;
mod roles;
mod trial;

mod descriptors;
mod floods;
mod forking;
mod memory;
mod proc_mount;
mod random;
mod seccomp;
mod stderr;
mod suspension;
mod tasks;
mod throttle;
mod users;
