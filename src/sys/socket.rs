//! Another process's sockets, and socket options that socket2 lacks.

use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, RawFd};

use libc::sock_filter;
use nix::errno::Errno;
use socket2::Socket;

use super::kill::PidFd;

/// A step of a classic BPF program.
pub const fn instruction(code: u32, operand: u32) -> sock_filter {
    jump(code, operand, 0, 0)
}

/// A step that skips so many others, `if_true` or `if_false`.
pub const fn jump(code: u32, operand: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: code as u16, jt: if_true, jf: if_false, k: operand }
}

/// A second descriptor for what a process has open. It takes the right to trace that process.
pub fn copy_from(process: &PidFd, descriptor: RawFd) -> nix::Result<Socket> {
    let process = process.as_fd().as_raw_fd();
    // SAFETY: the call takes no pointer.
    let fd =
        Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_getfd, process, descriptor, 0) })?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { Socket::from_raw_fd(fd as RawFd) })
}

/// Has `program` choose among the listeners that share an address with `socket`.
pub fn attach_reuseport_program(socket: &Socket, program: &[sock_filter]) -> io::Result<()> {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    set_option(socket, libc::SOL_SOCKET, libc::SO_ATTACH_REUSEPORT_CBPF, &program)
}

/// Has the socket drop every packet with less than the highest hop limit, which hardly any has.
pub fn drop_incoming(socket: &Socket, is_ipv6: bool) -> io::Result<()> {
    if is_ipv6 {
        set_option(socket, libc::IPPROTO_IPV6, libc::IPV6_MINHOPCOUNT, &255)?;
    }
    set_option(socket, libc::IPPROTO_IP, libc::IP_MINTTL, &255)
}

fn set_option<T>(socket: &Socket, level: i32, name: i32, value: &T) -> io::Result<()> {
    let (value, length) = (std::ptr::from_ref(value).cast(), size_of::<T>() as libc::socklen_t);
    // SAFETY: `value` is live for `length` bytes, and so is the program that it may point to.
    Errno::result(unsafe { libc::setsockopt(socket.as_raw_fd(), level, name, value, length) })?;
    Ok(())
}
