use crate::Question;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a handler stopped without a result. The client reads every message but `Internal`'s.
#[derive(Debug)]
pub enum Error {
    /// The request was understood and cannot be met. A tool's caller gets an `isError` result.
    Failed(String),
    InvalidArguments(String),
    /// The resource does not exist.
    NotFound(String),
    /// Something the handler depends on is down, and the same call may succeed later.
    Unavailable(String),
    /// A bug. The text goes to the log only.
    Internal(String),
    /// The call goes on elsewhere or later. The context makes these; pass them up with `?`.
    Interrupted(Interruption),
}

#[derive(Debug)]
pub enum Interruption {
    NeedsDurableLane,
    NeedsAnswers(Vec<Question>),
    /// The call was cancelled, or another worker has taken it over.
    Superseded,
}

impl Error {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(message.into())
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::InvalidArguments(message.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(error.to_string())
    }
}

/// The known name that `name` is most likely a misspelling of.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(64).flat_map(char::to_lowercase).collect();
    let likeness = |known: &str| {
        let known = known.to_lowercase();
        let is_telling = known.len().min(name.len()) >= 3;
        // An abbreviation, such as `mag` for `magnitude`, beats all but a slip of one letter.
        let least = match is_telling {
            true if known.starts_with(&name) || name.starts_with(&known) => 0.92,
            true if known.contains(&name) || name.contains(&known) => 0.8,
            _ => 0.0,
        };
        strsim::jaro_winkler(&name, &known).max(least)
    };
    known
        .into_iter()
        .map(|known| (likeness(known), known))
        .filter(|(likeness, _)| *likeness >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, known)| known)
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn suggests_the_abbreviation_or_the_near_spelling() {
        let known = ["depth", "mag", "magError", "magNst", "magType"];
        for (given, meant) in
            [("magnitude", Some("mag")), ("magTpye", Some("magType")), ("colour", None)]
        {
            assert_eq!(did_you_mean(given, known), meant, "{given}");
        }
    }
}
