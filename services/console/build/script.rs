//! Joins ES modules into one script, so that building needs no JavaScript tools.
//!
//! It knows only `import { a, b } from "./path.js";` and `export` before a declaration, each at
//! the start of a line. Any other form of either stops the build.

use std::{
    fs,
    path::{Path, PathBuf},
};

const DECLARATIONS: [&str; 4] = ["const ", "class ", "function ", "async function "];

/// The module at `entry`, after all that it imports.
pub fn join(entry: &Path) -> String {
    let mut script = Script::default();
    script.add(entry);
    script.text
}

#[derive(Default)]
struct Script {
    paths: Vec<PathBuf>,
    text: String,
}

impl Script {
    /// Adds a module in a scope of its own, once, and returns the name that holds its exports.
    fn add(&mut self, path: &Path) -> String {
        let path = path.canonicalize().unwrap_or_else(|error| panic!("{path:?}: {error}"));
        if let Some(known) = self.paths.iter().position(|other| *other == path) {
            return format!("module{known}");
        }
        let name = format!("module{}", self.paths.len());
        self.paths.push(path.clone());
        let source = fs::read_to_string(&path).unwrap();
        let (mut lines, mut body, mut exports) = (source.lines(), String::new(), Vec::new());
        while let Some(line) = lines.next() {
            let unknown = || format!("{path:?}: cannot join `{line}`");
            if let Some(start) = line.strip_prefix("import ") {
                let mut statement = start.to_owned();
                while !statement.ends_with(';') {
                    statement += lines.next().unwrap_or_else(|| panic!("{}", unknown()));
                }
                let (names, from) = import(&statement).unwrap_or_else(|| panic!("{}", unknown()));
                body += &format!("const {names} = {};", self.add(&path.with_file_name(from)));
            } else if let Some(declaration) = line.strip_prefix("export ") {
                exports.push(declared(declaration).unwrap_or_else(|| panic!("{}", unknown())));
                body += declaration;
            } else {
                body += line;
            }
            body.push('\n');
        }
        let exports = exports.join(", ");
        self.text += &format!("const {name} = (() => {{\n{body}return {{ {exports} }};\n}})();\n");
        name
    }
}

/// The braced names, and the path.
fn import(statement: &str) -> Option<(&str, &str)> {
    let (names, path) = statement.strip_suffix("\";")?.split_once(" from \"")?;
    (names.starts_with('{') && !names.contains(" as ")).then_some((names, path))
}

fn declared(declaration: &str) -> Option<&str> {
    let rest = DECLARATIONS.iter().find_map(|keyword| declaration.strip_prefix(keyword))?;
    rest.split([' ', '(']).next().filter(|name| name.starts_with(char::is_alphabetic))
}
