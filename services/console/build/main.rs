//! Makes each page one HTML file, with a content security policy that names its script and styles
//! by their hashes.

mod script;

use std::{env, fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

const SHARED_STYLES: &[&str] = &["theme", "elements", "states", "figures", "map/map", "explorer"];
const CONSOLE_STYLES: &[&str] =
    &["controls", "table", "shell", "overview/overview", "import/import"];

fn main() {
    println!("cargo::rerun-if-changed=web");
    // Trusted Types make the browser refuse to parse any string as markup. A host may put scripts
    // of its own in the app's frame, so only the console has them.
    let rules = "connect-src 'self'; img-src data:; require-trusted-types-for 'script'";
    let console = page("console", CONSOLE_STYLES, rules);
    println!("cargo::rustc-env=CONSOLE_HASH={}", hash(&console));
    write("console.html", &console);
    write("app.html", &page("app", &["app"], "connect-src 'none'"));
}

fn page(name: &str, own_styles: &[&str], rules: &str) -> String {
    let styles = sheets("shared", SHARED_STYLES) + &sheets(name, own_styles);
    let script = script::join(Path::new(&format!("web/{name}/main.js")));
    for ending in ["</script", "<!--"] {
        assert!(!script.to_lowercase().contains(ending), "a script in a page cannot hold {ending}");
    }
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; \
         form-action 'none'; {rules}",
        hash(&script),
        hash(&styles),
    );
    read(&format!("{name}/page.html"))
        .replace("{version}", env!("CARGO_PKG_VERSION"))
        .replace("{policy}", &policy)
        .replace("<style></style>", &format!("<style>{styles}</style>"))
        .replace("<script></script>", &format!("<script type=\"module\">{script}</script>"))
}

fn sheets(folder: &str, names: &[&str]) -> String {
    names.iter().map(|name| read(&format!("{folder}/{name}.css"))).collect()
}

/// A browser hashes a page's text with its line ends as `\n`, whatever a checkout made of them.
fn read(path: &str) -> String {
    fs::read_to_string(Path::new("web").join(path)).unwrap().replace("\r\n", "\n")
}

fn hash(text: &str) -> String {
    BASE64_STANDARD.encode(Sha256::digest(text))
}

fn write(name: &str, page: &str) {
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join(name), page).unwrap();
}
