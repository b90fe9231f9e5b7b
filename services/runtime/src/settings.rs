use std::path::Path;

use anyhow::{Context, ensure};
use figment::{
    Figment, Provider,
    providers::{Env, Format, Toml},
};
use serde::de::DeserializeOwned;

/// Layers the defaults, a TOML file, `GEOMCP_` variables (`__` nests) and `overrides`.
pub fn load_settings<T: DeserializeOwned>(
    defaults: &str,
    file: Option<&Path>,
    overrides: impl Provider,
) -> anyhow::Result<T> {
    let mut layers = Figment::from(Toml::string(defaults));
    if let Some(file) = file {
        ensure!(file.is_file(), "there is no settings file at {}", file.display());
        layers = layers.merge(Toml::file_exact(file));
    }
    let variables = Env::prefixed("GEOMCP_").ignore(&["config"]).split("__");
    layers.merge(variables).merge(overrides).extract().context("bad settings")
}
