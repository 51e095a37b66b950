//! What a Java thread is doing, by its stack. Doubt counts as busy, which can only cost time.

use super::dump::Stack;

const JDK: &[&str] = &["java.", "jdk.", "sun.", "com.sun.", "javax."];

/// Packages that are taken for libraries. Any other is the application's.
#[rustfmt::skip]
const LIBRARIES: &[&str] = &[
    "jakarta.", "kotlin.", "kotlinx.", "scala.", "org.springframework.", "org.apache.",
    "org.eclipse.jetty.", "org.glassfish.", "org.jboss.", "org.xnio.", "io.undertow.", "io.netty.",
    "io.grpc.", "io.vertx.", "io.micrometer.", "io.opentelemetry.", "io.lettuce.", "reactor.",
    "org.quartz.", "org.hibernate.", "org.postgresql.", "org.redisson.", "com.mysql.",
    "com.mongodb.", "com.zaxxer.", "com.rabbitmq.", "com.netflix.", "com.alibaba.",
    "com.google.common.", "com.fasterxml.", "ch.qos.", "redis.clients.", "okhttp3.", "okio.", "feign.",
];

/// The frames under which a pool runs its tasks.
#[rustfmt::skip]
const POOLS: &[&str] = &[
    "ThreadPoolExecutor.runWorker(", "ForkJoinTask.doExec(", "FutureTask.run(",
    "CompletableFuture$Async", "ThreadPerTaskExecutor$", "TimerThread.mainLoop(",
    "SimpleAsyncTaskExecutor$", "QueuedThreadPool.runJob(", "EnhancedQueueExecutor$",
    "JobRunShell.run(", "CoroutineScheduler.runSafely(", "DefaultEventExecutor.run(",
    "EventExecutor.safeExecute(",
];

/// Frames that show an idle thread whoever calls them.
#[rustfmt::skip]
const IDLE: &[&str] = &[
    "ThreadPoolExecutor.getTask(", "ForkJoinPool.awaitWork(", "epoll.Native.epollWait",
    "okhttp3.internal.http2.Http2Reader.nextFrame(", "Poller.subPollerLoop(", "Poller.pollerLoop(",
];

/// The ways to wait, by the method of the JDK that was called.
const FOR_CLIENTS: &[&str] = &[
    "Socket.accept(",
    "ChannelImpl.accept(",
    "Adaptor.accept(",
    "SelectorImpl.select(",
    "WatchService.",
];
const ON_A_QUEUE: &[&str] =
    &["Queue.take(", "Queue.poll(", "Deque.take", "Deque.poll", "ReferenceQueue.remove("];
const FOR_A_WAKE_UP: &[&str] =
    &["Object.wait(", "ConditionObject.await", "LockSupport.park", "Semaphore."];
const SLEEPS: &[&str] = &["Thread.sleep(", "TimeUnit.sleep("];

/// HotSpot prints no more of a stack, so the pool's frame at its bottom may be missing.
const DEEPEST: usize = 1024;

/// What one stack shows.
#[derive(Clone, Copy)]
pub struct Doing<'a> {
    pub is_worker: bool,
    pub is_busy: bool,
    /// It has begun the JVM's exit.
    pub runs_hooks: bool,
    pub frame: Option<&'a str>,
}

/// A pool's idle workers follow each other with equal stacks, which are read only once.
pub fn of_each<'a>(stacks: &[&Stack<'a>]) -> Vec<Doing<'a>> {
    let is_alike = |one: &&Stack, next: &&Stack| {
        (one.is_virtual, one.is_timed, &one.frames)
            == (next.is_virtual, next.is_timed, &next.frames)
    };
    let read = |stack: &Stack<'a>| Doing {
        is_worker: stack.is_worker(),
        is_busy: stack.is_busy(),
        runs_hooks: stack.has_any(&["java.lang.Shutdown.runHooks("]),
        frame: stack.own_frame(),
    };
    stacks.chunk_by(is_alike).flat_map(|run| std::iter::repeat_n(read(run[0]), run.len())).collect()
}

impl<'a> Stack<'a> {
    /// Whether it exists to run tasks, as every virtual thread does.
    fn is_worker(&self) -> bool {
        self.is_virtual || self.frames.len() >= DEEPEST || self.is_in_pool()
    }

    fn is_busy(&self) -> bool {
        let Some(caller) = self.caller() else {
            // A virtual thread has no frames until its first turn, and shows none for a method
            // reference such as `process::waitFor`.
            let has_task = self.is_in_pool() && !self.has_any(IDLE) && !self.has_any(FOR_CLIENTS);
            return self.is_virtual && (self.frames.is_empty() || has_task);
        };
        if self.has_any(IDLE) {
            return false;
        }
        // A task that waits on a queue or for a wake-up may be waiting for a reply.
        let waits_for_work = if is_application(caller) {
            self.calls(FOR_CLIENTS) || self.is_parked() && !self.is_worker()
        } else if self.frames.iter().any(|frame| is_application(frame)) {
            false
        } else {
            [FOR_CLIENTS, ON_A_QUEUE, FOR_A_WAKE_UP].into_iter().any(|way| self.calls(way))
                || self.calls(SLEEPS) && !self.is_worker()
        };
        !waits_for_work
    }

    /// Whether it waits as a thread does that has no work.
    pub fn is_parked(&self) -> bool {
        self.calls(ON_A_QUEUE) || self.calls(FOR_A_WAKE_UP) && !self.is_timed
    }

    /// The innermost frame of the application, or else of a library. Generated classes say nothing.
    fn own_frame(&self) -> Option<&'a str> {
        let written = || self.frames.iter().copied().filter(|frame| !frame.contains("$$"));
        written().find(|frame| is_application(frame)).or(written().find(|frame| !is_jdk(frame)))
    }

    pub fn has_any(&self, methods: &[&str]) -> bool {
        self.frames.iter().any(|frame| names_any(frame, methods))
    }

    /// On two cores or fewer, the JDK's default executor starts a thread for each task. That one is
    /// known by the first frame that it ran.
    fn is_in_pool(&self) -> bool {
        let is_start = |frame: &&&str| {
            frame.starts_with("java.lang.Thread.run")
                || frame.starts_with("java.lang.VirtualThread")
        };
        let first = self.frames.iter().rfind(|frame| !is_start(frame));
        self.has_any(POOLS) || first.is_some_and(|frame| frame.starts_with("java.util.concurrent."))
    }

    /// The innermost frame outside the JDK.
    fn caller(&self) -> Option<&'a str> {
        self.frames.iter().copied().find(|frame| !is_jdk(frame))
    }

    /// Whether the caller is inside one of these methods of the JDK.
    fn calls(&self, methods: &[&str]) -> bool {
        let called = self.frames.iter().take_while(|frame| is_jdk(frame)).last();
        called.is_some_and(|frame| names_any(frame, methods))
    }
}

fn names_any(frame: &str, methods: &[&str]) -> bool {
    methods.iter().any(|method| frame.contains(method))
}

fn is_jdk(frame: &str) -> bool {
    JDK.iter().any(|package| frame.starts_with(package))
}

fn is_application(frame: &str) -> bool {
    !is_jdk(frame) && !LIBRARIES.iter().any(|package| frame.starts_with(package))
}
