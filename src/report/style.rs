//! How reports look.

use std::sync::OnceLock;

pub(super) static STYLE: OnceLock<Style> = OnceLock::new();

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub json: bool,
    /// Only warnings, errors and the verdict of a shutdown that went badly.
    pub quiet: bool,
    pub log_level: Option<log::LevelFilter>,
}

pub fn style() -> Style {
    STYLE.get().copied().unwrap_or_default()
}
