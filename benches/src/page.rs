//! The web page has a benchmark of its own, which needs a browser.

use anyhow::ensure;

use crate::{
    npm,
    process::{mountbus_binary, repository},
    report::Report,
};

pub fn exists() -> bool {
    repository().join("benches/page").exists()
}

pub async fn run() -> Report {
    let (mut report, mut table) = (Report::default(), String::new());
    let measurement = async {
        let binaries = mountbus_binary()?.with_file_name("");
        let mut bench = npm::script("bench:page").await?;
        bench.env("MOUNTBUS_BINARIES", binaries).kill_on_drop(true);
        let output = bench.output().await?;
        table = String::from_utf8(output.stdout)?;
        // It also exits with a failure for a missed target, which here is a result like any other.
        let only_missed = output.stderr.is_empty() && table.contains("**no**");
        ensure!(output.status.success() || only_missed, "{}", String::from_utf8_lossy(&output.stderr));
        Ok(Vec::new())
    };
    report.measure("page", "browser", measurement).await;
    report.verbatim = table;
    report
}
