//! Everything about one shutdown, drawn from a seed.

use std::time::Duration;

use fastrand::Rng;

use crate::support::ms;

#[derive(Debug)]
pub struct Plan {
    pub seed: u64,
    pub role: Role,
    /// The first is the main process, and a parent comes before its children.
    pub nodes: Vec<Node>,
    pub grace: Duration,
    /// The grace is far longer than any work, so nothing may be killed.
    pub ample: bool,
    pub request: Option<Request>,
    /// A real-time signal queues, which shows a repeat that TERM would merge.
    pub signal: &'static str,
    pub all: bool,
    pub without_pidfd: bool,
}

/// What lameduck is to the service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Wrapper,
    Pid1,
    Stop,
}

#[derive(Debug)]
pub struct Request {
    /// Otherwise the delay counts from the spawn of lameduck.
    pub after_birth: bool,
    pub delay: Duration,
    /// The pauses before further requests.
    pub repeats: Vec<Duration>,
}

#[derive(Debug)]
pub struct Node {
    pub parent: Option<usize>,
    pub birth: Birth,
    pub detaches: bool,
    /// When it exits unasked.
    pub lifetime: Option<Duration>,
    /// How long it takes to exit after a signal, if it does.
    pub work: Option<Duration>,
    pub code: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Birth {
    AtStart,
    /// Forked when its parent gets the stop signal.
    OnSignal,
}

impl Plan {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let role = [Role::Wrapper, Role::Wrapper, Role::Pid1, Role::Stop][rng.usize(..4)];
        let ample = rng.bool();
        let mut nodes: Vec<_> =
            (0..rng.usize(1..=8)).map(|number| Node::new(rng, number, ample)).collect();
        if role == Role::Stop {
            keep_attached(&mut nodes);
        }
        let is_asked = role == Role::Stop || nodes[0].lifetime.is_none() || rng.u8(..4) > 0;
        Self {
            seed,
            role,
            nodes,
            grace: ms(match rng.u8(..8) {
                _ if ample => 10_000,
                // Long enough for an early kill to stand out from the time that a kill takes.
                0 => 150,
                _ => rng.u64(1..30),
            }),
            ample,
            request: is_asked.then(|| Request::new(rng, role)),
            signal: ["TERM", "RTMIN+3"][rng.usize(..2)],
            all: rng.u8(..5) == 0,
            without_pidfd: rng.u8(..4) == 0,
        }
    }
}

impl Request {
    fn new(rng: &mut Rng, role: Role) -> Self {
        // The kernel drops what is sent to a PID 1 that is not yet listening.
        let after_birth = role != Role::Wrapper || rng.bool();
        Self {
            after_birth,
            delay: up_to(rng, if after_birth { 10 } else { 5 }),
            repeats: (0..rng.u8(..3)).map(|_| up_to(rng, 10)).collect(),
        }
    }
}

impl Node {
    fn new(rng: &mut Rng, number: usize, ample: bool) -> Self {
        let late = number > 0 && rng.u8(..6) == 0;
        Self {
            parent: (number > 0).then(|| rng.usize(..number)),
            birth: if late { Birth::OnSignal } else { Birth::AtStart },
            detaches: number > 0 && rng.u8(..3) == 0,
            lifetime: (rng.u8(..3) == 0).then(|| up_to(rng, 15)),
            work: (ample || rng.u8(..6) > 0).then(|| up_to(rng, 15) * rng.u32(..2)),
            code: rng.i32(0..100),
        }
    }
}

/// `stop` covers the descendants that it can see, so none may be orphaned before it has looked.
fn keep_attached(nodes: &mut [Node]) {
    for number in 0..nodes.len() {
        nodes[number].birth = Birth::AtStart;
        if let Some(parent) = nodes[number].parent {
            nodes[parent].lifetime = None;
        }
    }
}

fn up_to(rng: &mut Rng, milliseconds: u64) -> Duration {
    Duration::from_micros(rng.u64(..milliseconds * 1000))
}
