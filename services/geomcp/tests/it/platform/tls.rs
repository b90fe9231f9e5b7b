use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt, chown},
    path::Path,
};

use geomcp::dev::{Nats, free_port};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;

use super::{count, ping};
use crate::support::{Cluster, Node, eventually};

/// Writes `ca.pem`, and `cert.pem` and `key.pem` for localhost.
fn issue_certificates(dir: &Path) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let (key, names) = (KeyPair::generate().unwrap(), ["localhost".into(), "127.0.0.1".into()]);
    let cert = CertificateParams::new(names).unwrap().signed_by(&key, &authority).unwrap();
    let owner = dir.metadata().unwrap().uid();
    for (name, pem) in
        [("ca.pem", authority.pem()), ("cert.pem", cert.pem()), ("key.pem", key.serialize_pem())]
    {
        fs::write(dir.join(name), pem).unwrap();
        fs::set_permissions(dir.join(name), fs::Permissions::from_mode(0o600)).unwrap();
        chown(dir.join(name), Some(owner), None).unwrap();
    }
}

#[tokio::test]
async fn a_call_crosses_postgres_nats_and_control_over_verified_tls() {
    let mut cluster = Cluster::start().await;
    let tenant = cluster.tenant("acme").await;
    cluster.insert_numbered(&tenant, 2).await;
    cluster.base.kill().await;

    let dir = cluster.dir.path().join("postgres/data");
    issue_certificates(&dir);
    let file = |name: &str| dir.join(name).display().to_string();
    for setting in ["ssl_cert_file = 'cert.pem'", "ssl_key_file = 'key.pem'", "ssl = on"] {
        let alter = sqlx::raw_sql(sqlx::AssertSqlSafe(format!("ALTER SYSTEM SET {setting}")));
        alter.execute(&mut cluster.sql().await).await.unwrap();
    }
    cluster.postgres_process = None;
    cluster.start_postgres().await;
    let tls = json!({ "cert_file": file("cert.pem"), "key_file": file("key.pem"), "ca_file": file("ca.pem"), "verify": true });
    let nats = Nats::new(&cluster.dir.path().join("secure"), free_port().unwrap(), "p@ss/word")
        .secured(tls);
    let _nats = nats.start().await.unwrap();

    let env = &mut cluster.base.env;
    let database = format!(
        "{}?sslmode=verify-full&sslrootcert={}",
        env["GEOMCP_DATABASE__URL"],
        file("ca.pem")
    );
    env.extend(
        [
            ("DATABASE__URL", database),
            ("NATS__URL", nats.url().replace("p@ss/word", "p%40ss%2Fword")),
            ("NATS__CA_FILE", file("ca.pem")),
            ("NATS__CERT_FILE", file("cert.pem")),
            ("NATS__KEY_FILE", file("key.pem")),
            ("CONTROL__CA_FILE", file("ca.pem")),
        ]
        .map(|(name, value)| (format!("GEOMCP_{name}"), value)),
    );
    let mut control = Node::new(&["control"], cluster.dir.path(), env);
    env.insert("GEOMCP_CONTROL__URL".into(), control.url.replace("http:", "https:"));
    control.env.insert("GEOMCP_HTTP__CERT_FILE".into(), file("cert.pem"));
    control.env.insert("GEOMCP_HTTP__KEY_FILE".into(), file("key.pem"));
    let mut edge = Node::new(&["edge", "worker"], cluster.dir.path(), env);
    edge.start().await;
    let _control = control.spawn();

    let client = cluster.client(&tenant).at(&edge);
    eventually("control answers", async || ping(&client).await == 200).await;
    assert_eq!(client.call("aggregate", json!({})).await["total"], 2);
    let plain = "SELECT count(*) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                 WHERE application_name = 'geomcp' AND NOT ssl";
    assert_eq!((count(&cluster, plain).await, control.probe("/health").await), (0, None));

    // Control takes up a new certificate by itself, which the old authority does not vouch for.
    let old_authority = cluster.dir.path().join("old.pem");
    fs::copy(file("ca.pem"), &old_authority).unwrap();
    issue_certificates(&dir);
    let list = async |authority: &Path| {
        let mut command = cluster.command(&["tenant", "list"]);
        command.env("GEOMCP_CONTROL__CA_FILE", authority).output().await.unwrap()
    };
    eventually("the renewal", async || list(&dir.join("ca.pem")).await.status.success()).await;
    let refusal = String::from_utf8(list(&old_authority).await.stderr).unwrap();
    assert!(refusal.contains("certificate"), "{refusal}");
}
