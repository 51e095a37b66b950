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
    let is_program =
        |name: &String| directory.join(name).is_file() || (words.len() > 1 && !is_mistaken(name));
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
    let program = if is_method(&name) { words.next().unwrap_or_default() } else { name.clone() };
    if is_known && is_mistaken(&program) && !directory.join(&program).is_file() {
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

/// Whether the word has a space, or the query, fragment, port or credentials of a URL. Only what
/// comes before the shell's first operator or expansion is certain to be the program's name.
fn is_mistaken(word: &str) -> bool {
    let name = word.split([';', '&', '|', '<', '>', '(', '`', '$']).next().unwrap_or_default();
    let host = name.split('/').next().unwrap_or_default();
    let has_authority = host != ":" && host.contains([':', '@']);
    !name.starts_with('~') && (has_authority || name.contains([' ', '\t', '?', '#']))
}
