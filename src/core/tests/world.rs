//! A simulated machine: a service of one process, its wrapper, and a `stop`. Readings take no time.

use std::collections::{BTreeMap, VecDeque};

use super::{MAIN, WRAPPER, member, ms};
use crate::core::*;
use crate::signal::Signal;
use crate::sys::process::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    Wrapper,
    Caller,
}

/// Times are milliseconds from the request.
#[derive(Clone, Debug, Default)]
pub struct Story {
    pub wrapper: Option<Plan>,
    /// Without a caller, the request is a TERM for the wrapper.
    pub caller: Option<Plan>,
    pub platform: Option<Platform>,
    /// How long the service takes to exit once it is told. `None` never does.
    pub save: Option<u64>,
    /// How it ends by itself, and when.
    pub mishap: Option<(u64, Status)>,
    pub is_unkillable: bool,
    pub busy_until: u64,
    /// By fingerprint: how long a hook takes, and whether it passes.
    pub hooks: BTreeMap<u64, (u64, bool)>,
    /// More that happens to the wrapper.
    pub requests: Vec<(u64, Cause)>,
    pub wrapper_dies_at: Option<u64>,
    /// The service is a JVM with so many threads, which answers until the dump.
    pub jvm_threads: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub hooks: Vec<(u64, Who, HookId)>,
    pub signals: Vec<(u64, Signal)>,
    pub notices: Vec<(u64, Who, Notice)>,
    pub dumps: Vec<u64>,
    /// When a JVM would have been asked for its stacks.
    pub questions: Vec<u64>,
    pub verdicts: Vec<(u64, Who, Verdict)>,
    pub fate: Option<(u64, Status)>,
}

impl Transcript {
    pub fn times(&self, signal: Signal) -> Vec<u64> {
        self.signals.iter().filter(|sent| sent.1 == signal).map(|sent| sent.0).collect()
    }

    pub fn verdict(&self, who: Who) -> Option<&Verdict> {
        self.verdicts.iter().find(|it| it.1 == who).map(|it| &it.2)
    }
}

/// A run ends here at the latest.
const END: u64 = 200_000;
const HOUR: u64 = 3_600_000;

struct Actor {
    life: Life,
    inbox: VecDeque<Event>,
    hook: Option<(u64, bool)>,
}

struct World<'a> {
    story: &'a Story,
    now: u64,
    actors: [Option<Actor>; 2],
    /// The last first.
    requests: Vec<(u64, Cause)>,
    exit: Option<(u64, Status)>,
    record: Transcript,
}

impl Story {
    pub fn play(&self) -> Transcript {
        let (actors, record) = Default::default();
        let mut world = World {
            story: self,
            now: 0,
            actors,
            requests: self.requests.iter().rev().copied().collect(),
            exit: self.mishap,
            record,
        };
        world.begin();
        for _ in 0..100_000 {
            world.step();
            match world.next_time() {
                Some(next) if next <= END => world.now = next.max(world.now),
                Some(_) | None => return world.record,
            }
        }
        panic!("it keeps asking to be woken: {self:?}");
    }
}

