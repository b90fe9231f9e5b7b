//! The listener's certificate, read again now and then so that a renewed one needs no restart.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use super::HttpSettings;

const REREAD_AFTER: Duration = Duration::from_secs(5);

pub struct Certificate {
    files: [PathBuf; 2],
    read: Mutex<(Instant, TlsAcceptor)>,
}

impl Certificate {
    pub fn of(settings: &HttpSettings) -> anyhow::Result<Option<Self>> {
        let files = match (settings.cert_file.clone(), settings.key_file.clone()) {
            (Some(cert), Some(key)) => [cert, key],
            (None, None) => return Ok(None),
            _ => bail!("http.cert_file and http.key_file go together"),
        };
        Ok(Some(Self { read: Mutex::new((Instant::now(), read(&files)?)), files }))
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        let (when, acceptor) = &mut *self.read.lock().expect("not poisoned");
        if when.elapsed() > REREAD_AFTER {
            *when = Instant::now();
            match read(&self.files) {
                Ok(renewed) => *acceptor = renewed,
                Err(error) => tracing::warn!("keeping the old certificate: {error:#}"),
            }
        }
        acceptor.clone()
    }
}

fn read([cert, key]: &[PathBuf; 2]) -> anyhow::Result<TlsAcceptor> {
    let chain = CertificateDer::pem_file_iter(cert).and_then(Iterator::collect);
    let chain = chain.context("cannot read http.cert_file")?;
    let key = PrivateKeyDer::from_pem_file(key).context("cannot read http.key_file")?;
    let config = ServerConfig::builder_with_provider(crate::tls::provider().into());
    let config = config
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key);
    let mut config = config.context("http.cert_file and http.key_file are not a pair")?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Arc::new(config).into())
}
