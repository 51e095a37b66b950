//! `status` on a large service, against the tools that list the same things.

use anyhow::Result;

use crate::sample::interleave;
use crate::service::{Service, Size};
use crate::table::{Line, Unit};
use crate::tools::{Tools, peer, time};

pub fn threads(tools: &Tools) -> Result<Vec<Line>> {
    let service = Service::loaded(tools, &[], Size::threads(10_000))?;
    let mut commands = [
        tools.lameduck(&format!("status {}", service.pid)),
        peer(&format!("ps -T -p {}", service.pid))?,
    ];
    let [ours, ps] = interleave(9, &mut commands, |words, _| time(words))?;
    Ok(vec![line("threads", ours).against("`ps -T`", ps)])
}

pub fn connections(tools: &Tools) -> Result<Vec<Line>> {
    let service = Service::loaded(tools, &[], Size::connections(10_000))?;
    // On loopback a plain ss also lists the clients' ends, so the filtered one is shown too.
    let mut commands = [
        tools.lameduck(&format!("status {}", service.pid)),
        peer("ss -tnp")?,
        peer(&format!("ss -tnp sport = :{}", service.port))?,
    ];
    let [ours, all, filtered] = interleave(5, &mut commands, |words, _| time(words))?;
    let line = line("connections", ours).against("`ss -tnp`", all);
    Ok(vec![line.beside("`ss -tnp sport = :PORT`", filtered)])
}

fn line(things: &str, time: f64) -> Line {
    let what = format!("`status` on 10,000 {things}");
    Line::new(what, Unit::Seconds, time, 0.5).aim(0.25)
}
