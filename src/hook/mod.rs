//! Hooks: what users run around a start or a stop.
//!
//! A hook's text may hold secrets. No error repeats it, and reports show only its label.

pub(crate) mod net;
mod request;
pub(crate) mod runner;

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::text;

#[derive(Clone)]
pub struct Hook {
    /// Safe to show: a program's name, or a URL with no credentials or query.
    label: String,
    action: Action,
}

#[derive(Clone)]
enum Action {
    Program(Vec<CString>),
    Http(Box<request::Request>),
    Connect { host: String, port: u16 },
}

impl Hook {
    /// Reads a hook. Its relative paths are taken from `directory`.
    pub fn parse(text: &OsStr, directory: &Path) -> Result<Self, String> {
        let hook = Self::parse_check(text, directory)?;
        match hook.action {
            Action::Connect { .. } => Err("tcp:// is a check for --ready, not a hook".into()),
            Action::Program(_) | Action::Http(_) => Ok(hook),
        }
    }

    /// Reads a hook, or `tcp://HOST:PORT`.
    pub fn parse_check(text: &OsStr, directory: &Path) -> Result<Self, String> {
        let bytes = text.as_bytes().trim_ascii();
        let line = String::from_utf8_lossy(bytes);
        if line.is_empty() {
            Err("it is empty".into())
        } else if line.starts_with("tcp://") {
            Self::connect(&line)
        } else if request::is_request(&line) {
            let line =
                str::from_utf8(bytes).map_err(|_| "an HTTP hook must be UTF-8; use -d @FILE")?;
            let request = request::Request::parse(line, directory)?;
            Ok(Self { label: request.label(), action: Action::Http(request.into()) })
        } else if let Ok(words) = serde_json::from_slice::<Vec<String>>(bytes) {
            let name = words.first().ok_or("the JSON array is empty")?.clone();
            Self::program(&name, words.into_iter().map(String::into_bytes))
        } else if looks_like_json(&line) {
            Err(r#"it is not a JSON array of strings, like ["/app/tool", "arg"]"#.into())
        } else {
            // `TOKEN=secret curl ...` is known as curl.
            let name = shlex::Shlex::new(&line).find(|word| !word.contains('='));
            let is_plain = |name: &String| {
                name.bytes().all(|it| it.is_ascii_alphanumeric() || b"/._-".contains(&it))
            };
            let name = name.filter(|name| is_plain(name) && !line.contains(['(', '`']));
            Self::program(
                name.as_deref().unwrap_or("sh"),
                [b"/bin/sh".into(), b"-c".into(), bytes.into()],
            )
        }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// The host and port of a `tcp://` check.
    pub(crate) fn address(&self) -> Option<(&str, u16)> {
        match &self.action {
            Action::Connect { host, port } => Some((host, *port)),
            Action::Program(_) | Action::Http(_) => None,
        }
    }

    fn program(name: &str, words: impl IntoIterator<Item = Vec<u8>>) -> Result<Self, String> {
        let words: Result<_, _> = words.into_iter().map(CString::new).collect();
        let name = name.split_whitespace().next().unwrap_or_default();
        let label = text::quote(name).trim_matches('\'').into();
        Ok(Self { label, action: Action::Program(words.map_err(|_| "it holds a NUL")?) })
    }

    fn connect(line: &str) -> Result<Self, String> {
        let uri = line.parse::<http::Uri>().ok();
        let address = uri.as_ref().and_then(|uri| uri.host().zip(uri.port_u16()));
        let address = address.filter(|(host, port)| !host.is_empty() && *port != 0);
        let (host, port) = address.ok_or("write it like tcp://127.0.0.1:8080")?;
        let action = Action::Connect { host: host.into(), port };
        Ok(Self { label: format!("tcp://{host}:{port}"), action })
    }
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
        ] {
            let error = parse(text).err().unwrap_or_else(|| panic!("{text} was accepted"));
            assert!(!error.contains("s3cret"), "{error}");
        }
    }
}
