//! The model in a real server, timed from a client of `/ws`.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use mountbus::{
    Client, Exchange, Home,
    protocol::{
        Activity, Answer, Numbered, Usage,
        agents::{self, PROMPT, Prompt},
        builtin::{CANCEL, PING, Select, Status},
        config::{self, SET, Set},
        inference::{self, COMPLETE, Completion, Message, Role},
        local::{self, ADD, Add},
    },
};
use serde_json::json;

use super::{Work, figures};
use crate::{
    host::BenchHome,
    interfaces::control::{CANCEL_P99, PING_P99},
    process::Daemon,
    provider::Provider,
    report::Figures,
    sample::{Sample, ms_since, timed},
};

/// It runs to some hundreds of tokens.
const STORY: &str = "Write a long story about a dragon.";
const PAUSE: Duration = Duration::from_millis(3);

pub struct Served {
    client: Client,
    prober: Client,
    model: String,
    _server: (Daemon, BenchHome),
}

impl Served {
    pub async fn start(provider: &Provider, file: &Path, threads: usize) -> Result<Self> {
        let home = BenchHome::new(provider)?;
        let (daemon, _) = home.serve().await?;
        let server = Home::at(home.path()).announcement().context("no server.json")?;
        let (client, prober) = (Client::connect(&server).await?, Client::connect(&server).await?);
        let settings = Set { key: "local".into(), value: json!({"threads": threads, "temperature": 0}) };
        client.ask(config::MOUNT, SET, settings).await?;
        let model =
            client.ask(local::MOUNT, ADD, Add { path: file.display().to_string(), name: None }).await?.model;
        let served = Self { client, prober, model, _server: (daemon, home) };
        served.complete(STORY.into(), 1).await?;
        Ok(served)
    }

    pub async fn speed(self, work: Work) -> Result<Figures> {
        let (mut prompts, mut replies) = (Vec::new(), Vec::new());
        for round in 0..work.rounds {
            // The number keeps it out of the cache.
            let text = format!("{round}{}", " word".repeat(work.prompt_tokens));
            let (usage, first_ms, _) = self.complete(text, 1).await?;
            prompts.push(first_ms / (usage.input_tokens - usage.cached_tokens) as f64);
            let (usage, first_ms, last_ms) = self.complete(STORY.into(), work.reply_tokens + 1).await?;
            ensure!(usage.output_tokens > work.reply_tokens as u64, "the story ended after {usage:?}");
            replies.push((last_ms - first_ms) / work.reply_tokens as f64);
        }
        Ok(figures(Sample(prompts).median(), Sample(replies).median()))
    }

    pub async fn control(self, rounds: usize) -> Result<Figures> {
        let mut pings = Vec::new();
        let cancels = Sample::of(rounds, async || {
            let prompt = Prompt { text: STORY.into(), model: Some(self.model.clone()), ..Prompt::default() };
            let mut answers = self.client.send(agents::MOUNT, PROMPT.name, prompt).await?;
            while !matches!(next(&mut answers).await?, Activity::Token { .. }) {}
            for mount in [agents::MOUNT, local::MOUNT] {
                tokio::time::sleep(PAUSE).await;
                let (pong, ms) = timed(async { Ok(self.prober.ask(mount, PING, ()).await?) }).await?;
                ensure!(pong.status == Status::Ok, "{pong:?}");
                pings.push(ms);
            }
            tokio::time::sleep(PAUSE).await;
            let select = Select { request_id: Some(answers.id), ..Select::default() };
            let (answer, ms) =
                timed(async { Ok(self.prober.ask(agents::MOUNT, CANCEL, select).await?) }).await?;
            ensure!(answer.cancelled, "the turn had already ended");
            Ok(ms)
        });
        let cancel = cancels.await?.percentile(99);
        Ok(vec![(PING_P99, Sample(pings).percentile(99)), (CANCEL_P99, cancel)])
    }

    /// Its usage, and the milliseconds until its first token and until its end.
    async fn complete(&self, text: String, max_tokens: usize) -> Result<(Usage, f64, f64)> {
        let completion = Completion {
            model: Some(self.model.clone()),
            messages: vec![Message::new(Role::User, text)],
            max_output_tokens: Some(max_tokens.try_into()?),
            ..Completion::default()
        };
        let (began, mut first_ms) = (Instant::now(), None);
        let mut answers = self.client.send(inference::MOUNT, COMPLETE.name, completion).await?;
        loop {
            match next(&mut answers).await? {
                Activity::Token { .. } => _ = first_ms.get_or_insert_with(|| ms_since(began)),
                Activity::Usage(usage) => {
                    return Ok((usage, first_ms.unwrap_or(ms_since(began)), ms_since(began)));
                }
                _ => {}
            }
        }
    }
}

async fn next(answers: &mut Exchange) -> Result<Activity> {
    loop {
        match answers.next().await? {
            Answer::Ack(_) => {}
            Answer::Activity(Numbered { activity: Activity::Done(ending), .. }) => {
                bail!("too soon: {ending}")
            }
            Answer::Activity(Numbered { activity, .. }) => return Ok(activity),
            other => bail!("the model was answered with {other:?}"),
        }
    }
}
