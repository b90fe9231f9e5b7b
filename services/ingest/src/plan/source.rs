use geomcp_geo::event::MAX_SOURCE_BYTES;

use crate::{Error, value::quoted};

/// The source that a mapping names, or else one made from the file's name.
pub fn source_name(named: Option<&str>, file_name: &str) -> Result<String, Error> {
    let name = match named {
        Some(name) => name.trim().to_owned(),
        None => stem(file_name),
    };
    if name.is_empty() {
        return Err(Error::invalid(
            "the file is no known feed; name its source with --source NAME",
        ));
    }
    // Filters take comma lists of sources, and `fetch` takes `source:external_id`.
    if name.len() > MAX_SOURCE_BYTES
        || name.contains(|c: char| c == ',' || c == ':' || c.is_control())
    {
        return Err(Error::invalid(format!(
            "{} cannot name a source; give --source at most {MAX_SOURCE_BYTES} bytes, with no comma or colon",
            quoted(&name)
        )));
    }
    Ok(name)
}

fn stem(file_name: &str) -> String {
    let name = file_name.to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let words = stem.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
