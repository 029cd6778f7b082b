//! What a token costs in each wire format but Chat Completions, which every other row uses.

use anyhow::Result;
use mountbus::protocol::{
    agents::Prompt,
    config::{self, Set},
};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpListener};

use super::stage::Stage;
use crate::{
    link,
    plan::Plan,
    provider::{event, read_body},
    report::Figures,
    sample::Sample,
    script::Script,
};

pub async fn bursts(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let (mut link, tokens, mut figures) = (stage.door.open().await?, plan.size(50_000, 300), Vec::new());
    for (kind, figure) in [
        ("anthropic", "Messages: CPU per token, µs"),
        ("responses", "Responses: CPU per token, µs"),
        ("gemini", "Gemini: CPU per token, µs"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let value = json!({"kind": kind, "base_url": format!("http://{}", listener.local_addr()?)});
        link.ask(config::MOUNT, config::SET, Set { key: "providers.other".into(), value }).await?;
        let costs = Sample::of(plan.size(3, 1), async || {
            let script = Script::burst(tokens);
            let (response, before) = (response(kind, script)?, stage.cpu_us()?);
            let answer = async {
                let mut stream = listener.accept().await?.0;
                read_body(&mut stream).await?;
                anyhow::Ok(stream.write_all(&response).await?)
            };
            let prompt = Prompt { model: Some("other/scripted".into()), ..link::prompt(&script) };
            tokio::try_join!(answer, link.turn(prompt, script))?;
            Ok((stage.cpu_us()? - before) / tokens as f64)
        });
        figures.push((figure, costs.await?.median()));
    }
    Ok(figures)
}

fn response(kind: &str, script: Script) -> Result<Vec<u8>> {
    let (token, end): (fn(String) -> Value, _) = match kind {
        "anthropic" => (
            |text| json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
            json!({"type": "message_stop"}),
        ),
        "responses" => (
            |text| json!({"type": "response.output_text.delta", "item_id": "msg_0", "output_index": 0, "content_index": 0, "delta": text}),
            json!({"type": "response.completed"}),
        ),
        _ => (
            |text| json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "index": 0}], "responseId": "0"}),
            json!({"candidates": [{"finishReason": "STOP"}]}),
        ),
    };
    let mut response = b"HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n".to_vec();
    script.words().map(token).chain([end]).try_for_each(|data| event(&mut response, &data.to_string()))?;
    response.extend(b"0\r\n\r\n");
    Ok(response)
}
