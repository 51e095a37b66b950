//! `[METHOD] http://URL [-H HEADER]... [-d BODY]`, for images without curl.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use http::header::{CONNECTION, CONTENT_TYPE};
use http::uri::Scheme;
use http::{HeaderName, HeaderValue, Method, Uri};

use super::{client, net};
use crate::error::describe;
use crate::text;

const LARGEST_FILE: u64 = 1024 * 1024;
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

#[derive(Clone)]
pub struct HttpCall {
    method: Method,
    uri: Uri,
    headers: Vec<Source>,
    body: Vec<Source>,
}

/// A file is read at every call, so a rotated token is picked up.
#[derive(Clone)]
enum Source {
    Given(String),
    File(PathBuf),
}

pub fn is_method(word: &str) -> bool {
    let is_capitals = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_uppercase());
    is_capitals || METHODS.iter().any(|method| method.eq_ignore_ascii_case(word))
}

pub fn is_request(line: &str) -> bool {
    let is_url = |word: &str| {
        let scheme = word.trim_start_matches(['\'', '"']).split_once("://").map(|parts| parts.0);
        matches!(scheme.map(str::to_ascii_lowercase).as_deref(), Some("http" | "https"))
    };
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default();
    is_url(first) || (is_method(first) && words.next().is_some_and(is_url))
}

impl HttpCall {
    pub fn parse(line: &str, directory: &Path) -> Result<Self, String> {
        let mut words = shlex::split(line).ok_or("a quote is not closed")?.into_iter().peekable();
        let method =
            words.next_if(|word| !word.contains("://")).map(|word| word.to_ascii_uppercase());
        let uri = words.next().and_then(|url| url.parse::<Uri>().ok()).filter(has_host_and_port);
        let uri =
            uri.ok_or("its URL is not valid; percent-encode spaces and other odd characters")?;
        if uri.scheme() == Some(&Scheme::HTTPS) && !cfg!(feature = "https") {
            return Err(
                "this lameduck was built without the https feature; call curl instead".into()
            );
        }
        let (mut headers, mut body) = (Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            let (list, attached) = match word.as_str() {
                "--header" => (&mut headers, ""),
                "--data" => (&mut body, ""),
                word if word.starts_with("-H") => (&mut headers, &word[2..]),
                word if word.starts_with("-d") => (&mut body, &word[2..]),
                _ => return Err("only -H HEADER and -d BODY may follow the URL".into()),
            };
            let value = if attached.is_empty() { words.next() } else { Some(attached.into()) };
            let value = value.ok_or("-H and -d need a value")?;
            list.push(match value.strip_prefix('@') {
                Some(path) => Source::File(directory.join(path)),
                None => Source::Given(value),
            });
        }
        let method = method.as_deref().unwrap_or(if body.is_empty() { "GET" } else { "POST" });
        let method = method.parse().map_err(|_| "its method is not valid")?;
        let request = Self { method, uri, headers, body };
        request.build()?;
        Ok(request)
    }

    pub fn label(&self) -> String {
        let (scheme, host) = (self.uri.scheme_str(), self.uri.host());
        let (scheme, host) = (scheme.unwrap_or_default(), host.unwrap_or_default());
        let port = self.uri.port().map(|port| format!(":{port}")).unwrap_or_default();
        text::escape(
            format!("{} {scheme}://{host}{port}{}", self.method, self.uri.path()).as_bytes(),
        )
    }

    /// The host and the port to connect to.
    pub fn address(&self) -> (&str, u16) {
        let default_port = if self.uri.scheme() == Some(&Scheme::HTTPS) { 443 } else { 80 };
        (self.uri.host().unwrap_or_default(), self.uri.port_u16().unwrap_or(default_port))
    }

    /// Passes on a whole 2xx answer.
    pub fn send(&self, timeout: Duration, gate: Option<&dyn net::Gate>) -> Result<(), String> {
        let (host, port) = self.address();
        let stream = net::connect(host, port, timeout, gate).map_err(|error| describe(&error))?;
        match client::call(self.build()?, stream.into(), timeout)?.as_u16() {
            200..300 => Ok(()),
            status => Err(format!("HTTP status {status}")),
        }
    }

    fn build(&self) -> Result<http::Request<Option<Vec<u8>>>, String> {
        let parts: Result<Vec<_>, String> = self.body.iter().map(Source::lines).collect();
        let parts: Vec<_> = parts?.iter().map(|lines| lines.concat()).collect();
        // Some servers refuse these methods with no Content-Length, even of 0.
        let has_body =
            !parts.is_empty() || [Method::POST, Method::PUT, Method::PATCH].contains(&self.method);
        let mut request = http::Request::new(has_body.then(|| parts.join(&b'&')));
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.uri.clone();
        for source in &self.headers {
            for line in source.lines()? {
                let (name, value) = header(&line).ok_or("write each header like 'Name: value'")?;
                request.headers_mut().append(name, value);
            }
        }
        if !self.body.is_empty() {
            let form = HeaderValue::from_static("application/x-www-form-urlencoded");
            request.headers_mut().entry(CONTENT_TYPE).or_insert(form);
        }
        request.headers_mut().entry(CONNECTION).or_insert(HeaderValue::from_static("close"));
        Ok(request)
    }
}

impl Source {
    /// As in curl, a file loses its line endings.
    fn lines(&self) -> Result<Vec<Vec<u8>>, String> {
        let path = match self {
            Self::Given(text) => return Ok(vec![text.clone().into()]),
            Self::File(path) => path,
        };
        let problem = |cause: &str| format!("cannot read {}: {cause}", text::show(path));
        let mut content = Vec::new();
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path);
        file.and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut content))
            .map_err(|error| problem(&describe(&error)))?;
        if !path.is_file() || content.len() as u64 > LARGEST_FILE {
            return Err(problem("it is not a regular file of at most 1 MiB"));
        }
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&content);
        let lines = content.split(|byte| matches!(byte, b'\r' | b'\n'));
        Ok(lines.filter(|line| !line.trim_ascii().is_empty()).map(Vec::from).collect())
    }
}

/// `Uri` accepts an empty host, and takes a port that is no number for no port.
fn has_host_and_port(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default();
    let ends_in_host = uri.authority().is_some_and(|authority| authority.as_str().ends_with(host));
    !host.is_empty() && (uri.port().is_some() || ends_in_host)
}

fn header(line: &[u8]) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_at(line.iter().position(|byte| *byte == b':')?);
    let name = HeaderName::from_bytes(name.trim_ascii()).ok()?;
    Some((name, HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?))
}
