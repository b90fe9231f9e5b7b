use geomcp_geo::event::Severity;
use serde::Deserialize;

/// Turns a publisher's words or numbers into a severity.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    info: Option<Step>,
    warning: Option<Step>,
    critical: Option<Step>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "the lowest number of this severity, or a list of words")]
enum Step {
    From(f64),
    Words(Vec<String>),
}

impl Scale {
    /// None for a value that the scale does not cover.
    pub fn rate(&self, text: &str, number: Option<f64>) -> Option<Severity> {
        let steps = [
            (Severity::Critical, &self.critical),
            (Severity::Warning, &self.warning),
            (Severity::Info, &self.info),
        ];
        let mut is_below_a_threshold = false;
        for (severity, step) in steps {
            match (step, number) {
                (Some(Step::From(least)), Some(number)) if number >= *least => {
                    return Some(severity);
                }
                (Some(Step::From(_)), Some(_)) => is_below_a_threshold = true,
                (Some(Step::Words(words)), _) if words.iter().any(|word| same(word, text)) => {
                    return Some(severity);
                }
                _ => {}
            }
        }
        let named = Severity::ALL.into_iter().find(|severity| same(severity.as_str(), text));
        named.or(is_below_a_threshold.then_some(Severity::Info))
    }
}

fn same(word: &str, text: &str) -> bool {
    word.chars().flat_map(char::to_lowercase).eq(text.chars().flat_map(char::to_lowercase))
}