impl World<'_> {
    /// The service has run for an hour when the request comes.
    fn clock(&self) -> Time {
        ms(HOUR + self.now)
    }

    fn begin(&mut self) {
        let setup =
            |plan: &Plan| Setup { plan: plan.clone(), progress: ms(5000), ..Setup::default() };
        let actor = |life| Actor { life, inbox: VecDeque::new(), hook: None };
        let main = member(MAIN.as_raw(), WRAPPER.as_raw());
        let heads = vec![Named::from(&main)];
        self.actors[0] = self
            .story
            .wrapper
            .as_ref()
            .map(|plan| actor(Life::of_wrapper(setup(plan), main, ms(0))));
        let mut wrappers =
            Vec::from_iter(self.story.wrapper.as_ref().map(|_| Wrapper::new(WRAPPER, true, false)));
        wrappers.iter_mut().for_each(|wrapper| wrapper.plan = self.story.wrapper.clone());
        let Some(plan) = &self.story.caller else {
            let request = Request::new(Cause::Signal(Signal::TERM), None);
            return self.post(
                Who::Wrapper,
                Event::Asked(Request { platform: self.story.platform, ..request }),
            );
        };
        self.actors[1] =
            Some(actor(Life::of_caller(setup(plan), self.tree(Who::Caller), heads, wrappers)));
        self.post(Who::Caller, Event::Asked(Request::new(Cause::Command, None)));
    }

    fn tree(&self, who: Who) -> Tree {
        let mut main = member(MAIN.as_raw(), WRAPPER.as_raw());
        let is_wrapped = who == Who::Caller && self.story.wrapper.is_some();
        if is_wrapped {
            (main.role, main.family) = (Role::Descendant, WRAPPER);
        }
        let wrapper = Member { has_pidfd: true, ..Member::new(WRAPPER, Role::Wrapper, WRAPPER) };
        let alive =
            [(main, self.record.fate.is_none()), (wrapper, is_wrapped && self.actors[0].is_some())];
        alive.into_iter().filter(|it| it.1).map(|(member, _)| (member.pid, member)).collect()
    }

    fn post(&mut self, who: Who, event: Event) {
        if let Some(actor) = &mut self.actors[who as usize] {
            actor.inbox.push_back(event);
        }
    }

    fn next_time(&self) -> Option<u64> {
        let actors = self.actors.iter().flatten();
        let wakes = actors.flat_map(|actor| {
            let wake =
                actor.life.next_wake(self.clock()).map(|at| at.as_micros().div_ceil(1000) as u64);
            [
                wake.map(|at| at.saturating_sub(HOUR)),
                actor.hook.map(|it| it.0),
                actor.inbox.front().map(|_| 0),
            ]
        });
        let outside = self.story.requests.iter().map(|it| it.0).chain(self.story.wrapper_dies_at);
        let exit = self.exit.filter(|_| self.record.fate.is_none()).map(|it| it.0);
        wakes.flatten().chain(outside.filter(|at| *at > self.now)).chain(exit).min()
    }

    fn step(&mut self) {
        if let Some((_, status)) =
            self.exit.filter(|it| it.0 <= self.now && self.record.fate.is_none())
        {
            self.record.fate = Some((self.now, status));
            let death = Death { pid: MAIN, status: Some(status), oom: Some(false) };
            self.post(Who::Wrapper, Event::Ended(death));
            self.post(Who::Wrapper, Event::NoChildren);
            self.post(Who::Caller, Event::Ended(death));
        }
        while let Some((_, cause)) = self.requests.pop_if(|request| request.0 <= self.now) {
            self.post(Who::Wrapper, Event::Asked(Request::new(cause, None)));
        }
        if self.story.wrapper_dies_at == Some(self.now) {
            self.end(Who::Wrapper);
        }
        for who in [Who::Wrapper, Who::Caller] {
            self.turn(who);
        }
    }

    fn turn(&mut self, who: Who) {
        let (now, clock) = (self.now, self.clock());
        let mut has_ticked = false;
        while let Some(actor) = &mut self.actors[who as usize] {
            let ended = || {
                actor
                    .hook
                    .take_if(|hook| hook.0 <= now)
                    .map(|(_, passed)| Event::HookEnded { passed })
            };
            match actor.inbox.pop_front().or_else(ended) {
                Some(event) => {
                    actor.life.handle(event, clock);
                    has_ticked = false;
                }
                None if has_ticked => return,
                None => {
                    actor.life.tick(clock);
                    has_ticked = true;
                }
            }
            let (actions, is_over) = (actor.life.take_actions(), actor.life.end().is_some());
            actions.into_iter().for_each(|action| self.perform(who, action));
            if is_over {
                self.end(who);
            }
        }
    }

    fn end(&mut self, who: Who) {
        if self.actors[who as usize].take().is_some() && who == Who::Wrapper {
            self.post(Who::Caller, Event::Ended(Death { pid: WRAPPER, status: None, oom: None }));
        }
    }

    fn perform(&mut self, who: Who, action: Action) {
        let (now, cost, tree) = (self.now, ms(0), self.tree(who));
        let answer = match action {
            Action::RunHook(id @ (HookId::PreStop(hook) | HookId::PostStop(hook))) => {
                self.record.hooks.push((now, who, id));
                let (takes, passes) = self.story.hooks.get(&hook).copied().unwrap_or((0, true));
                return self.set_hook(who, Some((now + takes, passes)));
            }
            Action::CancelHook => return self.set_hook(who, None),
            Action::Glance => Event::Glanced { name: "app".into(), is_plain: true },
            Action::Survey { .. } => {
                self.post(who, Event::Listed(tree.clone()));
                Event::Surveyed { tree, cost }
            }
            Action::FindPorts(_) => Event::PortsFound,
            Action::ReadDrain(_) => Event::DrainRead(Reading {
                is_busy: now < self.story.busy_until,
                ..Reading::default()
            }),
            Action::Sample(patience) => {
                self.record.questions.extend(patience.map(|_| now));
                Event::Sampled { sample: self.sample(), cost }
            }
            Action::FindDumpTargets(_) => return self.record.dumps.push(now),
            Action::Signal(MAIN, signal) => return self.signal(signal),
            Action::Sweep(pids) => {
                if pids.contains(&MAIN) {
                    self.signal(Signal::KILL);
                }
                Event::Swept { tree, cost: ms(5) }
            }
            Action::Ask(_, ask) => return self.post(Who::Wrapper, Event::Joined(ask)),
            Action::Publish(entry) if who == Who::Wrapper => {
                return self.post(Who::Caller, Event::Heard(WRAPPER, entry));
            }
            Action::Say(notice) => return self.record.notices.push((now, who, notice)),
            Action::Conclude { verdict, .. } => {
                self.record.verdicts.push((now, who, (*verdict).clone()));
                return self.perform(who, Action::Publish(Entry::Verdict(verdict)));
            }
            _ => return,
        };
        self.post(who, answer);
    }

    fn sample(&self) -> Sample {
        let Some(count) = self.story.jvm_threads else { return Sample::default() };
        let hook = Thread { pid: MAIN.as_raw(), name: "hook".into(), ..Thread::default() };
        Sample {
            processes: vec![Named { pid: MAIN.as_raw(), name: "java".into() }],
            threads: Some(vec![Group { name: "pool-*".into(), count, busy: None }]),
            held_up_by: Vec::from_iter(self.record.dumps.is_empty().then_some(hook)),
            ..Sample::default()
        }
    }

    fn set_hook(&mut self, who: Who, hook: Option<(u64, bool)>) {
        self.actors[who as usize].iter_mut().for_each(|actor| actor.hook = hook);
    }

    fn signal(&mut self, signal: Signal) {
        let is_repeat = signal == Signal::KILL && !self.record.times(signal).is_empty();
        if self.record.fate.is_some() || is_repeat {
            return;
        }
        self.record.signals.push((self.now, signal));
        let exit = match signal {
            Signal::KILL => {
                (!self.story.is_unkillable).then_some((self.now, Status::Killed(signal)))
            }
            _ => self.story.save.map(|save| (self.now + save, Status::Exited(0))),
        };
        self.exit = [exit, self.exit].into_iter().flatten().min_by_key(|exit| exit.0);
    }
}
