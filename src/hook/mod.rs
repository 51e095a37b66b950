//! Hooks: what users run around a start or a stop.
//!
//! A hook's text may hold secrets. No error repeats it, and reports show only its label.

mod client;
pub(crate) mod net;
mod request;
pub(crate) mod runner;
mod shell;

use std::ffi::{CString, OsStr};
use std::fmt;
use std::hash::Hasher;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use fnv::FnvHasher;

use crate::text;

#[derive(Clone)]
pub struct Hook {
    /// Safe to show: a program's name, or a URL with no credentials or query.
    label: String,
    action: HookKind,
    fingerprint: u64,
    gate: Option<Arc<dyn net::Gate>>,
}

#[derive(Clone)]
enum HookKind {
    Program(Vec<CString>),
    Http(Box<request::HttpCall>),
    Connect { host: String, port: u16 },
}

impl fmt::Debug for Hook {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.label)
    }
}

impl Hook {
    /// Reads a hook. Its relative paths are taken from `directory`.
    pub fn parse(text: &OsStr, directory: &Path) -> Result<Self, String> {
        let hook = Self::parse_check(text, directory)?;
        match hook.action {
            HookKind::Connect { .. } => Err("tcp:// is a check for --ready, not a hook".into()),
            HookKind::Program(_) | HookKind::Http(_) => Ok(hook),
        }
    }

