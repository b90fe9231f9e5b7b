//! The toolsets in this binary.

use anyhow::ensure;
use geomcp_db::Db;
use geomcp_toolkit::Toolset;

/// Builds a toolset, given a database that it may read and need not use.
type Build = fn(Db) -> Toolset;

const TOOLSETS: &[(&str, Build)] = &[
    ("geo", geomcp_toolset_geo::toolset),
    ("calculator", |_| geomcp_toolset_calculator::toolset()),
    ("conformance", |_| geomcp_toolset_conformance::toolset()),
    (HARMFUL, |_| geomcp_toolset_faults::toolset()),
];
/// A worker that runs one of these waits for the schema.
const USING_POSTGRES: &[&str] = &["geo"];
/// A worker runs this one only if told to by name.
const HARMFUL: &str = "faults";

pub fn names() -> Vec<&'static str> {
    TOOLSETS.iter().map(|(name, _)| *name).collect()
}

fn check_names(names: &[String]) -> anyhow::Result<()> {
    let known = self::names();
    for name in names {
        ensure!(
            known.contains(&name.as_str()),
            "no toolset `{name}`; there are {}",
            known.join(", ")
        );
    }
    Ok(())
}

/// The toolsets that are named, or else all that are harmless.
fn chosen(names: Option<&[String]>) -> impl Iterator<Item = &'static (&'static str, Build)> {
    TOOLSETS.iter().filter(move |(name, _)| match names {
        Some(names) => names.iter().any(|wanted| wanted == name),
        None => *name != HARMFUL,
    })
}

pub fn use_postgres(names: Option<&[String]>) -> bool {
    chosen(names).any(|(name, _)| USING_POSTGRES.contains(name))
}

pub fn build(names: Option<&[String]>, db: &Db) -> anyhow::Result<Vec<(&'static str, Toolset)>> {
    check_names(names.unwrap_or_default())?;
    Ok(chosen(names).map(|(name, build)| (*name, build(db.clone()))).collect())
}
