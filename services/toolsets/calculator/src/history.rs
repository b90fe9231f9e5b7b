//! The last calculations of a session, or of a handle where there is no session.

use geomcp_toolkit::{Context, Error, Result, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arithmetic::Calculation;

const KEPT: usize = 50;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub calculations: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// Counts from 1 within its history.
    pub id: u64,
    #[serde(flatten)]
    pub calculation: Calculation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Handle {
    /// Without a session: the `history_id` of an earlier result, to continue its history.
    pub history_id: Option<String>,
}

impl Handle {
    /// The history's name: the handle, or else the session's id.
    fn name(&self, cx: &Context) -> Option<String> {
        self.history_id.clone().or(cx.session().map(|session| session.id.clone()))
    }

    pub async fn load(&self, cx: &Context) -> Result<History> {
        let Some(name) = self.name(cx) else { return Ok(History::default()) };
        match state(cx, &name).get().await? {
            Some(history) => Ok(history),
            None if cx.session().is_some_and(|session| session.id == name) => {
                Ok(History::default())
            }
            None => Err(Error::NotFound("that history is unknown or has expired".into())),
        }
    }

    /// Adds the calculations, and returns the history's name and their entries.
    pub async fn record(&self, cx: &Context, new: &[Calculation]) -> Result<(String, Vec<Entry>)> {
        if self.history_id.is_some() {
            self.load(cx).await?;
        }
        // A call's id stays the same across a failover, so a repeat finds the same new history.
        let name = match self.name(cx) {
            Some(name) => name,
            None => cx.call_id()?.into(),
        };
        let append = |History { calculations }: &mut History| {
            let first = calculations.last().map_or(1, |last| last.id + 1);
            let added = (first..)
                .zip(new.iter().cloned())
                .map(|(id, calculation)| Entry { id, calculation });
            let added: Vec<_> = added.collect();
            calculations.extend_from_slice(&added);
            calculations.drain(..calculations.len().saturating_sub(KEPT));
            added
        };
        let entries = state(cx, &name).update(append).await?;
        Ok((name, entries))
    }
}

fn state(cx: &Context, name: &str) -> State<History> {
    cx.private_state(&format!("history {name}"))
}

impl History {
    /// The last few calculations as a sentence for a person or a model.
    pub fn recap(&self) -> String {
        let recent = self.calculations.iter().rev().take(5);
        let recent: Vec<_> = recent.map(|entry| entry.calculation.to_string()).collect();
        match recent.is_empty() {
            true => "Nothing has been calculated yet.".into(),
            false => format!("Recent calculations, newest first: {}.", recent.join("; ")),
        }
    }
}
