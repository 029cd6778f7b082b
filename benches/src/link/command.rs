//! The `mountbus` command, timed from its start to its exit.

use std::{path::Path, process::Stdio};

use anyhow::{Context, Result, ensure};
use mountbus::protocol::{SessionId, agents::Prompt};
use serde::{Serialize, de::DeserializeOwned};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{
    host,
    process::output_of,
    script::{Reception, Script, Timing},
};

pub async fn call<O: DeserializeOwned>(home: &Path, to: &str, op: &str, input: &impl Serialize) -> Result<O> {
    let printed =
        output_of(host::command(home)?.args(["call", to, op, &serde_json::to_string(input)?])).await?;
    Ok(serde_json::from_str(&printed)?)
}

pub async fn send(home: &Path, prompt: Prompt, script: Script) -> Result<(SessionId, Timing)> {
    let mut command = host::command(home)?;
    command.args(["send", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.args(prompt.target.map(|mount| format!("--mount={mount}")));
    command.args(prompt.session_id.map(|session| format!("--session={session}")));

    let mut reception = Reception::of(script);
    let mut child = command.spawn()?;
    child.stdin.take().context("no pipe")?.write_all(prompt.text.as_bytes()).await?;
    let (mut stdout, mut piece) = (child.stdout.take().context("no pipe")?, Vec::with_capacity(64 << 10));
    while stdout.read_buf(&mut piece).await? > 0 {
        // The command ends the reply's line.
        reception.push(str::from_utf8(&piece)?.trim_end_matches('\n'));
        piece.clear();
    }
    let output = child.wait_with_output().await?;
    let notes = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "send ended with {}: {notes}", output.status);
    let timing = reception.check_whole()?;
    let session = notes.split_whitespace().map(SessionId::from).find(|word| word.uuid().is_some());
    Ok((session.context("send named no session")?, timing))
}
