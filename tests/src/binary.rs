use std::{
    env, fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

const ADVICE: &str = "`cargo test` does not build it. Run `cargo build --workspace` first, or `scripts/test`";

/// One of the workspace's programs. Testing an old build would prove nothing, so that is a failure, unless
/// `MOUNTBUS_PROGRAMS` names the folder of a build to test, such as a release one.
pub fn binary(name: &str) -> PathBuf {
    if let Some(folder) = env::var_os("MOUNTBUS_PROGRAMS") {
        return Path::new(&folder).join(name);
    }
    let test = env::current_exe().expect("the test knows its own path");
    let built_in = test.ancestors().nth(2).expect("a test is built in target/PROFILE/deps");
    // With `build.build-dir`, programs are kept apart from tests.
    let path = match (
        env::var_os("CARGO_TARGET_DIR").filter(|dir| Path::new(dir).is_absolute()),
        built_in.file_name(),
    ) {
        (Some(target), Some(profile)) => Path::new(&target).join(profile).join(name),
        _ => built_in.join(name),
    };
    let (Some(built), Ok(rule)) = (modified(&path), fs::read_to_string(path.with_extension("d"))) else {
        panic!("{} IS MISSING. {ADVICE}", path.display());
    };
    // Cargo lists every source beside the program, as a rule for make.
    let rule = rule.replace("\\ ", "\0");
    let mut sources = rule.split_whitespace().skip(1).map(|source| source.replace('\0', " "));
    if let Some(newer) = sources.find(|source| modified(source.as_ref()).is_none_or(|edited| edited > built))
    {
        panic!("{} IS STALE: {newer} has changed. {ADVICE}", path.display());
    }
    path
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}
