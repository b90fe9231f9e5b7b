//! Code generated from `proto/`.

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
