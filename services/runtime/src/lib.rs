//! Settings, logging, health and ordered shutdown for every role.

mod logging;
mod server;
mod settings;
mod shutdown;

pub use logging::{causes, init_logging};
pub use server::{bind, serve};
pub use settings::load_settings;
pub use shutdown::{Shutdown, termination};
