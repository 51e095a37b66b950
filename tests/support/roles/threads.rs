//! A puppet's named threads.

use std::ffi::CString;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::prctl;
use nix::sys::signal::{SigSet, SigmaskHow};

#[derive(Clone, Copy)]
pub enum Activity {
    /// Waits with a timeout, as a job in `Thread.sleep` does.
    Busy,
    /// Waits without one, as an idle worker of a pool does.
    Parked,
}

pub struct NamedThread {
    pub name: Vec<u8>,
    orders: Sender<Activity>,
    handle: JoinHandle<()>,
}

impl NamedThread {
    pub fn start(name: &[u8], mut activity: Activity) -> Self {
        let (orders, inbox) = mpsc::channel();
        let (named, has_its_name) = mpsc::channel();
        let kernel_name = CString::new(name).unwrap();
        let handle = spawn_without_signals(move || {
            prctl::set_name(&kernel_name).unwrap();
            named.send(()).unwrap();
            loop {
                let order = match activity {
                    Activity::Busy => inbox.recv_timeout(Duration::from_secs(3600)),
                    Activity::Parked => inbox.recv().map_err(RecvTimeoutError::from),
                };
                let Ok(next) = order else { return };
                activity = next;
            }
        });
        has_its_name.recv().unwrap();
        Self { name: name.to_vec(), orders, handle }
    }

    pub fn switch_to(&self, activity: Activity) {
        self.orders.send(activity).unwrap();
    }

    pub fn end(self) {
        drop(self.orders);
        self.handle.join().unwrap();
    }
}

/// Signals must all reach the thread that takes steps, or one could be recorded late.
pub fn spawn_without_signals(work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK);
    let handle = thread::spawn(work);
    mask.unwrap().thread_set_mask().unwrap();
    handle
}
