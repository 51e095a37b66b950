//! What lameduck costs as an init, against the other three.

use std::time::Duration;

use anyhow::Result;
use lameduck_bench::now;
use nix::sys::signal::{Signal, kill};

use crate::kernel;
use crate::sample::interleave;
use crate::service::Service;
use crate::table::{Line, Unit};
use crate::tools::{Tools, Words, peer, time};

pub fn size(tools: &Tools) -> Result<Vec<Line>> {
    let kilobytes = |init: &Words| Ok(std::fs::metadata(&init[0])?.len() as f64 / 1e3);
    let [ours, tini, ..] = try_map(&tools.inits()?, kilobytes)?;
    let line = Line::new("Size of the binary", Unit::Kilobytes, ours, 1400.0);
    Ok(vec![line.aim(700.0).beside("tini-static", tini)])
}

pub fn startup(tools: &Tools) -> Result<Vec<Line>> {
    let [ours, tini, dumb, cata] = tools.inits()?;
    let mut commands = [Words::new(), tools.wrapper_with_options(), ours, tini, dumb, cata]
        .map(|init| [init, tools.own("noop", "")].concat());
    let [bare, wrapped @ ..] = interleave(1_500, &mut commands, |words, _| time(words))?;
    let overheads = wrapped.map(|time| time - bare);
    Ok(with_and_without_options("Start-up overhead", Unit::Seconds, overheads, 1.0, 0.5))
}

pub fn relay(tools: &Tools) -> Result<Vec<Line>> {
    let mut services = start_each(tools, &[], "echo")?;
    let warm = interleave(3_000, &mut services, |service, _| relay_time(service, Signal::SIGUSR1))?;
    // A real stop is the wrapper's first signal, so the code that it runs is not mapped in yet.
    let fresh = interleave(300, &mut tools.inits()?, |init, _| {
        let mut service = Service::start(tools, init, "echo")?;
        std::thread::sleep(Duration::from_millis(2));
        relay_time(&mut service, Signal::SIGTERM)
    })?;
    Ok(vec![
        compare("Relay of one SIGTERM by a fresh wrapper", Unit::Seconds, fresh, 1.3).aim(1.0),
        compare("Relay of SIGUSR1 by a warm wrapper", Unit::Seconds, warm, 1.5).aim(1.0),
    ])
}

fn relay_time(service: &mut Service, signal: Signal) -> Result<f64> {
    let sent = now();
    kill(service.wrapper(), signal)?;
    Ok((service.time()? - sent).as_secs_f64())
}

pub fn memory(tools: &Tools) -> Result<Vec<Line>> {
    // The stack's random offset moves the figure by a page, so one start is not enough.
    let [ours, tini, dumb, cata] = tools.inits()?;
    let mut inits = [tools.wrapper_with_options(), ours, tini, dumb, cata];
    let sizes = interleave(31, &mut inits, |init, _| {
        kernel::private_memory(Service::start(tools, init, "echo")?.wrapper())
    })?;
    Ok(with_and_without_options("Private memory (RssAnon)", Unit::Kilobytes, sizes, 1.25, 0.75))
}

pub fn idle(tools: &Tools) -> Result<Vec<Line>> {
    let services = start_each(tools, &[], "echo")?;
    let switches = || try_map(&services, |it| kernel::context_switches(it.wrapper()));
    let before = switches()?;
    std::thread::sleep(Duration::from_secs(6));
    let after = switches()?;
    let [ours, tini, dumb, cata] = std::array::from_fn(|index| after[index] - before[index]);
    let line = Line::new("Wake-ups in 6 idle seconds", Unit::Count, ours, 0.0)
        .beside("tini-static", tini)
        .beside("dumb-init", dumb)
        .beside("catatonit", cata);
    Ok(vec![line])
}

pub fn orphans(tools: &Tools) -> Result<Vec<Line>> {
    // dumb-init gets orphans only as PID 1.
    let as_pid_1 = peer("unshare --pid --fork --mount-proc")?;
    let cases = [
        ("running", "Reaping 3,000 orphans that exit at once"),
        ("dead", "Reaping 3,000 orphans that are dead already"),
    ];
    let lines = try_map(&cases, |(state, what)| {
        let mut services = start_each(tools, &as_pid_1, &format!("orphans 3000 {state}"))?;
        let times = interleave(9, &mut services, |service, _| {
            service.ask()?;
            Ok(service.time()?.as_secs_f64())
        })?;
        Ok(compare(what, Unit::Seconds, times, 1.1).aim(1.0))
    })?;
    Ok(lines.into())
}

fn start_each(tools: &Tools, prefix: &[String], mode: &str) -> Result<[Service; 4]> {
    try_map(&tools.inits()?, |init| Service::start(tools, &[prefix, init].concat(), mode))
}

fn compare(what: &str, unit: Unit, [ours, tini, dumb, cata]: [f64; 4], must: f64) -> Line {
    Line::new(what, unit, ours, must)
        .against("tini-static", tini)
        .beside("dumb-init", dumb)
        .beside("catatonit", cata)
}

fn with_and_without_options(
    what: &str,
    unit: Unit,
    figures: [f64; 5],
    must: f64,
    aim: f64,
) -> Vec<Line> {
    let [with_options, plain @ ..] = figures;
    let line = Line::new(format!("{what}, with four options"), unit, with_options, must);
    vec![compare(what, unit, plain, must).aim(aim), line.against("tini-static", plain[1]).aim(aim)]
}

fn try_map<T, U, const N: usize>(items: &[T; N], f: impl Fn(&T) -> Result<U>) -> Result<[U; N]> {
    let mapped: Vec<U> = items.iter().map(f).collect::<Result<_>>()?;
    Ok(mapped.try_into().ok().expect("mapping keeps the length"))
}
