//! The menu of models, for a terminal.

use indicatif::DecimalBytes;
use mountbus::{
    Client, Code, Mount, Result,
    protocol::{
        SessionId,
        inference::{CheckModel, MODELS, MOUNT},
        picker::{CHOOSE, Connect, OFFERS, Offers, Preset},
        roster,
        sessions::{self, Read},
    },
};

use super::{ask, connect::connect, default, pull::pull};
use crate::cli::{Interrupts, output::note};

enum Choice {
    /// It is ready to be the default.
    Use(String),
    Download(String),
    DownloadByName,
    Connect(Connect),
    Preset(Preset),
    Custom,
}

/// Opens the menu if a prompt that names no model would have none. It returns the model to name, if any.
pub async fn if_needed(
    client: &Client,
    interrupts: &mut Interrupts,
    target: Option<&str>,
    session: Option<&SessionId>,
) -> Result<Option<String>> {
    if !ask::is_possible() {
        return Ok(None);
    }
    let (mut own, mut target) = (None, target.and_then(|typed| Mount::parse(typed).ok()));
    if let Some(session_id) = session.cloned() {
        let read = Read::latest(session_id, 1);
        let transcript = client.ask(sessions::MOUNT, sessions::TRANSCRIPT, read).await?;
        (own, target) = (transcript.model, Some(transcript.session.target_key));
    }
    if let Some(agent) = target.filter(|target| own.is_none() && roster::name_of(target).is_some()) {
        own = client.ask(&agent, roster::PROFILE, ()).await.ok().and_then(|profile| profile.member.model);
    }
    match client.ask(MOUNT, CHOOSE, CheckModel { model: own.clone() }).await {
        Err(error) if error.code == Code::NoModel => {
            let named = default::get(client).await?;
            if own.is_some() || !named.is_null() {
                note(format_args!("The model cannot be used: {error}"));
            }
            note("Your message is sent once a model is ready.");
            Ok(own.and(Some(pick(client, interrupts).await?)))
        }
        _ => Ok(None),
    }
}

/// Asks until a model works, makes that the default, and returns it.
pub async fn pick(client: &Client, interrupts: &mut Interrupts) -> Result<String> {
    loop {
        let offers = interrupts.unless(client.ask(MOUNT, OFFERS, ())).await?;
        let ready = interrupts.unless(client.ask(MOUNT, MODELS, ())).await?.models;
        let choice = ask::choice("Choose a model:", menu(offers, ready))?;
        match set_up(client, interrupts, choice).await {
            // The person went back.
            Err(error) if error.code == Code::Denied => {}
            Err(error) if !matches!(error.code, Code::Cancelled | Code::Unavailable) => {
                note(format_args!("That did not work: {error}\n"))
            }
            outcome => return outcome,
        }
    }
}

fn menu(Offers { built_in, ollama, presets }: Offers, ready: Vec<String>) -> Vec<(String, Choice)> {
    let (mut rows, can_download) = (Vec::new(), !built_in.offered.is_empty());
    for offer in built_in.offered.into_iter().filter(|offer| !offer.installed) {
        let about = format!("runs here, no account; a {} download", DecimalBytes(offer.about_bytes));
        rows.push((offer.title, about, Choice::Download(offer.model)));
    }
    if can_download {
        rows.push(("Another download".into(), "by its name on Hugging Face".into(), Choice::DownloadByName));
    }
    for (base_url, model) in
        ollama.iter().flat_map(|found| found.models.iter().map(|model| (&found.base_url, model)))
    {
        if !ready.contains(&format!("ollama/{model}")) {
            let request = Connect {
                provider: "ollama".into(),
                base_url: Some(base_url.clone()),
                model: Some(model.clone()),
                ..Connect::default()
            };
            rows.push((model.clone(), "in the Ollama that is running".into(), Choice::Connect(request)));
        }
    }
    for preset in presets.into_iter().filter(|preset| preset.name != "ollama" || ollama.is_none()) {
        let about =
            if preset.needs_key { "with your API key".into() } else { format!("at {}", preset.base_url) };
        rows.push((preset.title.clone(), about, Choice::Preset(preset)));
    }
    rows.push(("Another server".into(), "compatible with OpenAI or Anthropic".into(), Choice::Custom));
    let width = rows.iter().map(|(title, ..)| title.chars().count()).max().unwrap_or_default().min(30);
    rows.extend(ready.into_iter().map(|model| (model.clone(), "ready".into(), Choice::Use(model))));
    rows.into_iter().map(|(title, about, choice)| (format!("{title:width$}  {about}"), choice)).collect()
}

async fn set_up(client: &Client, interrupts: &mut Interrupts, choice: Choice) -> Result<String> {
    let model = match choice {
        Choice::Use(model) => model,
        Choice::Download(model) => pull(client, interrupts, Some(model), false).await?,
        Choice::DownloadByName => {
            let model = ask::text("Its name:", "OWNER/REPO, with :QUANT to choose among its GGUF files")?;
            pull(client, interrupts, Some(model), false).await?
        }
        Choice::Connect(request) => return connect(client, interrupts, request).await,
        Choice::Preset(preset) => return connect(client, interrupts, ask_about(preset)?).await,
        Choice::Custom => return connect(client, interrupts, ask_about_server()?).await,
    };
    default::set(client, &model).await.map(|()| model)
}

fn ask_about(Preset { name, base_url, key_page, model, .. }: Preset) -> Result<Connect> {
    let Some(key_page) = key_page else {
        return Ok(Connect {
            provider: name,
            base_url: Some(ask::filled_in("Base URL:", &base_url)?),
            ..Connect::default()
        });
    };
    let key = ask::key(&format!("Make one at {key_page}. It is sent only to {base_url}"))?;
    let model = Some(ask::filled_in("Model:", &model.unwrap_or_default())?);
    Ok(Connect { provider: name, base_url: Some(base_url), key, model, ..Connect::default() })
}

fn ask_about_server() -> Result<Connect> {
    let kinds = [
        ("OpenAI Chat Completions", "openai"),
        ("OpenAI Responses", "responses"),
        ("Anthropic Messages", "anthropic"),
    ];
    Ok(Connect {
        base_url: Some(ask::text("Base URL:", "http://127.0.0.1:8080/v1")?),
        kind: Some(ask::choice("It speaks:", kinds.map(|(label, kind)| (label.into(), kind.into())).into())?),
        key: ask::key("Leave it empty if none is needed")?,
        model: ask::optional_text("Model:", "Leave it empty for the first that the server lists")?,
        provider: ask::text("A name for it:", "work")?,
        keep_default: false,
    })
}
