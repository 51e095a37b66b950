//! Durations as users write and read them.

use std::time::Duration;

/// Keeps every sum of a time and a few durations far from overflow.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// Reads humantime's forms, and a bare number as seconds.
pub fn parse(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let is_bare = text.bytes().all(|it| it.is_ascii_digit() || it == b'.');
    let unit = if is_bare { "s" } else { "" };
    match humantime::parse_duration(&format!("{text}{unit}")) {
        Ok(duration) if duration <= LONGEST => Ok(duration),
        Ok(_) | Err(humantime::DurationError::NumberOverflow) => {
            Err("a duration can be one year at most".into())
        }
        Err(_) => Err("not a duration; write it like 30, 30s, 500ms or 1m30s".into()),
    }
}

/// A setting, to the millisecond: "30s", "1m 30s", "500ms".
pub fn exact(duration: Duration) -> String {
    humantime::format_duration(Duration::from_millis(millis(duration))).to_string()
}

/// A countdown or an uptime, to the nearest second.
pub fn rounded(duration: Duration) -> String {
    exact(Duration::from_secs((millis(duration) + 500) / 1000))
}

/// A measured time: "12.4s".
pub fn tenths(duration: Duration) -> String {
    let tenths = millis(duration) / 100;
    format!("{}.{}s", tenths / 10, tenths % 10)
}

pub fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_is_seconds() {
        for (text, ms) in [("30", 30_000), ("0", 0), ("1.5", 1500), ("1m30s", 90_000)] {
            assert_eq!(parse(text), Ok(Duration::from_millis(ms)), "{text}");
        }
        assert_eq!(parse(" 500ms\r\n"), Ok(Duration::from_millis(500)));
    }

    #[test]
    fn what_is_no_duration_or_too_long_is_refused() {
        for text in ["", "-1", "soon", "5x", "1..2", "nan", "2y", "99999999999999999999"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
