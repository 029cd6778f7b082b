//! A small shop that can be asked about itself. Orders wait until there is stock to ship them from.

mod one_order;
mod orders;
mod stock;
mod supplier;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use mountbus::{App, Error, Home, Result, Scope, actor};

use crate::{
    one_order::OneOrder,
    orders::{NewOrder, Order, Orders},
    stock::Stock,
    supplier::Supplier,
};

/// Runs a small shop, and serves the mountbus chat on its actors.
#[derive(Parser)]
struct Arguments {
    /// The folder for the chat's settings and sessions
    #[arg(long, env = "MOUNTBUS_HOME", default_value = ".shop")]
    home: PathBuf,
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: String,
    /// A Chat Completions server. The default is a local Ollama
    #[arg(long, default_value = "http://127.0.0.1:11434/v1")]
    base_url: String,
    /// One of that server's models
    #[arg(long, default_value = "qwen3")]
    model: String,
}

const TASKS: &str = include_str!("tasks.toml");

struct Shop;

/// A shop that sells tea things. Its orders wait in a backlog until there is stock to ship them from.
#[actor]
impl Shop {
    async fn open(scope: Scope) -> Result<Self> {
        scope.mount_child("stock", Stock::default).await?;
        scope.mount_child("orders", Orders::default).await?;
        Ok(Self)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    run(Arguments::parse()).await.map_or_else(
        |error| {
            eprintln!("shop: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(Arguments { home, listen, base_url, model }: Arguments) -> Result<()> {
    let settings = format!(
        "default_model = {:?}\nproviders.shop.base_url = {base_url:?}\n{TASKS}",
        format!("shop/{model}")
    );
    let mut app = App::builder().home(Home::at(&home)).settings(settings).start().await?;
    let bus = app.bus();
    bus.mount_with("shop", Shop::open).await?;
    bus.mount_on_demand("shop.orders.*", OneOrder::load).await?;
    let ledger = home.join("purchases.txt");
    bus.mount("shop.supplier", move || Supplier { ledger: ledger.clone() }).await?;
    for (item, quantity) in [("teapot", 2), ("kettle", 3), ("cup", 6)] {
        let _: Order = bus.ask("shop.orders", "place", NewOrder { item: item.into(), quantity }).await?;
    }

    app.serve(&listen)?;
    let mountbus = format!("mountbus --home {}", home.display());
    println!("The shop is open. Ask about it at {}&mount=shop.orders&project=shop", app.chat_link()?);
    println!("Each order has an address too, such as shop.orders.2. Ask there,");

    println!("or from another terminal:");
    println!("  {mountbus} send --mount shop 'Which orders are waiting, and why?'");
    println!("  {mountbus} call shop.stock restock '{{\"item\":\"kettle\",\"quantity\":5}}'");
    println!("  {mountbus} runs start restock item=kettle quantity=5 --project shop");
    tokio::signal::ctrl_c().await.map_err(Error::failed)?;
    app.shutdown().await;
    Ok(())
}
