//! Durations as users write and read them.

use std::time::{Duration, SystemTime};

/// Keeps every sum of a time and a few durations far from overflow.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// Reads humantime's forms, and a bare number as seconds.
pub fn parse(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    text.split(|character: char| !character.is_alphabetic()).try_for_each(check_unit)?;
    let is_bare = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let unit = if is_bare { "s" } else { "" };
    match humantime::parse_duration(&format!("{text}{unit}")) {
        Ok(duration) if duration <= LONGEST => Ok(duration),
        Ok(_) | Err(humantime::DurationError::NumberOverflow) => {
            Err("a duration can be one year at most".into())
        }
        Err(_) => Err("not a duration; write it like 30, 30s, 500ms or 1m30s".into()),
    }
}

/// Refuses the units that humantime reads as something far from what they look like.
fn check_unit(unit: &str) -> Result<(), String> {
    let advice = match unit {
        "M" | "month" | "months" => "write m for minutes, as in 5m, and days for months, as in 30d",
        "ns" | "nsec" | "nanos" | "us" | "µs" | "usec" => "the smallest is ms, as in 500ms",
        _ if unit.contains(char::is_uppercase) => "write it in lower case, as in 500ms, 30s or 5m",
        _ => return Ok(()),
    };
    Err(format!("that unit is not taken; {advice}"))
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

/// A moment in UTC, to the second.
pub fn date(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time.max(SystemTime::UNIX_EPOCH)).to_string()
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
    fn a_unit_that_looks_like_another_is_refused_with_the_spelling_to_use() {
        for (text, advice) in [
            ("5M", "5m"),
            ("1M30s", "5m"),
            ("1 month", "30d"),
            ("500ns", "500ms"),
            ("500us", "500ms"),
            ("30S", "30s"),
            ("500MS", "500ms"),
        ] {
            assert!(parse(text).unwrap_err().contains(advice), "{text}");
        }
    }

    #[test]
    fn what_is_no_duration_or_too_long_is_refused() {
        for text in ["", "-1", "soon", "5x", "1..2", "nan", "2y", "99999999999999999999"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
