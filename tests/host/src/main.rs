//! A host whose mounts come and go on request, and can be very many.

mod portal;

use std::path::PathBuf;

use clap::Parser;
use futures::{StreamExt, TryStreamExt, stream};
use mountbus::{App, Call, Error, Home, Result, actor};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Parser)]
struct Arguments {
    #[arg(long)]
    home: PathBuf,
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: String,
    /// How many idle actors to mount under `fleet`
    #[arg(long, default_value_t = 0)]
    mounts: usize,
    /// Also nests the site in an axum app with a sign-in of its own, whose address is the state of `portal`
    #[arg(long)]
    portal: bool,
}

struct Fixture;

#[derive(Deserialize, JsonSchema)]
struct Address {
    mount: String,
}

/// Makes mounts appear and vanish.
#[actor]
impl Fixture {
    #[op(write)]
    async fn mount(&self, Address { mount }: Address, call: &Call) -> Result<()> {
        call.bus().mount(&mount, || Echo).await
    }

    #[op(write)]
    async fn unmount(&self, Address { mount }: Address, call: &Call) -> Result<()> {
        call.bus().unmount(&mount).await
    }
}

struct Echo;

/// Repeats <b>what</b> it is told. <img src=x onerror="document.title='injected'">
#[actor]
impl Echo {
    /// Returns its payload.
    #[op(read)]
    fn echo(&self, payload: Value) -> Value {
        payload
    }

    #[snapshot]
    fn markup(&self) -> Value {
        json!({"<i>key</i>": "<img src=x onerror=\"document.title='injected'\"><script>document.title='injected'</script>"})
    }
}

struct Workshop;

#[derive(Deserialize, JsonSchema)]
struct Repetition {
    text: String,
    times: usize,
}

/// Tools that are awkward to draw.
#[actor]
impl Workshop {
    #[op(read)]
    fn repeat(&self, Repetition { text, times }: Repetition) -> String {
        text.repeat(times)
    }

    /// Never answers.
    #[op(read)]
    async fn hang(&self) {
        std::future::pending().await
    }

    /// Only says what it would have destroyed.
    #[op(dangerous)]
    fn wreck(&self, what: serde_json::Map<String, Value>) -> Value {
        what.into()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Arguments { home, listen, mounts, portal } = Arguments::parse();
    let mut app = App::builder().home(Home::at(home)).start().await?;
    let bus = app.bus();
    bus.mount("fixture", || Fixture).await?;
    bus.mount("workshop", || Workshop).await?;
    let fleet = stream::iter(0..mounts)
        .map(|n| bus.mount(&format!("fleet.g{}.n{n}", n / 1000), || Echo).into_future());
    fleet.buffer_unordered(256).try_collect::<()>().await?;
    if portal {
        portal::open(&app).await?;
    }
    app.serve(&listen)?;
    tokio::signal::ctrl_c().await.map_err(Error::failed)?;
    app.shutdown().await;
    Ok(())
}
