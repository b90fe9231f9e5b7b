//! The one TLS provider.

use rustls::crypto::CryptoProvider;

pub(crate) fn provider() -> CryptoProvider {
    #[expect(deprecated, reason = "no post-quantum key exchange, but NATS and sqlx use ring too")]
    rustls::crypto::ring::default_provider()
}

pub fn install_tls_provider() {
    let _ = provider().install_default();
}

/// Where every HTTP client starts, since reqwest needs a TLS provider installed first.
pub fn http_client() -> reqwest::ClientBuilder {
    install_tls_provider();
    reqwest::Client::builder()
}
