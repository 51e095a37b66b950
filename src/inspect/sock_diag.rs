//! Asking the kernel for TCP sockets over netlink.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::SocketAddr;

use netlink_packet_core::{NLM_F_DUMP, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_sock_diag::inet::nlas::Nla;
use netlink_packet_sock_diag::inet::{
    ExtensionFlags, InetRequest, InetResponse, SocketId, StateFlags,
};
use netlink_packet_sock_diag::{AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage};
use nix::sys::socket::{AddressFamily, SockFlag, SockProtocol, SockType, socket};

use super::sockets::{Activity, OPEN, Socket};

/// The largest batch that the kernel sends.
const BATCH_BYTES: usize = 32 * 1024;

pub struct Link(File);

impl Link {
    pub fn open() -> io::Result<Self> {
        let protocol = SockProtocol::NetlinkSockDiag;
        Ok(Self(
            socket(AddressFamily::Netlink, SockType::Datagram, SockFlag::SOCK_CLOEXEC, protocol)?
                .into(),
        ))
    }

    pub fn dump(
        &mut self,
        states: &StateFlags,
        port: Option<u16>,
        activity: bool,
    ) -> io::Result<Vec<Socket>> {
        let mut sockets = Vec::new();
        // An IPv4 client of an IPv6 listener shows only in the IPv6 dump.
        for id in [SocketId::new_v4(), SocketId::new_v6()] {
            let id = SocketId { source_port: port.unwrap_or(0), ..id };
            self.ask(id, Some(states.clone()), activity, &mut sockets)?;
        }
        Ok(sockets)
    }

    /// A fresh reading of one open connection, at a cost that does not grow with their number.
    pub fn reread(&mut self, socket: &Socket) -> Option<Socket> {
        let id = SocketId {
            source_port: socket.local.port(),
            destination_port: socket.remote.port(),
            source_address: socket.local.ip(),
            destination_address: socket.remote.ip(),
            interface_id: 0,
            cookie: [0xff; 8],
        };
        let mut sockets = Vec::new();
        self.ask(id, None, socket.activity.is_some(), &mut sockets).ok()?;
        // With no such connection, the kernel names the listener.
        sockets.pop().filter(|it| it.is_in(&OPEN))
    }

    fn ask(
        &mut self,
        id: SocketId,
        dump: Option<StateFlags>,
        activity: bool,
        into: &mut Vec<Socket>,
    ) -> io::Result<()> {
        let is_dump = dump.is_some();
        let mut request = NetlinkMessage::from(SockDiagMessage::InetRequest(InetRequest {
            family: if id.source_address.is_ipv4() { AF_INET } else { AF_INET6 },
            protocol: IPPROTO_TCP,
            extensions: if activity { ExtensionFlags::INFO } else { ExtensionFlags::empty() },
            states: dump.unwrap_or(StateFlags::all()),
            socket_id: id,
        }));
        request.header.flags = NLM_F_REQUEST | if is_dump { NLM_F_DUMP } else { 0 };
        request.finalize();
        let mut buffer = vec![0; if is_dump { BATCH_BYTES } else { 2048 }];
        request.serialize(&mut buffer[..request.buffer_len()]);

        self.0.write_all(&buffer[..request.buffer_len()])?;
        loop {
            let length = self.0.read(&mut buffer)?;
            let mut batch = &buffer[..length];
            while !batch.is_empty() {
                let message = NetlinkMessage::deserialize(batch).map_err(io::Error::other)?;
                let size = (message.header.length as usize).next_multiple_of(4);
                batch = batch.get(size..).unwrap_or_default();
                match message.payload {
                    NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(it)) => {
                        into.push(convert(&it))
                    }
                    NetlinkPayload::Done(done) if done.code == 0 => return Ok(()),
                    NetlinkPayload::Done(done) => {
                        return Err(io::Error::from_raw_os_error(-done.code));
                    }
                    NetlinkPayload::Error(error) => return Err(error.to_io()),
                    _ => return Err(io::ErrorKind::InvalidData.into()),
                }
            }
            if !is_dump {
                return Ok(());
            }
        }
    }
}

fn convert(response: &InetResponse) -> Socket {
    let (header, id) = (&response.header, &response.header.socket_id);
    let activity = response.nlas.iter().find_map(|attribute| match attribute {
        Nla::TcpInfo(info) => Some(Activity {
            last_data_received: info.last_data_recv,
            last_data_sent: info.last_data_sent,
            last_ack_received: info.last_ack_recv,
            bytes_received: info.bytes_received,
            segments_out: info.segs_out,
            data_segments_out: info.data_segs_out,
        }),
        _ => None,
    });
    Socket {
        local: SocketAddr::new(id.source_address, id.source_port),
        remote: SocketAddr::new(id.destination_address, id.destination_port),
        state: header.state,
        inode: header.inode.into(),
        queued: u64::from(header.recv_queue) + u64::from(header.send_queue),
        unread: header.recv_queue.into(),
        activity,
        pingpong: None,
    }
}
