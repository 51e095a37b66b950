//! A wrapper lives as long as its service, so its memory must not grow with use.

use anyhow::{Result, ensure};
use lameduck_bench::SIGNALS_PER_ANSWER;
use nix::errno::Errno;

use crate::kernel;
use crate::service::Service;
use crate::table::{Line, Unit};
use crate::tools::Tools;

pub fn signals(tools: &Tools) -> Result<Vec<Line>> {
    let what = "Private memory after 1,000,000 relayed signals";
    let mut sent = 0;
    let batches = 1_000_000 / SIGNALS_PER_ANSWER;
    // Real-time signals queue, so each one is relayed and counted.
    measure(tools, what, "echo", batches, |service| {
        for _ in 0..SIGNALS_PER_ANSWER {
            // SAFETY: the call takes no pointers.
            Errno::result(unsafe { libc::kill(service.wrapper().as_raw(), libc::SIGRTMIN()) })?;
        }
        sent += SIGNALS_PER_ANSWER;
        ensure!(service.word()? == sent, "the service's count is off");
        Ok(())
    })
}

pub fn orphans(tools: &Tools) -> Result<Vec<Line>> {
    let what = "Private memory after 100,000 reaped orphans";
    measure(tools, what, "orphans 1000 dead", 100, |service| {
        service.ask()?;
        service.time().map(drop)
    })
}

fn measure(
    tools: &Tools,
    what: &str,
    mode: &str,
    batches: u64,
    mut batch: impl FnMut(&mut Service) -> Result<()>,
) -> Result<Vec<Line>> {
    let mut service = Service::start(tools, &tools.wrapper(), mode)?;
    let mut memory_after = |batches| {
        (0..batches).try_for_each(|_| batch(&mut service))?;
        kernel::wait_until_asleep(service.wrapper())?;
        kernel::private_memory(service.wrapper())
    };
    let first = memory_after(1)?;
    let last = memory_after(batches - 1)?;
    let line = Line::new(what, Unit::Kilobytes, last, 1.0);
    Ok(vec![line.against("after 1,000", first)])
}
