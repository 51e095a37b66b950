//! The network side of hooks. These calls block, so each has a thread of its own.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, CONNECTION, CONTENT_LENGTH, HOST, USER_AGENT};
use http::uri::Scheme;
use http::{HeaderValue, Method, Request};

use crate::sys::process::use_built_in_name_sources;

const LARGEST_HEAD: usize = 64 * 1024;

pub fn connect(host: &str, port: u16, timeout: Duration) -> io::Result<TcpStream> {
    use_built_in_name_sources();
    let mut cause = io::Error::other("host not found");
    for address in (host.trim_matches(['[', ']']), port).to_socket_addrs().into_iter().flatten() {
        match TcpStream::connect_timeout(&address, timeout) {
            // With nothing listening, a local port can be dealt to the caller and answer itself.
            Ok(stream) if stream.local_addr()? == address => {
                cause = io::ErrorKind::ConnectionRefused.into()
            }
            Ok(stream) => return Ok(stream),
            Err(error) => cause = error,
        }
    }
    Err(cause)
}

/// Sends the request, and returns the status of the answer.
pub fn call(request: Request<Vec<u8>>, timeout: Duration) -> io::Result<u16> {
    let uri = request.uri().clone();
    let host = uri.host().unwrap_or_default();
    let is_tls = uri.scheme() == Some(&Scheme::HTTPS);
    let stream = connect(host, uri.port_u16().unwrap_or(if is_tls { 443 } else { 80 }), timeout)?;
    stream.set_read_timeout(Some(timeout))?;
    stream.set_write_timeout(Some(timeout))?;
    #[cfg(feature = "https")]
    if is_tls {
        return exchange(secure(host, stream)?, &encode(request)?);
    }
    exchange(stream, &encode(request)?)
}

fn encode(request: Request<Vec<u8>>) -> io::Result<Vec<u8>> {
    let (mut head, body) = request.into_parts();
    let authority = head.uri.authority().map_or("", |it| it.as_str());
    let (credentials, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let basic = (!credentials.is_empty()).then(|| {
        let password = if credentials.contains(':') { "" } else { ":" };
        let plain = percent_encoding::percent_decode_str(credentials).chain(password.bytes());
        format!("Basic {}", BASE64_STANDARD.encode(plain.collect::<Vec<_>>()))
    });
    let has_body =
        !body.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(&head.method);
    let defaults = [
        (HOST, Some(host.into())),
        (USER_AGENT, Some(concat!("lameduck/", env!("CARGO_PKG_VERSION")).into())),
        (CONNECTION, Some("close".into())),
        (AUTHORIZATION, basic),
        (CONTENT_LENGTH, has_body.then(|| body.len().to_string())),
    ];
    for (name, value) in defaults {
        if let Some(value) = value {
            head.headers
                .entry(name)
                .or_insert(HeaderValue::from_str(&value).map_err(io::Error::other)?);
        }
    }
    let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let mut bytes = format!("{} {}{query} HTTP/1.1\r\n", head.method, head.uri.path()).into_bytes();
    for (name, value) in &head.headers {
        // Names have no case, but some servers know only `Content-Length`.
        let words = name.as_str().split_inclusive('-');
        let name: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
        bytes.extend([name.as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
    }
    Ok([&bytes, &b"\r\n"[..], &body].concat())
}

fn exchange(mut stream: impl Read + Write, request: &[u8]) -> io::Result<u16> {
    stream.write_all(request)?;
    let mut received = Vec::new();
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut answer = httparse::Response::new(&mut headers);
        match (answer.parse(&received), answer.code) {
            (Ok(httparse::Status::Complete(length)), Some(100..200)) => {
                drop(received.drain(..length))
            }
            (Ok(httparse::Status::Complete(_)), Some(status)) => return Ok(status),
            (Ok(httparse::Status::Partial), _) if received.len() < LARGEST_HEAD => {
                let mut more = [0; 4096];
                match stream.read(&mut more)? {
                    0 => {
                        return Err(io::Error::other(
                            "the server closed the connection with no answer",
                        ));
                    }
                    length => received.extend(&more[..length]),
                }
            }
            _ => return Err(io::Error::other("the answer is not HTTP")),
        }
    }
}

/// Trusts the system's certificates, or those in SSL_CERT_FILE.
#[cfg(feature = "https")]
fn secure(host: &str, stream: TcpStream) -> io::Result<impl Read + Write> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config = rustls::ClientConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    );
    let config = config.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    let config = config.with_root_certificates(roots).with_no_client_auth();
    let name = host.trim_matches(['[', ']']).to_owned().try_into().map_err(io::Error::other)?;
    let session = rustls::ClientConnection::new(config.into(), name).map_err(io::Error::other)?;
    Ok(rustls::StreamOwned::new(session, stream))
}
