const PROTO_ROOT: &str = "../../proto";
const FILES: &[&str] =
    &["geomcp/bus/v1/call.proto", "geomcp/bus/v1/stored.proto", "geomcp/control/v1/control.proto"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PROTO_ROOT}");
    let descriptors = protox::compile(FILES, [PROTO_ROOT])?;
    tonic_prost_build::configure().bytes(".").compile_fds(descriptors)?;
    Ok(())
}
