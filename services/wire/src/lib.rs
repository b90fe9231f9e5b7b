//! Code generated from `proto/`.

mod sealed;
mod time;

pub use time::Time;

/// Every file of `proto/`, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");

pub mod bus {
    tonic::include_proto!("geomcp.bus.v1");

    impl Outcome {
        pub fn failure(cause: Cause, message: impl Into<String>) -> Self {
            outcome::Kind::Failure(Failure { cause: cause.into(), message: message.into() }).into()
        }

        pub fn deadline_passed() -> Self {
            Self::failure(Cause::Deadline, "the call did not finish before its deadline")
        }

        pub fn as_failure(&self) -> Option<&Failure> {
            match &self.kind {
                Some(outcome::Kind::Failure(failure)) => Some(failure),
                _ => None,
            }
        }

        /// Why the call failed, if it did.
        pub fn cause(&self) -> Option<Cause> {
            self.as_failure().map(Failure::cause)
        }

        /// Its name in the audit trail.
        pub fn label(&self) -> &'static str {
            match self.cause() {
                None if matches!(self.kind, Some(outcome::Kind::Questions(_))) => "input_required",
                None => "ok",
                Some(Cause::Failed | Cause::NotFound) => "tool_error",
                Some(Cause::InvalidArguments) => "invalid",
                Some(Cause::Unavailable) => "unavailable",
                Some(Cause::Deadline) => "deadline",
                Some(Cause::Cancelled) => "cancelled",
                Some(Cause::Internal | Cause::NeedsDurableLane | Cause::Unspecified) => "internal",
            }
        }

        /// Usage leaves out the service's own failures, and a round that only asks for input.
        pub fn counts_as_call(&self) -> bool {
            !matches!(self.label(), "input_required" | "unavailable" | "internal")
        }
    }

    impl From<outcome::Kind> for Outcome {
        fn from(kind: outcome::Kind) -> Self {
            Self { kind: Some(kind) }
        }
    }
}

pub mod control {
    tonic::include_proto!("geomcp.control.v1");
}

pub mod ingest {
    tonic::include_proto!("geomcp.ingest.v1");
}
