use prost::Message;

use crate::bus::{Call, Outcome, Sealed, outcome::Kind};

impl Outcome {
    /// Seals a result if its call has a price. Failures and questions cost nothing, and stay open.
    pub fn sealed_for(self, call: &Call) -> Self {
        if call.payment.is_empty()
            || matches!(self.kind, Some(Kind::Failure(_) | Kind::Questions(_)))
        {
            return self;
        }
        let (payment, outcome) = (call.payment.clone(), self.encode_to_vec().into());
        Kind::Sealed(Sealed { payment, outcome }).into()
    }

    pub fn as_sealed(&self) -> Option<&Sealed> {
        match &self.kind {
            Some(Kind::Sealed(sealed)) => Some(sealed),
            _ => None,
        }
    }
}

impl Sealed {
    /// An outcome of no kind, if it is unreadable.
    pub fn open(&self) -> Outcome {
        Outcome::decode(self.outcome.clone()).unwrap_or_default()
    }
}
