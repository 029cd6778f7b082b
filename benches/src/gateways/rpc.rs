//! JSON-RPC, one request at a time.

use std::process::Stdio;

use anyhow::{Context, Result, bail};
use hyper::{Request, header::ACCEPT};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout},
};

use crate::{
    host::{BenchHome, command},
    http::Connection,
};

pub enum Rpc {
    /// `/mcp`, with no session.
    Http(Connection),
    Stdio(Box<(Child, Lines<BufReader<ChildStdout>>)>, u64),
}

impl Rpc {
    pub fn spawn(home: &BenchHome, arguments: &[&str]) -> Result<Self> {
        let mut child =
            command(home.path())?.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        Ok(Self::Stdio(Box::new((child, lines)), 0))
    }

    pub async fn notify(&mut self, method: &str) -> Result<()> {
        let Self::Stdio(process, _) = self else { bail!("there is no session to notify") };
        write(&mut process.0, &json!({"jsonrpc": "2.0", "method": method})).await
    }

    pub async fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        self.follow(method, params, |_| {}).await
    }

    /// `notified` gets the parameters of each notification that comes before the result.
    pub async fn follow(
        &mut self,
        method: &str,
        params: Value,
        mut notified: impl FnMut(&Value),
    ) -> Result<Value> {
        let mut request = json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params});
        let mut response: Value = match self {
            Self::Http(connection) => {
                let post = Request::post("/mcp").header(ACCEPT, "application/json, text/event-stream");
                serde_json::from_slice(&connection.post_with(post, request.to_string()).await?.rest().await?)?
            }
            Self::Stdio(process, asked) => {
                *asked += 1;
                request["id"] = (*asked).into();
                write(&mut process.0, &request).await?;
                loop {
                    let message: Value =
                        serde_json::from_str(&process.1.next_line().await?.context("it has ended")?)?;
                    if message["id"] == request["id"] {
                        break message;
                    }
                    notified(&message["params"]);
                }
            }
        };
        match response["result"].take() {
            Value::Null => bail!("{method} was answered with {response}"),
            result => Ok(result),
        }
    }
}

async fn write(child: &mut Child, message: &Value) -> Result<()> {
    Ok(child.stdin.as_mut().context("it has no input")?.write_all(format!("{message}\n").as_bytes()).await?)
}
