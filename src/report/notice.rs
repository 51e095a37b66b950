//! The core's notices as sentences.

use super::text::holders;
use crate::core::Notice;
use crate::{duration, text};

/// The sentence, and whether it is a warning. `hook` is the label of the hook that it is about.
pub fn words(notice: &Notice, hook: &str) -> (String, bool) {
    let cut = |what: &str| (format!("{what} was cut short, as only the reserve is left"), true);
    match notice {
        Notice::OfferKill => ("already stopping (Ctrl+C again kills now)".into(), false),
        Notice::HookCut(_) => cut(&format!("the pre-stop hook ({hook})")),
        Notice::DelayCut => cut("the delay"),
        Notice::DrainCut(None) => cut("the drain"),
        Notice::DrainCut(Some(holder)) => cut(&format!("the drain, still waiting for {holder},")),
        Notice::DrainWarning(message) => (message.clone(), true),
        Notice::Dump(signal, outputs) => {
            let place = match outputs.is_empty() {
                true => "the service's output".into(),
                false => text::brief(outputs.iter().cloned(), 3),
            };
            (format!("time is nearly up, sending {signal} for a stack dump to {place}"), false)
        }
        Notice::PlatformMayKill(platform, sample) => {
            let (name, grace) = (platform.name(), duration::exact(platform.default_grace()));
            (
                format!(
                    "{name} kills after {grace} unless it was given longer; {}",
                    holders(sample)
                ),
                true,
            )
        }
        Notice::Crash(daemon, signal) => (
            format!("{} died of {signal}, and the rest of the service runs on", daemon.label()),
            true,
        ),
        Notice::WrapperDied => {
            ("the wrapper has died, so its service is stopped from here".into(), true)
        }
        Notice::Heard(message, is_warning) => (text::one_line(message), *is_warning),
        Notice::PostStopInterrupted => {
            ("interrupted, so the post-stop hooks did not finish".into(), true)
        }
    }
}
