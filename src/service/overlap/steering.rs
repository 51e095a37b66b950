//! Choosing the listener that a new connection goes to.
//!
//! The listeners of one address stand in the order in which they began to listen, so the old
//! generation's come first. A program returns a place in that order. If nobody has that place,
//! the kernel picks any listener, so a generation that is left alone gets everything.

use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::fchown;

use libc::{
    BPF_ABS, BPF_ALU, BPF_B, BPF_JA, BPF_JEQ, BPF_JMP, BPF_LD, BPF_MOD, BPF_RET, BPF_W,
    SKF_AD_IFINDEX, SKF_AD_OFF, SKF_AD_PROTOCOL, SKF_AD_RANDOM, SKF_NET_OFF, sock_filter,
};
use nix::unistd::geteuid;
use serde::{Deserialize, Serialize};
use socket2::{Domain, Socket, Type};

use crate::sys::socket::{attach_reuseport_program, drop_incoming, instruction, jump};

/// The hop limit by which the readiness check is known. Only packets from this machine count.
const CHECK_HOPS: u32 = 213;
const LOOPBACK: u32 = 1;
const IPV4_HOPS_AT: i32 = 8;
const IPV6_HOPS_AT: i32 = 7;
/// What returns the accumulator.
const BPF_A: u32 = 0x10;

/// An address that two generations share, with all else that the kernel groups listeners by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListenerGroup {
    pub address: SocketAddr,
    pub only_v6: bool,
    pub device: Option<Vec<u8>>,
    pub owner: u32,
    /// How many listeners the old generation has.
    pub old: u32,
}

impl ListenerGroup {
    /// Sends clients to the old generation, and only the readiness check to the new.
    pub fn keep_clients_on_old(&self) -> io::Result<()> {
        let load = |size, at: i32| instruction(BPF_LD | size | BPF_ABS, at.cast_unsigned());
        self.attach(&[
            load(BPF_W, SKF_AD_OFF + SKF_AD_IFINDEX),
            jump(BPF_JMP | BPF_JEQ, LOOPBACK, 0, 7),
            load(BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL),
            jump(BPF_JMP | BPF_JEQ, libc::ETH_P_IP as u32, 0, 2),
            load(BPF_B, SKF_NET_OFF + IPV4_HOPS_AT),
            instruction(BPF_JMP | BPF_JA, 1),
            load(BPF_B, SKF_NET_OFF + IPV6_HOPS_AT),
            jump(BPF_JMP | BPF_JEQ, CHECK_HOPS, 0, 1),
            instruction(BPF_RET, self.old),
            load(BPF_W, SKF_AD_OFF + SKF_AD_RANDOM),
            instruction(BPF_ALU | BPF_MOD, self.old),
            instruction(BPF_RET | BPF_A, 0),
        ])
    }

    /// Sends everything to the new generation's first listener. When an old one closes, the last
    /// listener moves into its place, so only the first new one keeps its place to the end.
    pub fn switch(&self) -> io::Result<()> {
        self.attach(&[instruction(BPF_RET, self.old)])
    }

    /// Leaves the choice to the kernel again.
    pub fn end_steering(&self) -> io::Result<()> {
        self.attach(&[instruction(BPF_RET, u32::MAX)])
    }

    /// Joins the group for a moment with a socket of our own. The service's would not do: an MPTCP
    /// socket takes no program, and there is no group until a second listener has come.
    fn attach(&self, program: &[sock_filter]) -> io::Result<()> {
        let socket = Socket::new(Domain::for_address(self.address), Type::STREAM, None)?;
        if self.owner != geteuid().as_raw() {
            fchown(&socket, Some(self.owner), None)?;
        }
        if self.address.is_ipv6() {
            socket.set_only_v6(self.only_v6)?;
        }
        if self.device.is_some() {
            socket.bind_device(self.device.as_deref())?;
        }
        socket.set_reuse_address(true)?;
        socket.set_reuse_port(true)?;
        socket.set_freebind_v4(true)?;
        // A client that is dealt to this socket gets no answer, and its kernel tries again.
        drop_incoming(&socket, self.address.is_ipv6())?;
        socket.bind(&self.address.into())?;
        socket.listen(1)?;
        attach_reuseport_program(&socket, program)
    }
}

/// Makes a socket's connection to `address` one that reaches the new generation.
pub fn mark_as_check(socket: &Socket, address: SocketAddr) -> io::Result<()> {
    if address.is_ipv6() {
        socket.set_unicast_hops_v6(CHECK_HOPS)?;
    }
    socket.set_ttl_v4(CHECK_HOPS)
}
