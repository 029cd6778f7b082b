//! Parts that `scripts/test` installs.

use std::{
    env,
    io::{Write, stderr},
    path::{Path, PathBuf},
};

/// Says loudly that a test cannot run. In CI that is a failure.
pub fn missing<T>(what: &str) -> Option<T> {
    let complaint = format!("{what} IS NOT INSTALLED, SO ITS TESTS DID NOT RUN. Run scripts/test.");
    assert!(env::var_os("CI").is_none(), "{complaint}");
    // `eprintln!` would be captured, and hidden with the output of every test that passes.
    _ = writeln!(stderr(), "\n{complaint}");
    None
}

/// The folder that `scripts/install-…` has filled.
pub fn installed(name: &str) -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let folder = cache.map(|cache| cache.join("mountbus-tests").join(name));
    folder.filter(|folder| folder.join("ready").exists()).or_else(|| missing(name))
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
        .or_else(|| missing(program))
}

/// Node.js, if this npm package is there for it.
pub fn node_with(package: &str) -> Option<PathBuf> {
    if in_repository("node_modules").join(package).exists() { on_path("node") } else { missing(package) }
}
