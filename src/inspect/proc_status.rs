//! The text of `/proc/PID/status`.

use crate::signal::SignalSet;

/// What lameduck uses of it. A field is `None` where the kernel leaves it out:
/// gVisor has no signal masks, here or in `stat`, and no count of switches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcStatus {
    pub tgid: i32,
    pub ruid: u32,
    pub euid: u32,
    pub egid: u32,
    /// Its pid in each PID namespace, the innermost last. Empty on gVisor and before Linux 4.1.
    pub nspid: Vec<i32>,
    /// For the process as a whole, or for this thread.
    pub pending: Option<SignalSet>,
    pub blocked: Option<SignalSet>,
    pub ignored: Option<SignalSet>,
    pub caught: Option<SignalSet>,
    /// How often this thread has gone to sleep.
    pub switches: Option<u64>,
}

/// procfs-core's parser refuses a file that lacks any of some twenty lines.
pub fn parse(content: &str) -> Option<ProcStatus> {
    let lines: Vec<_> = content.lines().filter_map(|line| line.split_once(':')).collect();
    // The name comes first, and gVisor does not escape a newline in it. So the last line counts.
    let words = |key: &str| {
        let line = lines.iter().rfind(|(name, _)| *name == key);
        line.map_or("", |(_, value)| value).split_ascii_whitespace()
    };
    let id = |key, index| words(key).nth(index)?.parse::<u32>().ok();
    let mask = |key| u64::from_str_radix(words(key).next()?, 16).ok().map(SignalSet);
    Some(ProcStatus {
        tgid: id("Tgid", 0)?.cast_signed(),
        ruid: id("Uid", 0)?,
        euid: id("Uid", 1)?,
        egid: id("Gid", 1)?,
        nspid: words("NSpid").filter_map(|pid| pid.parse().ok()).collect(),
        pending: mask("SigPnd").zip(mask("ShdPnd")).map(|(own, shared)| own.union(shared)),
        blocked: mask("SigBlk"),
        ignored: mask("SigIgn"),
        caught: mask("SigCgt"),
        switches: words("voluntary_ctxt_switches").next().and_then(|count| count.parse().ok()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signal::Signal;

    const GVISOR_STATUS: &str = "State:\tS (sleeping)\nTgid:\t2\nPid:\t2\nPPid:\t1\n\
        Uid:\t10\t11\t12\t13\nGid:\t20\t21\t22\t23\nGroups:\t  \nThreads:\t1\nSeccomp:\t0\n";

    #[test]
    fn a_status_without_masks_gives_the_ids_and_no_masks() {
        let status = parse(&format!("Name:\tapp\n{GVISOR_STATUS}")).unwrap();
        assert_eq!((status.tgid, status.ruid, status.euid, status.egid), (2, 10, 11, 21));
        assert_eq!((status.pending, status.caught, status.switches), (None, None, None));
        assert!(status.nspid.is_empty());
    }

    #[test]
    fn a_full_status_gives_the_masks_with_their_real_time_signals() {
        let rest = "NSpid:\t4711\t2\nSigPnd:\t0000000000000001\nShdPnd:\t0000000000004000\n\
            SigBlk:\t0000001000000000\nSigIgn:\t0000000000000006\nSigCgt:\t8000000000000000\n\
            voluntary_ctxt_switches:\t7\nnonvoluntary_ctxt_switches:\t9\n";
        let status = parse(&format!("{GVISOR_STATUS}{rest}")).unwrap();
        assert_eq!(status.pending, Some(SignalSet::of(&[Signal::HUP, Signal::TERM])));
        assert_eq!(status.blocked, Some(SignalSet(1 << 36)));
        assert_eq!((status.ignored, status.caught), (Some(SignalSet(6)), Some(SignalSet(1 << 63))));
        assert_eq!((status.nspid, status.switches), (vec![4711, 2], Some(7)));
    }

    #[test]
    fn a_name_cannot_forge_a_line_of_status() {
        let status = parse(&format!("Name:\t\nUid:\t0 0\n{GVISOR_STATUS}"));
        assert_eq!(status.unwrap().ruid, 10);
    }
}
