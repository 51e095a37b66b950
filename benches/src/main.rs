//! Times lameduck against its peers. Start it through `benches/run`, which supplies the
//! namespaces and passes lameduck's path before the names of the rows.
//!
//! - `rows/`: what is measured, one file a topic
//! - `service`: starts `bin/service` and talks to it
//! - `tools`: the command lines of lameduck and its peers
//! - `kernel`: what a process costs, as the kernel counts it
//! - `sample`, `table`: interleaved medians, and how they are printed

mod kernel;
mod rows;
mod sample;
mod service;
mod table;
mod tools;

use anyhow::{Context, Result, ensure};
use nix::unistd::alarm;

use rows::ROWS;
use tools::Tools;

/// SIGALRM ends a row that hangs, and the namespace's end takes its processes along.
const ROW_TIMEOUT_SECONDS: u32 = 600;

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let tools = Tools::new(args.next().context("start this through benches/run")?)?;
    let wanted: Vec<String> = args.collect();
    if wanted == ["--list"] {
        ROWS.iter().for_each(|(name, _)| println!("{name}"));
        return Ok(());
    }
    for prefix in &wanted {
        let known = ROWS.iter().any(|(name, _)| name.starts_with(prefix));
        ensure!(known, "no row starts with {prefix:?}: see --list");
    }

    println!("{}", table::HEADER);
    let mut failed = Vec::new();
    for (name, measure) in ROWS {
        if wanted.is_empty() || wanted.iter().any(|prefix| name.starts_with(prefix)) {
            alarm::set(ROW_TIMEOUT_SECONDS);
            match measure(&tools) {
                Ok(lines) => lines.iter().for_each(|line| println!("| {name} {line}")),
                Err(error) => failed.push(format!("{name}: {error:#}")),
            }
        }
    }
    ensure!(failed.is_empty(), "not measured:\n{}", failed.join("\n"));
    Ok(())
}
