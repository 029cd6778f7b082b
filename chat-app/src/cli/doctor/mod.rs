//! `mountbus doctor`. It never takes the home, so it works beside a server, and where none can start.

mod finding;
mod home;
mod patient;
mod services;

use std::process::ExitCode;

use clap::Args;
use mountbus::{Home, Result};
use serde_json::json;

use self::{
    finding::{Area, Finding, Verdict},
    patient::Patient,
};
use super::output::{print, print_json};

#[derive(Args)]
#[command(
    after_help = "It changes nothing. It exits with 1 if it finds a fault, and with 0 if it finds only warnings."
)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let mut findings = Vec::new();
        // Each is shown as it comes, since a server that is down can take a while to tell.
        let mut report = |found: Vec<Finding>| {
            let lines: String = found.iter().filter(|_| !self.json).map(Finding::to_string).collect();
            findings.extend(found);
            print(&lines)
        };
        report(home::check(home))?;
        let (patient, server) = Patient::find(home).await?;
        report(vec![server])?;
        match patient.settings().await {
            Ok(listing) => {
                report(vec![services::settings(&listing, home)])?;
                report(services::models(&patient, &listing).await)?;
                report(services::mcp(&patient, &listing, home).await)?;
                report(vec![services::cluster(&patient, &listing).await])?;
            }
            Err(fault) => {
                let skipped =
                    |area| Finding::new(area, Verdict::Skipped, "not checked until the settings are mended");
                report(
                    [fault].into_iter().chain([Area::Model, Area::Mcp, Area::Cluster].map(skipped)).collect(),
                )?;
            }
        }
        patient.leave().await;

        let count = |verdict| findings.iter().filter(|finding| finding.status == verdict).count();
        let (faults, warnings) = (count(Verdict::Fault), count(Verdict::Warning));
        if self.json {
            print_json(&json!({"ok": faults == 0, "checks": findings}))?;
        } else {
            print(&format!("\nFaults: {faults}. Warnings: {warnings}.\n"))?;
        }
        Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
