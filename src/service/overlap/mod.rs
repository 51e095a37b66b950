//! `--overlap`: two generations of an unmodified service on the same ports.
//!
//! The kernel lets listeners share an address if each has SO_REUSEPORT and all belong to one
//! user, and then lets a program choose among them. `docs/overlap.md` tells the steps.
//!
//! | Module | Job |
//! |---|---|
//! | `previous` | Finds the old generation's listeners, and opens them to sharing. |
//! | `sharing` | Sees each `bind` and `listen` of the new one, and lets it share with those alone. |
//! | `steering` | Chooses the generation that a connection goes to. |
//! | `leaving` | Finds the connections that the old one must finish. |
//! | `obstacles` | Says why it cannot work. |

mod leaving;
mod obstacles;
mod previous;
mod sharing;
mod steering;

pub use leaving::Leaving;
pub use obstacles::cannot_filter;
pub use previous::{Previous, check_kernel, locks};
pub use sharing::Sharing;
pub use steering::{ListenerGroup, mark_as_check};
