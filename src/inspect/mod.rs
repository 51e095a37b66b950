//! Processes, threads and sockets as the kernel shows them.
//!
//! Reading `/proc` can be slow or block, so a shutdown calls these from worker threads.

pub(crate) mod activity;
pub(crate) mod census;
pub(crate) mod clean_up;
mod connections;
pub(crate) mod describe;
pub(crate) mod drain;
pub(crate) mod idle;
mod jobs;
pub mod jvm;
pub(crate) mod main_files;
pub(crate) mod network;
pub(crate) mod oom;
mod pid_scan;
pub(crate) mod platform;
pub(crate) mod ports;
pub mod proc_status;
pub(crate) mod process;
pub(crate) mod procfs;
pub(crate) mod program;
pub(crate) mod sample;
pub mod sock_diag;
pub(crate) mod socket;
pub mod tcp_table;
pub mod threads;
pub(crate) mod traffic;
pub(crate) mod tree;
pub mod unix_sockets;
