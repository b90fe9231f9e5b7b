//! The official clients, which `scripts/test` installs.

use std::path::Path;

use tokio::process::Command;

use super::Tenant;

const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients");

/// Node on a script of the clients' folder, such as `node_modules/.bin/conformance`.
pub fn node(script: &str, url: &str, tenant: &Tenant) -> Command {
    let node = Path::new(CLIENTS).join("node_modules/.bin/node");
    assert!(node.exists(), "run the tests through scripts/test, which installs the clients");
    client(node, script, url, tenant)
}

pub fn python(script: &str, url: &str, tenant: &Tenant) -> Command {
    let python = std::env::var("TEST_PYTHON").expect("scripts/test sets TEST_PYTHON");
    let mut command = client(python, script, url, tenant);
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

fn client(program: impl AsRef<Path>, script: &str, url: &str, tenant: &Tenant) -> Command {
    let mut command = Command::new(program.as_ref());
    command.arg(script).current_dir(CLIENTS).kill_on_drop(true);
    command.env("GEOMCP_URL", url).env("GEOMCP_KEY", &tenant.key);
    command.env("GEOMCP_BINARY", env!("CARGO_BIN_EXE_geomcp"));
    command
}

/// What a command that must succeed prints.
pub async fn output_of(command: &mut Command) -> String {
    let output = tokio::time::timeout(super::PATIENCE * 3, command.output()).await;
    let output = output.unwrap_or_else(|_| panic!("{command:?} hung")).unwrap();
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?}\n{stdout}\n{stderr}");
    stdout.into()
}
