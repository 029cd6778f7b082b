//! Release builds from nothing.

use std::{fs, time::Duration};

use anyhow::Result;
use tokio::process::Command;

use crate::{
    process::{output_of, repository, scratch_folder},
    report::{Figures, Report},
    sample::timed,
};

pub const ROWS: &[&str] = &["runtime", "binary"];

pub async fn run(rows: &[&'static str]) -> Report {
    let mut report = Report::default();
    for &row in rows {
        let package = if row == "runtime" { "mountbus-runtime" } else { "mountbus" };
        report.measure_within(Duration::from_hours(1), row, "mountbus", build(package)).await;
    }
    report
}

async fn build(package: &str) -> Result<Figures> {
    let target = scratch_folder()?;
    let cargo = |arguments: &[&str]| {
        let mut cargo = Command::new("cargo");
        // An empty wrapper turns off any cache of compiled crates.
        cargo.current_dir(repository()).env("CARGO_TARGET_DIR", target.path()).env("RUSTC_WRAPPER", "");
        cargo.env("CARGO_BUILD_BUILD_DIR", target.path()).args(arguments).args(["--quiet", "--locked"]);
        cargo
    };
    output_of(&mut cargo(&["fetch"])).await?;
    let (_, ms) = timed(output_of(&mut cargo(&["build", "--release", "--package", package]))).await?;
    let mut figures = vec![("clean release build, s", ms / 1e3)];
    if package == "mountbus" {
        figures.push(("size, MB", fs::metadata(target.path().join("release/mountbus"))?.len() as f64 / 1e6));
    }
    Ok(figures)
}
