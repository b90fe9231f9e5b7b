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
];

pub fn check_names(names: &[String]) -> anyhow::Result<()> {
    let known: Vec<_> = TOOLSETS.iter().map(|(name, _)| *name).collect();
    for name in names {
        ensure!(
            known.contains(&name.as_str()),
            "no toolset `{name}`; there are {}",
            known.join(", ")
        );
    }
    Ok(())
}

/// Builds the toolsets that are named, or else all.
pub fn build(names: Option<&[String]>, db: &Db) -> anyhow::Result<Vec<(&'static str, Toolset)>> {
    check_names(names.unwrap_or_default())?;
    let is_wanted =
        |name: &str| names.is_none_or(|names| names.iter().any(|wanted| wanted == name));
    let wanted = TOOLSETS.iter().filter(|(name, _)| is_wanted(name));
    Ok(wanted.map(|(name, build)| (*name, build(db.clone()))).collect())
}
