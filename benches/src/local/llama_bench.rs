use std::{path::Path, process::Stdio};

use anyhow::Result;
use serde::Deserialize;

use super::{Work, figures};
use crate::{
    process::{isolated, output_of},
    report::Figures,
    sample::Sample,
};

#[derive(Deserialize)]
struct Test {
    /// Tokens a second, in each round.
    samples_ts: Vec<f64>,
}

pub async fn speed(folder: &Path, file: &Path, flags: &[&str], work: Work) -> Result<Figures> {
    let mut command = isolated(folder.join("bin/llama-bench"));
    command.arg("--model").arg(file).args(["--output", "json"]).args(flags).stderr(Stdio::null());
    for (flag, count) in
        [("-t", work.threads), ("-p", work.prompt_tokens), ("-n", work.reply_tokens), ("-r", work.rounds)]
    {
        command.arg(flag).arg(count.to_string());
    }
    let tests: [Test; 2] = serde_json::from_str(&output_of(&mut command).await?)?;
    let [prompt_ms, generation_ms] = tests.map(|test| 1e3 / Sample(test.samples_ts).median());
    Ok(figures(prompt_ms, generation_ms))
}
