//! The built-in model beside `llama-bench`, on the same files and threads.

mod llama_bench;
mod served;

use std::{path::Path, thread};

use anyhow::Result;
use tokio::process::Command;

use self::served::Served;
use crate::{
    interfaces::control::{CANCEL_P99, PING_P99},
    plan::Plan,
    process::{output_of, repository},
    provider::Provider,
    report::{Figures, Report, Target},
};

pub const ROWS: &[&str] = &["Q8_0", "Q4_K_M", "control"];

const OURS: &str = "mountbus";
const PLAIN: &str = "llama-bench";
const TUNED: &str = "llama-bench, tuned";

const PROMPT_MS: &str = "prompt, ms a token";
const GENERATION_MS: &str = "generation, ms a token";

const TARGETS: &[Target] = &[
    Target::at_most("Q8_0", GENERATION_MS, 1.0).times(TUNED),
    Target::at_most("Q8_0", PROMPT_MS, 1.42).times(TUNED),
    Target::at_most("Q4_K_M", GENERATION_MS, 1.0).times(TUNED),
    Target::at_most("Q4_K_M", PROMPT_MS, 1.42).times(TUNED),
    Target::at_most("control", PING_P99, 10.0),
    Target::at_most("control", CANCEL_P99, 10.0),
];

#[derive(Clone, Copy)]
struct Work {
    threads: usize,
    prompt_tokens: usize,
    reply_tokens: usize,
    rounds: usize,
}

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let folder = output_of(&mut Command::new(repository().join("scripts/install-llama-cpp"))).await?;
    let (folder, mut report) = (Path::new(folder.trim()), Report::against(TARGETS));
    let work = Work {
        threads: plan.size(thread::available_parallelism()?.get(), 1),
        prompt_tokens: plan.size(512, 32),
        reply_tokens: plan.size(128, 4),
        rounds: plan.size(5, 1),
    };
    for &row in rows {
        let file = folder.join(format!("smollm2-{}.gguf", if row == "control" { ROWS[0] } else { row }));
        let ours = async {
            let served = Served::start(provider, &file, work.threads).await?;
            if row == "control" { served.control(plan.size(300, 2)).await } else { served.speed(work).await }
        };
        if plan.wants(OURS) {
            report.measure(row, OURS, ours).await;
        }
        // Its own kernels with flash attention are quicker than the BLAS library that it starts with.
        for (column, flags) in [(PLAIN, &[][..]), (TUNED, &["--device", "none", "--flash-attn", "1"])] {
            if row != "control" && plan.wants(column) {
                report.measure(row, column, llama_bench::speed(folder, &file, flags, work)).await;
            }
        }
    }
    Ok(report)
}

fn figures(prompt_ms: f64, generation_ms: f64) -> Figures {
    vec![
        ("generation, tokens/s", 1e3 / generation_ms),
        ("prompt, tokens/s", 1e3 / prompt_ms),
        (GENERATION_MS, generation_ms),
        (PROMPT_MS, prompt_ms),
    ]
}
