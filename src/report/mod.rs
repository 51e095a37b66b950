//! Everything that lameduck says. Reports go to stderr, since stdout belongs to the service.

mod json;
mod kinds;
mod live;
mod notice;
mod style;
pub mod summary;
pub mod systemd;
mod text;
mod writer;

use std::io::Write;
use std::sync::OnceLock;

pub use kinds::{Report, ServiceState, StatusReport};
pub use live::LiveLine;
pub use style::{Style, style};
pub use text::verdict_message;
pub use writer::flush;

use crate::core::Notice;

type Copier = Box<dyn Fn(&str, bool) + Send + Sync>;

static COPIER: OnceLock<Copier> = OnceLock::new();

/// Sets the style of every later report.
pub fn configure(style: Style) {
    let _ = style::STYLE.set(style);
    if let Some(level) = style.log_level {
        let _ = env_logger::Builder::new()
            .filter_module("lameduck", level)
            .format(|out, record| {
                let report = Report::Log(record.level(), &record.args().to_string());
                out.write_all(line(&report).as_bytes())
            })
            .target(env_logger::Target::Pipe(Box::new(writer::LogPipe)))
            .try_init();
    }
}

/// Queues a report for stderr. Never blocks.
pub fn emit(report: &Report) {
    if !style().quiet || report.outlives_quiet() {
        writer::send_line(line(report).as_bytes());
    }
}

pub fn note(message: &str) {
    say(message, false);
}

pub fn warn(message: &str) {
    say(message, true);
}

/// `hook` is the label of the hook that it is about, if any.
pub fn notice(notice: &Notice, hook: &str) {
    let (message, is_warning) = notice::words(notice, hook);
    say(&message, is_warning);
}

/// Has `copier` called with every later note and warning, and with whether it is a warning.
pub fn copy_to(copier: impl Fn(&str, bool) + Send + Sync + 'static) {
    let _ = COPIER.set(Box::new(copier));
}

fn say(message: &str, is_warning: bool) {
    COPIER.get().inspect(|copier| copier(message, is_warning));
    emit(&if is_warning { Report::Warning(message) } else { Report::Note(message) });
}

/// A report in the chosen format, with its newline.
pub fn line(report: &Report) -> String {
    match (style().json, report) {
        (true, _) => format!("{}\n", json::object(report)),
        (false, Report::Status(_)) => format!("{}\n", text::message(report)),
        (false, _) => format!("lameduck: {}{}\n", text::severity(report), text::message(report)),
    }
}
