//! `deny FACILITY ERRNO COMMAND...`: runs a command under a seccomp filter, as an old container
//! runtime would. FACILITY is `pidfd`, `netlink`, or the number of a system call.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

pub fn main(arguments: &[OsString]) -> ! {
    let [facility, errno, program, arguments @ ..] = arguments else {
        panic!("usage: deny FACILITY ERRNO COMMAND...");
    };
    let refusal = SeccompAction::Errno(error_number(errno.to_str().unwrap()) as u32);
    let calls = system_calls(facility.to_str().unwrap());
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refusal, ARCH.try_into().unwrap());
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
    panic!("{}", Command::new(program).args(arguments).exec());
}

fn system_calls(facility: &str) -> BTreeMap<i64, Vec<SeccompRule>> {
    match facility {
        "pidfd" => [libc::SYS_pidfd_open, libc::SYS_pidfd_send_signal]
            .map(|call| (call, Vec::new()))
            .into(),
        "netlink" => {
            let family = libc::AF_NETLINK as u64;
            let is_netlink =
                SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, family);
            let rule = SeccompRule::new(vec![is_netlink.unwrap()]).unwrap();
            [(libc::SYS_socket, vec![rule])].into()
        }
        number => [(number.parse().unwrap(), Vec::new())].into(),
    }
}

fn error_number(name: &str) -> i32 {
    match name {
        "EPERM" => libc::EPERM,
        "ENOSYS" => libc::ENOSYS,
        number => number.parse().unwrap(),
    }
}
