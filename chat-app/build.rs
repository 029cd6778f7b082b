//! Makes less of the release binary resident. The kernel maps a program 64 KiB at a time, so the few megabytes that a
//! chat runs through would bring in most of it, if the linker did not put them side by side.

use std::{env::var, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let is = |name, value: &str| var(name).is_ok_and(|found| found == value);
    // Not every linker takes these.
    let has_other_linker = var("RUSTC_LINKER").is_ok()
        || var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("link"));
    if !is("PROFILE", "release") || !is("CARGO_CFG_TARGET_OS", "linux") || has_other_linker {
        return;
    }
    println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", env!("CARGO_MANIFEST_DIR"));
    if var("HOST").is_ok_and(|host| is("TARGET", &host)) && glibc_minor() >= Some(36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_minor() -> Option<u32> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    str::from_utf8(&printed).ok()?.trim().strip_prefix("glibc 2.")?.parse().ok()
}
