//! The text of HotSpot's two thread dumps.

/// One thread of a dump.
#[derive(Debug, Default)]
pub struct Stack<'a> {
    pub name: &'a str,
    /// Rises in the order in which the threads were created.
    pub id: u64,
    /// The kernel's number for a platform thread, in the JVM's PID namespace.
    pub native_id: Option<i32>,
    pub is_daemon: bool,
    pub is_virtual: bool,
    /// It has a virtual thread mounted.
    pub is_carrier: bool,
    pub is_deadlocked: bool,
    /// It waits to enter a `synchronized` block.
    pub is_blocked: bool,
    /// The address of that block's monitor, and of those that it has entered.
    pub wanted_monitor: Option<&'a str>,
    pub monitors: Vec<&'a str>,
    /// It waits with a timeout.
    pub is_timed: bool,
    /// "com.acme.Ledger.flush(Ledger.java:88)", the innermost first.
    pub frames: Vec<&'a str>,
}

/// The answer to `threaddump`.
#[derive(Debug, Default)]
pub struct ThreadDump<'a> {
    /// In the order in which they were started.
    pub stacks: Vec<Stack<'a>>,
    /// The JDK is 19 or later.
    pub knows_virtual_threads: bool,
}

impl<'a> ThreadDump<'a> {
    /// `None` unless the text is a whole dump.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (threads, deadlocks) = text.rsplit_once("\nJNI global ref")?;
        let mut dump = Self::default();
        // A blank line follows each thread. What comes between that and a heading begins the name.
        let (mut block, mut next) = (0, 0);
        for line in threads.split('\n') {
            let start = next;
            next += line.len() + 1;
            if line.is_empty() {
                block = next;
            } else if let Some(frame) = line.strip_prefix("\tat ") {
                dump.stacks.last_mut()?.frames.push(frame);
            } else if let Some((name, _)) = line.rsplit_once("\" #")
                && let Some((stack, rest)) =
                    heading(&threads[block..next - 1], start - block + name.len())
            {
                dump.knows_virtual_threads |= rest.starts_with('[');
                dump.stacks.push(stack);
            } else if let Some(stack) = dump.stacks.last_mut() {
                stack.take_in(line);
            }
        }
        // JDK 8 lists the newest thread first.
        let position = |name| dump.stacks.iter().position(|stack| stack.name == name);
        if position("Finalizer") < position("Reference Handler") {
            dump.stacks.reverse();
        }
        for name in deadlocks.lines().filter_map(|line| line.strip_prefix('"')?.strip_suffix("\":"))
        {
            let named = dump
                .stacks
                .iter_mut()
                .filter(|stack| stack.name == name && stack.waits_for_another());
            named.for_each(|stack| stack.is_deadlocked = true);
        }
        Some(dump)
    }
}

impl<'a> Stack<'a> {
    /// Whether only another thread can let it go on.
    pub fn waits_for_another(&self) -> bool {
        let parks = |top: &&str| top.contains(".park") || top.contains("Object.wait");
        self.is_blocked || self.frames.first().is_some_and(parks)
    }

    /// Takes in a line that is no frame.
    fn take_in(&mut self, line: &'a str) {
        self.is_carrier |= line.starts_with("   Carrying virtual thread");
        self.is_blocked |= line.starts_with("   java.lang.Thread.State: BLOCKED");
        self.is_timed |= line.starts_with("   java.lang.Thread.State: TIMED_WAITING");
        let monitor = |label| Some(line.strip_prefix(label)?.split_once('>')?.0);
        self.wanted_monitor = self.wanted_monitor.or(monitor("\t- waiting to lock <"));
        self.monitors.extend(monitor("\t- locked <"));
    }
}

/// Reads `"name" #12 [4567] daemon prio=5 …`. A name may hold quotes and line breaks.
fn heading(text: &str, name_end: usize) -> Option<(Stack<'_>, &str)> {
    let (name, rest) = text.split_at(name_end);
    let (id, rest) = rest.strip_prefix("\" #")?.split_once(' ')?;
    let name = name.strip_prefix('"').unwrap_or(name);
    let is_daemon = rest.contains("daemon ");
    let native_id = rest.split(' ').find_map(|word| match word.strip_prefix("nid=0x") {
        Some(hex) => i32::from_str_radix(hex, 16).ok(),
        None => word.strip_prefix("nid=")?.parse().ok(),
    });
    Some((Stack { name, id: id.parse().ok()?, native_id, is_daemon, ..Stack::default() }, rest))
}

/// The virtual threads in the plain text of `Thread.dump_to_file`.
pub fn virtual_threads(text: &str) -> Vec<Stack<'_>> {
    let mut stacks = Vec::<Stack>::new();
    for line in text.lines() {
        if let Some((id, rest)) = line.strip_prefix('#').and_then(|line| line.split_once(" \"")) {
            let (name, rest) = rest.rsplit_once('"').unwrap_or((rest, " virtual"));
            let (id, is_virtual) = (id.parse().unwrap_or(0), rest.starts_with(" virtual"));
            stacks.push(Stack { name, id, is_virtual, is_daemon: true, ..Stack::default() });
        } else if let Some((stack, frame)) = stacks.last_mut().zip(frame(line)) {
            stack.frames.push(frame);
        }
    }
    stacks.retain(|stack| stack.is_virtual);
    stacks
}

/// Reads `    at loader/module/com.acme.Ledger.flush(Ledger.java:88)`. JDK 21 writes no `at`.
fn frame(line: &str) -> Option<&str> {
    let line = line.strip_prefix("    ").filter(|line| !line.starts_with('-'))?;
    let (method, _) = line.split_once('(')?;
    Some(&line[method.rfind(['/', ' ']).map_or(0, |at| at + 1)..])
}
