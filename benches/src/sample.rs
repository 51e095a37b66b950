//! Interleaved measurement, so that a change in the machine's load hits every contender alike.

use anyhow::{Context, Result};

/// The median of `measure(contender, round)` for each contender.
pub fn interleave<T, const N: usize>(
    rounds: usize,
    contenders: &mut [T; N],
    mut measure: impl FnMut(&mut T, usize) -> Result<f64>,
) -> Result<[f64; N]> {
    let medians = interleave_many(rounds, contenders, |it, round| Ok([measure(it, round)?]))?;
    Ok(medians.map(|[median]| median))
}

/// As [`interleave`], where one run yields several figures.
pub fn interleave_many<T, const N: usize, const FIGURES: usize>(
    rounds: usize,
    contenders: &mut [T; N],
    mut measure: impl FnMut(&mut T, usize) -> Result<[f64; FIGURES]>,
) -> Result<[[f64; FIGURES]; N]> {
    let rounds = match std::env::var("ROUNDS") {
        Ok(text) => text.parse::<std::num::NonZeroUsize>().context("ROUNDS")?.get(),
        Err(_) => rounds,
    };
    let mut samples = [const { Vec::new() }; N];
    let mut order: [usize; N] = std::array::from_fn(|index| index);
    for round in 0..rounds {
        // A run inherits warm caches or unfinished clean-up from the one before it.
        fastrand::shuffle(&mut order);
        for index in order {
            samples[index].push(measure(&mut contenders[index], round)?);
        }
    }
    Ok(samples.map(|runs| {
        std::array::from_fn(|figure| median(runs.iter().map(|run| run[figure]).collect()))
    }))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
