//! A till in a process of its own, which mounts itself on a running mountbus.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use mountbus::{Call, Error, Home, Remote, Result, Runtime, actor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Mounts a till at `till` on a mountbus server, for as long as it runs.
#[derive(Parser)]
struct Arguments {
    /// The home of a server on this machine [default: the usual one]
    #[arg(long)]
    home: Option<PathBuf>,
    /// A server's address, in place of a home
    #[arg(long, requires = "token")]
    url: Option<String>,
    /// From `mountbus token create --may-mount till`
    #[arg(long, env = "MOUNTBUS_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

#[derive(Default)]
struct Till {
    sales: Vec<(String, Sale)>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Sale {
    item: String,
    cents: u32,
}

/// A shop's till, with the day's sales and who made them.
#[actor]
impl Till {
    /// Records a sale, and returns the day's takings in cents.
    #[op(write)]
    fn ring_up(&mut self, sale: Sale, call: &Call) -> u64 {
        self.sales.push((call.caller().user.to_string(), sale));
        self.sales.iter().map(|(_, sale)| u64::from(sale.cents)).sum()
    }

    #[snapshot]
    fn sales(&self) -> &Vec<(String, Sale)> {
        &self.sales
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()).await else { return ExitCode::SUCCESS };
    eprintln!("till: {error}");
    ExitCode::FAILURE
}

async fn run(Arguments { home, url, token }: Arguments) -> Result<()> {
    let runtime = Runtime::start()?;
    runtime.bus().mount("till", Till::default).await?;
    let server = match url.zip(token) {
        Some((url, token)) => Remote::connect(&url, &token).await?,
        None => Remote::attach(home.map_or_else(Home::usual, |home| Ok(Home::at(home)))?).await?,
    };
    server.offer(&runtime.bus(), "till").await?;
    println!("The till is mounted. Try: mountbus send --mount till 'What has been sold today?'");
    tokio::signal::ctrl_c().await.map_err(Error::failed)
}
