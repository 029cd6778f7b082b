//! Setting a model up, which a first run opens with.

use indicatif::DecimalBytes;
use mountbus::{
    Result,
    protocol::{
        Activity, Answer, Numbered,
        builtin::{CANCEL, Select},
        inference,
        local::{self, Progress, Pull, Wanted},
        picker::{self, Connect, Key, Offers},
    },
};

use super::settings;
use crate::terminal::{
    chat::{Chat, ChatId},
    dialog::Choice,
    field::Field,
    row::Row,
    theme::{ACCENT, DANGER, FAINT, GOOD, PLAIN, WARNING},
    ui::{Ui, dismissed},
};

const BAR: usize = 30;

#[derive(Clone)]
enum Way {
    Installed(String),
    Download(String),
    DownloadByName,
    /// With the address that its key goes to, if it needs one.
    Provider(Connect, Option<String>),
    Server,
}

pub async fn run(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let offers = ui.ask(inference::MOUNT, picker::OFFERS, ()).await?;
    let mut text = vec![Row::of("Choose what answers you. /setup comes back here.", PLAIN)];
    let model = loop {
        let outcome = match ui.choose("Set a model up", text, ways(&offers)).await? {
            Way::Installed(model) => settings::set(&ui, "default_model", &*model).await.map(|()| model),
            Way::Download(model) => download(&ui, model).await,
            Way::Provider(provider, key_goes_to) => connect(&ui, provider, key_goes_to).await,
            Way::DownloadByName => download_by_name(&ui).await,
            Way::Server => connect_server(&ui).await,
        };
        match outcome {
            Ok(model) => break model,
            Err(error) => {
                text = Vec::from_iter((error != dismissed()).then(|| Row::of(error.message, DANGER)))
            }
        }
    };
    ui.chat(id, |chat| chat.picked_model = Some(model))
}

/// The draft stays in the box if the set-up is left.
pub async fn then_send(ui: Ui, id: ChatId) -> Result<()> {
    run(ui.clone(), id, String::new()).await?;
    ui.chat(id, Chat::send_draft)
}

fn ways(Offers { built_in, ollama, presets }: &Offers) -> Vec<Choice<Way>> {
    let mut ways = Vec::new();
    for installed in &built_in.installed {
        ways.push(Choice::new(&installed.model, "on this machine", Way::Installed(installed.model.clone())));
    }
    for (ollama, model) in
        ollama.iter().flat_map(|ollama| ollama.models.iter().map(move |model| (ollama, model)))
    {
        let (base_url, named) = (Some(ollama.base_url.clone()), Some(model.clone()));
        let provider = Connect { provider: "ollama".into(), base_url, model: named, ..Connect::default() };
        ways.push(Choice::new(model, "in your Ollama", Way::Provider(provider, None)));
    }
    for offer in built_in.offered.iter().filter(|offer| !offer.installed) {
        let hint = format!("download {} · {}", DecimalBytes(offer.about_bytes), offer.summary);
        ways.push(Choice::new(&offer.title, hint, Way::Download(offer.model.clone())));
    }
    if !built_in.offered.is_empty() {
        ways.push(Choice::new("Another download", "by its name on Hugging Face", Way::DownloadByName));
    }
    for preset in presets {
        let provider = Connect { provider: preset.name.clone(), ..Connect::default() };
        let hint = if preset.needs_key { "with your API key" } else { &preset.base_url };
        let way = Way::Provider(provider, preset.needs_key.then(|| preset.base_url.clone()));
        ways.push(Choice::new(&preset.title, hint, way));
    }
    ways.push(Choice::new("Another server", "any that speaks Chat Completions", Way::Server));
    ways
}

async fn connect_server(ui: &Ui) -> Result<String> {
    let example = vec![Row::of("Such as http://127.0.0.1:8080/v1", FAINT)];
    let base_url = ui.question("The server's address", example, Field::line("")).await?;
    let provider = ui.question("A name for it", Vec::new(), Field::line("server")).await?;
    connect(ui, Connect { provider, base_url: Some(base_url.clone()), ..Connect::default() }, Some(base_url))
        .await
}

async fn connect(ui: &Ui, mut provider: Connect, key_goes_to: Option<String>) -> Result<String> {
    if let Some(address) = key_goes_to {
        let text =
            vec![Row::of(format!("It is sent only to {address}. Leave it blank if none is needed."), FAINT)];
        provider.key =
            Some(Key(ui.question("API key", text, Field::secret()).await?)).filter(|key| !key.0.is_empty());
    }
    let mut trying =
        ui.show("Set a model up", vec![Row::of("Trying it with one short request…", PLAIN)], None);
    let connected = trying.during(ui.ask(inference::MOUNT, picker::CONNECT, provider)).await?;
    ui.with(|state| match &connected.warning {
        Some(warning) => state.say(warning, WARNING),
        None => state.say(format!("{} is ready.", connected.model), GOOD),
    });
    Ok(connected.model)
}

async fn download_by_name(ui: &Ui) -> Result<String> {
    let example = vec![Row::of("OWNER/REPO, with :QUANT to choose among its GGUF files", FAINT)];
    download(ui, ui.question("The model to download", example, Field::line("")).await?).await
}

pub async fn download(ui: &Ui, model: String) -> Result<String> {
    let plan = ui.ask(local::MOUNT, local::PLAN, Wanted { model: Some(model) }).await?;
    let term = |name: &str, value: &str| Row::of(name, FAINT).padded(9).and(value, PLAIN);
    let terms = vec![
        term("Size", &DecimalBytes(plan.terms.bytes).to_string()),
        term("From", &plan.terms.source),
        term("To", &plan.terms.folder),
        term("Licence", plan.licence.as_deref().unwrap_or("not stated")),
    ];
    let choices = vec![Choice::new("Download it", "", Ok(())), Choice::new("Go back", "", Err(dismissed()))];
    ui.choose(&plan.model, terms, choices).await??;

    let (request, pull) = (mountbus::new_id(), Pull { model: plan.model.clone(), consent: Some(plan.terms) });
    let mut answers = ui.client().open(request.clone(), local::MOUNT, local::PULL.name, pull).await?;
    let follow = async {
        loop {
            match answers.next().await? {
                Answer::Activity(Numbered { activity: Activity::Item { value }, .. }) => {
                    ui.dialog(|dialog| {
                        dialog.text = serde_json::from_value(value).map(bar).unwrap_or_default()
                    })?;
                }
                last if last.is_last() => return crate::cli::follow::ending(last),
                _ => {}
            }
        }
    };
    let ending = ui.show(&plan.model, vec![Row::of("Starting…", FAINT)], None).during(follow).await;
    _ = ui.ask(local::MOUNT, CANCEL, Select { request_id: Some(request), ..Select::default() }).await;
    match ending? {
        ending if ending.reason == mountbus::protocol::Reason::Complete => Ok(plan.model),
        ending => Err(ending.error.unwrap_or_else(dismissed)),
    }
}

fn bar(Progress { file, done_bytes, total_bytes }: Progress) -> Vec<Row> {
    let filled = BAR.min((BAR as u64 * done_bytes / total_bytes.max(1)) as usize);
    let amount = format!("  {} of {}", DecimalBytes(done_bytes), DecimalBytes(total_bytes));
    let bar = Row::of("━".repeat(filled), ACCENT).and("─".repeat(BAR - filled), FAINT).and(amount, PLAIN);
    vec![bar, Row::of(file, FAINT)]
}
