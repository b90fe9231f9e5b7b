use std::{env, fs, path::Path};

use prost::Message;

const PROTO_ROOT: &str = "../../proto";
const FILES: &[&str] = &[
    "geomcp/bus/v1/call.proto",
    "geomcp/bus/v1/metering.proto",
    "geomcp/bus/v1/stored.proto",
    "geomcp/control/v1/credential.proto",
    "geomcp/control/v1/operator.proto",
    "geomcp/ingest/v1/ingest.proto",
];
/// Messages that also travel as JSON.
const JSON_MESSAGES: [&str; 4] = ["ImportReport", "Rejection", "MappedField", CONTROL];
const CONTROL: &str = ".geomcp.control.v1";
/// Those that /manage reads from its callers, where a misspelt name must not pass as unset.
const JSON_REQUESTS: [&str; 5] = [
    "CreateKeyRequest",
    "RotateKeyRequest",
    "ListUsageRequest",
    "ListReceiptsRequest",
    "ListAuditRequest",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PROTO_ROOT}");
    let descriptors = protox::compile(FILES, [PROTO_ROOT])?;
    let out_dir = env::var("OUT_DIR")?;
    fs::write(Path::new(&out_dir).join("descriptors.bin"), descriptors.encode_to_vec())?;
    let mut builder = tonic_prost_build::configure();
    for message in JSON_MESSAGES {
        builder =
            builder.type_attribute(message, "#[derive(serde::Serialize, serde::Deserialize)]");
    }
    for message in JSON_REQUESTS {
        builder = builder.message_attribute(message, "#[serde(default, deny_unknown_fields)]");
    }
    for (field, is_unset) in [
        ("Plan.prices", "std::collections::BTreeMap::is_empty"),
        ("Plan.pay_to", "Option::is_none"),
    ] {
        let omitted = format!("#[serde(default, skip_serializing_if = {is_unset:?})]");
        builder = builder.field_attribute(field, omitted);
    }
    let builder =
        builder.btree_map(CONTROL).extern_path(".google.protobuf.Timestamp", "crate::Time");
    // An older server sends none.
    let builder = builder.field_attribute("ImportReport.columns", "#[serde(default)]");
    builder.bytes(".").compile_fds(descriptors)?;
    Ok(())
}
