//! Code generated from `proto/`.

pub mod control {
    tonic::include_proto!("geomcp.control.v1");
}
