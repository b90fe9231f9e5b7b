const PROTO_ROOT: &str = "../../proto";
const FILES: &[&str] = &[
    "geomcp/bus/v1/call.proto",
    "geomcp/bus/v1/stored.proto",
    "geomcp/control/v1/control.proto",
    "geomcp/ingest/v1/ingest.proto",
];
/// Messages that also travel as JSON.
const JSON_MESSAGES: [&str; 3] = ["ImportReport", "Rejection", "MappedField"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PROTO_ROOT}");
    let descriptors = protox::compile(FILES, [PROTO_ROOT])?;
    let builder = JSON_MESSAGES.iter().fold(tonic_prost_build::configure(), |builder, message| {
        builder.type_attribute(message, "#[derive(serde::Serialize, serde::Deserialize)]")
    });
    builder.bytes(".").compile_fds(descriptors)?;
    Ok(())
}
