//! Settings, telemetry, health and ordered shutdown for every role.

mod exporters;
mod logging;
mod observe;
mod server;
mod settings;
mod shutdown;
mod tls;

pub use exporters::Exporters;
pub use logging::{LogFormat, causes, init_logging};
pub use observe::{observed, trace_of};
pub use server::{HttpServer, HttpSettings, bind};
pub use settings::load_settings;
pub use shutdown::{Shutdown, termination};
pub use tls::{http_client, install_tls_provider};
