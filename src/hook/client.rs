//! ureq, set up to make one call over a connection that is open already.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, StatusCode, Uri};
use ureq::config::Config;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};
use ureq::{Agent, Error};

use crate::error::describe;

/// Returns the status of the answer. A success is read to its end and dropped, because a server
/// may do its work while it streams, and give up when the caller leaves.
pub fn call(
    request: Request<Option<Vec<u8>>>,
    stream: Arc<TcpStream>,
    timeout: Duration,
) -> Result<StatusCode, String> {
    let exchange = || {
        let agent = agent(stream, timeout);
        let mut answer = match request.into_parts() {
            (head, Some(body)) => agent.run(Request::from_parts(head, body))?,
            (head, None) => agent.run(Request::from_parts(head, ()))?,
        };
        if answer.status().is_success() {
            io::copy(&mut answer.body_mut().as_reader(), &mut io::sink())?;
        }
        Ok(answer.status())
    };
    exchange().map_err(|error| match error {
        Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            "the server closed the connection before the end of its answer".into()
        }
        Error::Io(error) => describe(&error),
        // It repeats the URL, which may hold a secret.
        Error::BadUri(_) => "its URL is not valid".into(),
        error => error.to_string(),
    })
}

fn agent(stream: Arc<TcpStream>, timeout: Duration) -> Agent {
    let config = Config::builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .user_agent(concat!("lameduck/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(timeout));
    let connector = Connected(stream);
    #[cfg(feature = "https")]
    let (config, connector) = (
        config.tls_config(system_trust()),
        connector.chain(ureq::unversioned::transport::RustlsConnector::default()),
    );
    Agent::with_parts(config.build(), connector, NoLookup)
}

/// Trusts the system's certificates, or those in SSL_CERT_FILE.
#[cfg(feature = "https")]
fn system_trust() -> ureq::tls::TlsConfig {
    let certificates = rustls_native_certs::load_native_certs().certs;
    let roots = certificates.iter().map(|der| ureq::tls::Certificate::from_der(der).to_owned());
    ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .root_certs(roots.into())
        .build()
}

#[derive(Debug)]
struct NoLookup;

impl Resolver for NoLookup {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

#[derive(Debug)]
struct Connected(Arc<TcpStream>);

impl Connector for Connected {
    type Out = Connection;

    fn connect(&self, to: &ConnectionDetails, _: Option<()>) -> Result<Option<Connection>, Error> {
        let buffers =
            LazyBuffers::new(to.config.input_buffer_size(), to.config.output_buffer_size());
        Ok(Some(Connection { stream: Arc::clone(&self.0), buffers }))
    }
}

#[derive(Debug)]
struct Connection {
    stream: Arc<TcpStream>,
    buffers: LazyBuffers,
}

impl Transport for Connection {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.stream.set_write_timeout(time_left(timeout)?)?;
        Ok((&*self.stream).write_all(&self.buffers.output()[..amount])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.stream.set_read_timeout(time_left(timeout)?)?;
        let amount = loop {
            match (&*self.stream).read(self.buffers.input_append_buf()) {
                // A read with a timeout ends like this when lameduck is suspended and continued.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    /// ureq asks only before it would use a connection again.
    fn is_open(&mut self) -> bool {
        false
    }
}

fn time_left(timeout: NextTimeout) -> Result<Option<Duration>, Error> {
    match *timeout.after {
        Duration::ZERO => Err(Error::Timeout(timeout.reason)),
        _ => Ok(timeout.not_zero().map(|left| *left)),
    }
}
