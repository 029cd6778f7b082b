//! The web page has a benchmark of its own, which needs a browser.

use tokio::process::Command;

use crate::{
    process::{mountbus_binary, output_of, repository},
    report::Report,
};

pub fn exists() -> bool {
    repository().join("benches/page").exists()
}

pub async fn run() -> Report {
    let (mut report, mut table) = (Report::default(), String::new());
    let npm = || {
        let mut npm = Command::new("npm");
        npm.current_dir(repository());
        npm
    };
    let measurement = async {
        if !repository().join("node_modules").exists() {
            output_of(npm().args(["ci", "--no-audit", "--no-fund"])).await?;
        }
        table = output_of(
            npm()
                .args(["run", "--silent", "bench:page"])
                .env("MOUNTBUS_BINARIES", mountbus_binary()?.with_file_name("")),
        )
        .await?;
        Ok(Vec::new())
    };
    report.measure("page", "browser", measurement).await;
    report.verbatim = table;
    report
}
