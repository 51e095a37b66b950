//! Text from outside, made safe to show.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

/// How much of a rejected value an error repeats.
const QUOTED_BYTES: usize = 200;

/// Escapes control characters, invisible ones and bytes that are not UTF-8.
pub fn escape(bytes: &[u8]) -> String {
    let mut out = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\'' | '"' => out.push(character),
                _ => out.extend(character.escape_debug()),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(out, "\\x{byte:02x}");
        }
    }
    out
}

/// Text that another lameduck has escaped, and that whoever it runs as could have forged.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, "")
}

pub fn show(path: impl AsRef<OsStr>) -> String {
    escape(path.as_ref().as_bytes())
}

/// Repeats a word that the user gave. A URL is cut after its scheme: it is part of a hook that
/// lost its quotes, and may hold a secret.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let bytes = word.as_ref().as_bytes();
    let url = bytes.windows(3).position(|three| three == b"://");
    let end = url.map_or(bytes.len(), |at| at + 3).min(QUOTED_BYTES);
    let more = if end < bytes.len() { "..." } else { "" };
    format!("'{}{more}'", escape(&bytes[..end]))
}

/// "1 thread", "2 threads".
pub fn count(number: usize, noun: &str) -> String {
    let plural = match (number, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{number} {noun}{plural}")
}

/// Joins the first few items and counts the rest, so that a line is short at any size.
pub fn brief(mut items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let mut out = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
    if items.len() > 0 {
        let _ = write!(out, " and {} more", items.len());
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_drive_the_terminal_or_forge_a_line() {
        assert_eq!(escape(b"a\x1b[2J\nb"), r"a\u{1b}[2J\nb");
        assert_eq!(escape("\u{202e}\u{9b}".as_bytes()), r"\u{202e}\u{9b}");
    }

    #[test]
    fn a_name_cut_inside_a_character_keeps_the_rest() {
        assert_eq!(escape(&"工作者".as_bytes()[..8]), r"工作\xe8\x80");
    }

    #[test]
    fn a_stray_url_is_not_repeated() {
        assert_eq!(quote("http://me:secret@host/?token=x"), "'http://...'");
    }
}