    /// Reads a hook, or `tcp://HOST:PORT`.
    pub fn parse_check(text: &OsStr, directory: &Path) -> Result<Self, String> {
        let bytes = &*shell::unquote(text.as_bytes().trim_ascii(), directory);
        let line = String::from_utf8_lossy(bytes);
        let (label, action) = if line.is_empty() {
            return Err("it is empty".into());
        } else if line.starts_with("tcp://") {
            connect(&line)?
        } else if request::is_request(&line) {
            let line =
                str::from_utf8(bytes).map_err(|_| "an HTTP hook must be UTF-8; use -d @FILE")?;
            let request = request::HttpCall::parse(line, directory)?;
            (request.label(), HookKind::Http(request.into()))
        } else if let Ok(words) = serde_json::from_slice::<Vec<String>>(bytes) {
            let name = words.first().ok_or("the JSON array is empty")?.clone();
            program(&name, words.into_iter().map(String::into_bytes))?
        } else if looks_like_json(&line) {
            return Err(r#"it is not a JSON array of strings, like ["/app/tool", "arg"]"#.into());
        } else {
            let name = shell::name(&line, directory)?;
            program(&name, [b"/bin/sh".into(), b"-c".into(), bytes.into()])?
        };
        let mut hasher = FnvHasher::default();
        hasher.write(bytes);
        Ok(Self { label, action, fingerprint: hasher.finish(), gate: None })
    }

    /// Equal for hooks with the same text, padding aside. Processes of different releases compare
    /// it, so it must stay the 64-bit FNV-1a of that text.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// Has every connection of this check pass `gate`.
    pub(crate) fn guard(&mut self, gate: Arc<dyn net::Gate>) {
        self.gate = Some(gate);
    }

    /// The host and port that it connects to.
    pub(crate) fn address(&self) -> Option<(&str, u16)> {
        match &self.action {
            HookKind::Connect { host, port } => Some((host, *port)),
            HookKind::Http(request) => Some(request.address()),
            HookKind::Program(_) => None,
        }
    }

    /// Whether it only connects, and so costs the service next to nothing.
    pub(crate) fn is_tcp(&self) -> bool {
        matches!(self.action, HookKind::Connect { .. })
    }
}

fn program(
    name: &str,
    words: impl IntoIterator<Item = Vec<u8>>,
) -> Result<(String, HookKind), String> {
    let words: Result<_, _> = words.into_iter().map(CString::new).collect();
    let name = name.split([' ', '\t', '?', '#']).next().unwrap_or_default();
    let label = text::quote(name).trim_matches('\'').into();
    Ok((label, HookKind::Program(words.map_err(|_| "it holds a NUL")?)))
}

fn connect(line: &str) -> Result<(String, HookKind), String> {
    let uri = line.parse::<http::Uri>().ok();
    let address = uri.as_ref().and_then(|uri| uri.host().zip(uri.port_u16()));
    let address = address.filter(|(host, port)| !host.is_empty() && *port != 0);
    let (host, port) = address.ok_or("write it like tcp://127.0.0.1:8080")?;
    Ok((format!("tcp://{host}:{port}"), HookKind::Connect { host: host.into(), port }))
}

/// `[ -f x ]` and `[[ ... ]]` are the shell's, and have a space after the bracket.
fn looks_like_json(line: &str) -> bool {
    line.strip_prefix('[').is_some_and(|rest| {
        let rest = rest.strip_prefix('[').unwrap_or(rest);
        !rest.starts_with(char::is_whitespace)
            || (rest.trim_start().starts_with('"') && rest.contains("\","))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Hook, String> {
        Hook::parse(text.as_ref(), Path::new("/"))
    }

    #[test]
    fn a_label_shows_no_secret() {
        for (text, label) in [
            (
                "PUT http://me:s3cret@host:81/out?token=s3cret -H 'X: s3cret' -d s3cret",
                "PUT http://host:81/out",
            ),
            ("http://[::1]/a#s3cret", "GET http://[::1]/a"),
            ("http://host -d a=s3cret", "POST http://host/"),
            (r#"["/app/tool", "s3cret"]"#, "/app/tool"),
            (r#"["tool s3cret"]"#, "tool"),
            ("TOKEN='a s3cret' curl -u s3cret", "curl"),
            ("TOKEN=$(echo s3cret ) curl", "sh"),
            ("[ -f s3cret ] && true", "sh"),
        ] {
            assert_eq!(parse(text).unwrap().label(), label);
        }
    }

    #[test]
    fn the_quotes_of_an_env_file_make_no_difference() {
        for (quoted, plain) in [
            (r#""curl -u me:s3cret host""#, "curl -u me:s3cret host"),
            ("'PUT http://host/?a -H X:y'\r", "PUT http://host/?a -H X:y"),
            (r#""http://host/ -d \"a b\"""#, r#"http://host/ -d "a b""#),
            (r#""curl -H "X: y" host""#, r#"curl -H "X: y" host"#),
            (r#""$CURL -H "X: y" host""#, r#"$CURL -H "X: y" host"#),
            (r#""["tool", "a"]""#, r#"["tool", "a"]"#),
            (r#""$HOME/tool --now""#, "$HOME/tool --now"),
        ] {
            let [quoted, plain] = [quoted, plain].map(|text| parse(text).unwrap());
            assert_eq!(
                (quoted.fingerprint(), quoted.label()),
                (plain.fingerprint(), plain.label())
            );
        }
    }

    #[test]
    fn a_shell_line_reaches_the_shell_as_it_is() {
        for line in [
            r#""$TOOL" "a b""#,
            r#""$HOME/my app/tool" "now""#,
            "'/bin/sh'",
            "${TOOL:-curl} host:80",
            "A=$(cat a:b c?d) tool",
            "URL=http://host/?a curl $URL",
            "~/'my app'/tool",
            ": > flag",
            "head 'a b' app?.log",
            "../bin/stop.sh now",
            "stop.sh",
            "true;curl host:80/?a",
            "/opt/node@20/bin/node stop.js",
            "(cd /app && ./stop)",
        ] {
            let HookKind::Program(words) = parse(line).unwrap().action else { panic!("{line}") };
            assert_eq!(words[2].to_str(), Ok(line));
        }
    }

    #[test]
    fn a_fingerprint_is_the_published_fnv_1a() {
        assert_eq!(parse(" foobar\r\n").unwrap().fingerprint(), 0x85944171f73967e8);
    }

    #[test]
    fn a_bad_hook_is_refused_without_being_repeated() {
        for text in [
            " ",
            "[]",
            r#"["tool", s3cret]"#,
            r#"[ "tool", "s3cret" "#,
            "['tool', 's3cret']",
            "http://host -X s3cret",
            "http://host s3cret",
            "http://host -H s3cret",
            "http://host -H 'A: s3cret",
            "http://host -d @/no/such/file",
            "http://:80/s3cret",
            "http://host:s3cret/",
            "tcp://host:80",
            "host:8500/out?token=s3cret",
            "PUT host/out?a=1&s3cret",
            "put host/out?a=1&s3cret",
            "PURGE host:80/s3cret",
            "10.0.0.1/hooks/s3cret",
            "me:s3cret@host/out",
            "/out?token=s3cret",
            "htp://host/s3cret",
            "A=1 'curl -u s3cret' now",
            "'curl -u s3cret' && true",
        ] {
            let error = parse(text).err().unwrap_or_else(|| panic!("{text} was accepted"));
            assert!(!error.contains("s3cret"), "{error}");
        }
    }
}
