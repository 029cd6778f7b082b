//! A Chat Completions server that recites scripts. It writes HTTP itself, so that what shares a packet is known.

use std::{borrow::Cow, io::Write, net::SocketAddr, process::Stdio, time::Duration};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpSocket, TcpStream},
    process::Child,
};

use crate::{
    process::isolated,
    script::{Script, Steps},
};

/// Tokens with no pause between them are written this many bytes at a time.
const WRITE_BYTES: usize = 16 << 10;
const ENVELOPE: &str =
    r#""id":"chatcmpl-bench","object":"chat.completion.chunk","created":1,"model":"scripted""#;

pub struct Provider {
    pub address: SocketAddr,
    _process: Child,
}

impl Provider {
    pub async fn start() -> Result<Self> {
        let mut process =
            isolated(std::env::current_exe()?).arg("provider").stdout(Stdio::piped()).spawn()?;
        let mut address = String::new();
        BufReader::new(process.stdout.take().context("no pipe")?).read_line(&mut address).await?;
        Ok(Self { address: address.trim().parse().context("the provider did not start")?, _process: process })
    }
}

/// Prints its address, then serves until it is killed.
pub async fn serve() -> Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(8192)?;
    println!("{}", listener.local_addr()?);
    loop {
        // A connection's error is only its client leaving.
        tokio::spawn(converse(listener.accept().await?.0));
    }
}

async fn converse(mut stream: TcpStream) -> Result<()> {
    stream.set_nodelay(true)?;
    loop {
        match script_of(&read_body(&mut stream).await?) {
            Ok(script) => recite(script, &mut stream).await?,
            Err(error) => {
                let body = json!({ "error": { "message": format!("{error:#}") } }).to_string();
                let head = "HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\ncontent-length";
                stream.write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
            }
        }
    }
}

pub async fn read_body(stream: &mut TcpStream) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(2048);
    let (head, length) = loop {
        ensure!(stream.read_buf(&mut bytes).await? > 0, "closed");
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        if let httparse::Status::Complete(head) = request.parse(&bytes)? {
            let length =
                request.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
            break (head, str::from_utf8(length.map_or(b"0", |header| header.value))?.parse::<usize>()?);
        }
    };
    let mut body = bytes.split_off(head);
    let have = body.len().min(length);
    body.resize(length, 0);
    stream.read_exact(&mut body[have..]).await?;
    Ok(body)
}

fn script_of(body: &[u8]) -> Result<Script> {
    #[derive(Deserialize)]
    struct Completion<'a> {
        #[serde(borrow)]
        messages: Vec<Message<'a>>,
    }
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        role: Cow<'a, str>,
        #[serde(default = "no_content")]
        content: &'a RawValue,
    }

    fn no_content() -> &'static RawValue {
        RawValue::NULL
    }

    let Completion { messages } = serde_json::from_slice(body)?;
    let latest = messages.iter().rposition(|message| message.role == "user").context("no prompt")?;
    let prompt: String = serde_json::from_str(messages[latest].content.get())?;
    let mut script = Script::find(&prompt)?;
    if let (Some(steps), Some(last)) = (&mut script.steps, messages[latest + 1..].last()) {
        let result: String = serde_json::from_str(last.content.get())?;
        ensure!(result.contains(steps.tool.call().2), "wrong result: {result}");
        steps.count -= messages[latest..].iter().filter(|message| message.role == "tool").count();
    }
    let history = messages[..latest].iter().filter(|message| message.role == "assistant").count();
    ensure!(history == script.history, "{history} earlier replies were sent, not {}", script.history);
    ensure!(prompt.len() >= script.min_bytes, "the prompt has only {} bytes", prompt.len());
    Ok(script)
}

async fn recite(script: Script, stream: &mut TcpStream) -> Result<()> {
    let mut out =
        b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n".to_vec();
    event(&mut out, &choice(r#"{"role":"assistant","content":""}"#, "null"))?;
    let step = script.steps.filter(|steps| steps.count > 0);
    if let Some(Steps { count, tool }) = step {
        let function = json!({"name": tool.call().0, "arguments": tool.call().1.to_string()});
        let delta =
            json!({"tool_calls": [{"index": 0, "id": format!("call_{count}"), "function": function}]});
        event(&mut out, &choice(&delta.to_string(), "null"))?;
    }
    for word in script.words().take_while(|_| step.is_none()) {
        event(&mut out, &choice(&format!(r#"{{"content":"{word}"}}"#), "null"))?;
        if script.gap_ms > 0 || out.len() >= WRITE_BYTES {
            stream.write_all(&out).await?;
            out.clear();
        }
        if script.gap_ms > 0 {
            tokio::time::sleep(Duration::from_millis(script.gap_ms)).await;
        }
    }
    let usage =
        json!({ "prompt_tokens": 1, "completion_tokens": script.tokens, "total_tokens": script.tokens + 1 });
    event(&mut out, &choice("{}", r#""stop""#))?;
    event(&mut out, &format!(r#"{{{ENVELOPE},"choices":[],"usage":{usage}}}"#))?;
    event(&mut out, "[DONE]")?;
    out.extend(b"0\r\n\r\n");
    Ok(stream.write_all(&out).await?)
}

fn choice(delta: &str, finish_reason: &str) -> String {
    format!(r#"{{{ENVELOPE},"choices":[{{"index":0,"delta":{delta},"finish_reason":{finish_reason}}}]}}"#)
}

/// Each event is an HTTP chunk of its own, as a hosted provider's is.
pub fn event(out: &mut Vec<u8>, data: &str) -> std::io::Result<()> {
    Write::write_fmt(out, format_args!("{:x}\r\ndata: {data}\n\n\r\n", "data: \n\n".len() + data.len()))
}
