//! Lines for `sh -c`. sh repeats a program's name when it cannot find it, so a line whose first
//! word is really a URL or a whole command must not reach it.

use std::borrow::Cow;
use std::path::Path;

use shlex::Shlex;

use super::request::is_method;

/// Takes off the quotes that an env file has left round a whole hook. Quotes round a program's
/// name stay: `"/opt/my app/stop"` and `"$TOOL" "now"` are the shell's.
pub fn unquote<'a>(hook: &'a [u8], directory: &Path) -> Cow<'a, [u8]> {
    let ([b'"', inside @ .., b'"'] | [b'\'', inside @ .., b'\'']) = hook else {
        return hook.into();
    };
    let line = String::from_utf8_lossy(hook);
    let words: Vec<_> = Shlex::new(&line).collect();
    let is_program = |name: &String| {
        let has_options = name.contains(" -");
        directory.join(name).is_file()
            || (words.len() > 1 && !has_options && !is_mistaken(name, directory))
    };
    if words.first().is_some_and(is_program) {
        return hook.into();
    }
    match serde_json::from_slice::<String>(hook) {
        Ok(unescaped) => unescaped.trim().as_bytes().to_vec().into(),
        Err(_) => inside.trim_ascii().into(),
    }
}

/// The name by which reports know the line: `TOKEN=secret curl ...` is known as curl.
pub fn name(line: &str, directory: &Path) -> Result<String, String> {
    let mut words = Shlex::new(line).skip_while(|word| is_assignment(word));
    let name = words.next().unwrap_or_default();
    let has_substitution = line.contains(['(', '`']);
    // The words of `A=$(...)` are not the shell's own, so the program is not known.
    let is_known = !(has_substitution && is_assignment(line));
    // `head` and `patch` are programs too, so after a method it takes more to be a URL.
    let is_url = |word: String| {
        let has_query = word.split_once('?').is_some_and(|(_, query)| query.contains('='));
        has_query || (!name.contains(char::is_lowercase) && is_mistaken(&word, directory))
    };
    let is_request = is_method(&name) && words.next().is_some_and(is_url);
    if is_request || (is_known && is_mistaken(&name, directory)) {
        return Err("it starts with no program's name. A URL needs http:// before it, and a \
            command line no quotes round it"
            .into());
    }
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte));
    Ok(if is_plain && !name.is_empty() && !has_substitution { name } else { "sh".into() })
}

fn is_assignment(word: &str) -> bool {
    let name = word.split_once('=').map_or("", |(name, _)| name);
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether the word names no file, and has a space or a URL's host, credentials, query or fragment.
/// Only what comes before the shell's first operator or expansion is certain to be a name.
fn is_mistaken(word: &str, directory: &Path) -> bool {
    let name = word.split([';', '&', '|', '<', '>', '(', '`', '$']).next().unwrap_or_default();
    let (host, has_path) = name.split_once('/').map_or((name, false), |(host, _)| (host, true));
    let is_host = (host != ":" && host.contains([':', '@']))
        || (has_path && (host == "localhost" || host.trim_start_matches('.').contains('.')));
    let is_odd = is_host || name.contains([' ', '\t', '?', '#']);
    is_odd && !name.starts_with('~') && !directory.join(name).exists()
}
