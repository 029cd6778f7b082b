use clap::Args;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use inquire::{Confirm, InquireError};
use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        Activity, Answer, Numbered, Reason,
        local::{self, MOUNT, PLAN, PULL, Plan, Progress, Wanted},
    },
};

use crate::cli::{Interrupts, follow::follow, interrupts::interrupted, output::note};

const BAR: &str = "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left";

#[derive(Args)]
pub struct Pull {
    /// OWNER/REPO on Hugging Face, with :QUANT to choose a GGUF file [default: the recommended model]
    model: Option<String>,
    /// Agree to the download without being asked
    #[arg(long, short)]
    yes: bool,
}

impl Pull {
    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<()> {
        let model = pull(client, interrupts, self.model, self.yes).await?;
        interrupts.unless(super::files::announce(client, &model)).await
    }
}

/// Shows the terms, asks for consent, and downloads. Returns the model's full name.
pub async fn pull(
    client: &Client,
    interrupts: &mut Interrupts,
    model: Option<String>,
    yes: bool,
) -> Result<String> {
    let plan = interrupts.unless(client.ask(MOUNT, PLAN, Wanted { model })).await?;
    describe(&plan);
    if !yes {
        ask_consent()?;
    }
    let style = ProgressStyle::with_template(BAR).expect("a valid template");
    let bar = ProgressBar::new(plan.terms.bytes).with_style(style);
    let exchange = client
        .send(MOUNT, PULL.name, local::Pull { model: plan.model.clone(), consent: Some(plan.terms) })
        .await?;
    let show = |answer: &Answer| {
        if let Answer::Activity(Numbered { activity: Activity::Item { value }, .. }) = answer {
            let Progress { done_bytes, .. } = serde_json::from_value(value.clone()).map_err(Error::failed)?;
            // What was on disk is only checked, and says nothing of the line's speed.
            let is_checking = bar.position() < plan.have_bytes;
            bar.set_position(done_bytes);
            if is_checking {
                bar.reset_eta();
            }
        }
        Ok(())
    };
    let ending = follow(client, interrupts, MOUNT, exchange, None, show).await;
    bar.finish_and_clear();
    match ending? {
        ending if ending.reason == Reason::Complete => Ok(plan.model),
        ending => Err(ending.error.unwrap_or_else(|| {
            note("Stopped. The next pull goes on from here.");
            interrupted()
        })),
    }
}

fn describe(Plan { model, terms, licence, have_bytes, .. }: &Plan) {
    let had = match *have_bytes {
        0 => String::new(),
        bytes => format!(", of which {} is here already", DecimalBytes(bytes)),
    };
    note(format_args!(
        "{model}\n  size     {}{had}\n  from     {}\n  to       {}\n  licence  {}",
        DecimalBytes(terms.bytes),
        terms.source,
        terms.folder,
        licence.as_deref().unwrap_or("not stated"),
    ));
}

fn ask_consent() -> Result<()> {
    if !super::ask::is_possible() {
        return Err(Error::new(
            Code::Denied,
            "nothing was downloaded: there is no terminal to ask at, so agree with --yes",
        ));
    }
    match Confirm::new("Download it?").with_default(false).prompt() {
        Ok(true) => Ok(()),
        Err(InquireError::OperationInterrupted) => Err(interrupted()),
        _ => Err(Error::new(Code::Denied, "nothing was downloaded")),
    }
}
