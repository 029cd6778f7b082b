//! Makes less of the release binary resident. The kernel maps a program 64 KiB at a time, so the few megabytes that a
//! chat runs through would bring in most of it, if the linker did not put them side by side.

use std::{env::var, fs, io, process::Command};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-code.ld");
    if setting("PROFILE") != "release" || setting("CARGO_CFG_TARGET_OS") != "linux" {
        return Ok(());
    }
    // Cargo mends paths in this folder when a checkout is moved.
    let folder = setting("OUT_DIR");
    fs::copy("hot-code.ld", format!("{folder}/hot-code.ld"))?;
    fs::write(format!("{folder}/trial.rs"), "fn main() {}")?;
    for argument in [&format!("-T{folder}/hot-code.ld"), "-Wl,-z,pack-relative-relocs"] {
        if works(argument, &folder) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

fn setting(name: &str) -> String {
    var(name).unwrap_or_default()
}

/// Whether an empty program links with it, and runs. Not every linker and C library takes these.
fn works(argument: &str, folder: &str) -> bool {
    let (mut rustc, trial) = (Command::new(setting("RUSTC")), format!("{folder}/trial"));
    rustc.args([&format!("{trial}.rs"), "-o", &trial, "--target", &setting("TARGET")]);
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    [rustc, Command::new(trial)].iter_mut().all(|step| step.output().is_ok_and(|ran| ran.status.success()))
}
