//! From the values given to settings that are known to be sound.

mod shutdown;
mod target;
mod values;
mod wrapper;

use std::ffi::OsStr;

use log::LevelFilter;

pub use target::StopOptions;
pub use wrapper::{Start, Wrapper};

use super::{Given, options as opt};
use crate::error::{Error, Result};
use crate::report::Style;
use crate::text;

impl Given {
    pub fn style(&self) -> Result<Style> {
        let json = self.one(opt::FORMAT, |text| match text.to_ascii_lowercase().as_str() {
            "text" => Ok(false),
            "json" => Ok(true),
            _ => Err("it must be text or json".into()),
        })?;
        let level = |text: &OsStr| {
            let levels = "it must be off, error, warn, info, debug or trace";
            let invalid = |_| {
                Error::usage(format!(
                    "invalid value {} for LAMEDUCK_LOG_LEVEL: {levels}",
                    text::quote(text)
                ))
            };
            text.to_string_lossy().trim().parse().map_err(invalid)
        };
        let log_level = match self.count(opt::VERBOSE)? {
            0 => self.log_level().map(level).transpose()?,
            1 => Some(LevelFilter::Info),
            2 => Some(LevelFilter::Debug),
            _ => Some(LevelFilter::Trace),
        };
        Ok(Style { json: json == Some(true), quiet: self.switch(opt::QUIET)?, log_level })
    }
}
