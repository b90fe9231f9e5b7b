//! How a process proves itself to NATS, and NATS to it.

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::Settings;

pub async fn options(
    servers: &[ServerAddr],
    settings: &Settings,
) -> Result<ConnectOptions, async_nats::Error> {
    let mut options = ConnectOptions::new();
    if let Some((user, password)) = servers.first().and_then(|s| s.username().zip(s.password())) {
        let decoded = |text| percent_decode_str(text).decode_utf8().map(String::from);
        options = options.user_and_password(decoded(user)?, decoded(password)?);
    }
    if let Some(file) = &settings.credentials_file {
        let read = options.credentials_file(file).await;
        options = read.map_err(|error| format!("bad nats.credentials_file: {error}"))?;
    }
    if let Some(file) = &settings.ca_file {
        options = options.add_root_certificates(file.clone()).require_tls(true);
    }
    match (settings.cert_file.clone(), settings.key_file.clone()) {
        (Some(cert), Some(key)) => Ok(options.add_client_certificate(cert, key).require_tls(true)),
        (None, None) => Ok(options),
        _ => Err("nats.cert_file and nats.key_file go together".into()),
    }
}
