//! The benchmark's driver. It starts itself again for the scripted provider, and for each trial of an actor library.

mod actors;
mod chat;
mod clean_build;
mod clients;
mod gateways;
mod growth;
mod host;
mod http;
mod interfaces;
mod link;
mod local;
mod memory;
mod npm;
mod page;
mod plan;
mod process;
mod provider;
mod publish;
mod remote;
mod report;
mod runs;
mod sample;
mod script;
mod spend;
mod stored;
mod terminal;

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};

use crate::{plan::Plan, provider::Provider};

/// Times mountbus beside its peers, and prints Markdown tables.
#[derive(Parser)]
#[command(name = "benches/run", args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(after_help = plan::catalogue())]
struct Arguments {
    #[command(subcommand)]
    role: Option<Role>,
    #[command(flatten)]
    plan: Plan,
}

#[derive(Subcommand)]
enum Role {
    #[command(hide = true)]
    Provider,
    #[command(hide = true)]
    Trial(actors::Trial),
}

fn main() -> ExitCode {
    play(Arguments::parse()).map_or_else(
        |error| {
            eprintln!("benches/run: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn play(Arguments { role, plan }: Arguments) -> Result<()> {
    // Children inherit the limit, so no peer runs out of sockets.
    rlimit::increase_nofile_limit(65_536)?;
    match role {
        Some(Role::Provider) => one_thread()?.block_on(provider::serve()),
        Some(Role::Trial(trial)) => trial.run(),
        None => one_thread()?.block_on(async {
            let (mut interrupt, mut terminate) =
                (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
            // Dropping the run kills its children and removes their folders.
            tokio::select! {
                result = run(&plan) => result,
                _ = interrupt.recv() => bail!("interrupted"),
                _ = terminate.recv() => bail!("terminated"),
            }
        }),
    }
}

fn one_thread() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

async fn run(plan: &Plan) -> Result<()> {
    let sections = plan.sections()?;
    let (provider, hardware) = (Provider::start().await?, publish::hardware()?);
    println!("{hardware}\n");
    if plan.quick {
        println!("A quick run: the sizes are far below those named, and the figures mean nothing.\n");
    }
    let mut failures = 0;
    for (section, rows) in sections {
        let report = match section {
            "chat" => chat::run(plan, &rows, &provider).await?,
            "actors" => actors::run(plan, &rows).await,
            "interfaces" => interfaces::run(plan, &rows, &provider).await?,
            "clients" => clients::run(plan, &rows, &provider).await?,
            "gateways" => gateways::run(plan, &rows, &provider).await?,
            "remote" => remote::run(plan, &rows).await?,
            "growth" => growth::run(plan, &rows, &provider).await?,
            "runs" => runs::run(plan, &rows, &provider).await,
            "local" => local::run(plan, &rows, &provider).await?,
            "memory" => memory::run(plan, &rows, &provider).await?,
            "terminal" => terminal::run(plan, &rows, &provider).await?,
            "page" => page::run().await,
            "build" => clean_build::run(&rows).await,
            _ => unreachable!("the plan names only known sections"),
        };
        ensure!(!report.is_empty(), "nothing in {section} matches --only");
        println!("## {section}\n\n{report}");
        failures += report.failures();
        if plan.write && report.failures() == 0 {
            publish::replace(section, &format!("{hardware}\n\n{report}"))?;
        }
    }
    ensure!(failures == 0, "{failures} of the measurements failed");
    Ok(())
}
