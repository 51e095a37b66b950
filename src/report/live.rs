//! The one line that `stop` redraws at its own terminal.

use std::env;
use std::io::stderr;

use nix::unistd::{getpgrp, tcgetpgrp};
use terminal_size::terminal_size_of;

use super::style::style;
use super::{text, writer};
use crate::core::Progress;

const BAR_CELLS: usize = 20;

pub struct LiveLine {
    colour: bool,
}

impl LiveLine {
    /// `None` unless stderr is a terminal that can erase a line, and we are in its foreground.
    pub fn new() -> Option<Self> {
        let is_ours = tcgetpgrp(stderr()).is_ok_and(|group| group == getpgrp());
        let is_dumb = env::var_os("TERM").is_some_and(|term| term == "dumb");
        let colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        (is_ours && !is_dumb && !style().json && !style().quiet).then_some(Self { colour })
    }

    pub fn draw(&self, progress: &Progress) {
        // A line that wraps cannot be erased, so the last column stays free.
        let columns = terminal_size_of(stderr()).map_or(80, |(width, _)| usize::from(width.0)) - 1;
        let cells = BAR_CELLS.min(columns / 4);
        let mut room = columns;
        let mut line = String::new();
        if let Some(left) = progress.left.filter(|_| cells > 0) {
            let used = progress.elapsed.div_duration_f64(progress.elapsed + left);
            let filled = ((used * cells as f64) as usize).min(cells);
            let (on, off) = match (self.colour, used < 0.75) {
                (false, _) => ("", ""),
                (true, true) => ("\x1b[32m", "\x1b[0m"),
                (true, false) => ("\x1b[31m", "\x1b[0m"),
            };
            line += &format!("[{on}{}{off}{}] ", "#".repeat(filled), "-".repeat(cells - filled));
            room -= cells + 3;
        }
        // Any character beyond ASCII may take two columns.
        line.extend(text::progress(progress).chars().map_while(|character| {
            room = room.checked_sub(if character.is_ascii() { 1 } else { 2 })?;
            Some(character)
        }));
        writer::send_live(line.as_bytes());
    }
}
