use mountbus::{
    Code, Error, Result,
    protocol::{
        config::{self, Get, MOUNT, Set},
        inference::{self, CheckModel},
        picker::CHOOSE,
        roster,
    },
};
use serde_json::Value;

use crate::terminal::{
    chat::ChatId,
    dialog::{Choice, matching},
    field::Field,
    keys::Keymap,
    row::Row,
    state::Settings,
    theme::{FAINT, GOOD, THEMES, WARNING},
    ui::Ui,
};

pub async fn load(ui: &Ui) -> Result<()> {
    let (roster, settings, model) = tokio::join!(
        ui.ask(roster::MOUNT, roster::LIST, ()),
        ui.ask(MOUNT, config::GET, Get::default()),
        ui.ask(inference::MOUNT, CHOOSE, CheckModel::default())
    );
    let settings: Settings =
        serde_json::from_value(settings?).map_err(|cause| Error::new(Code::BadConfig, cause))?;
    let (keymap, complaints) = Keymap::with(&settings.terminal.keys);
    ui.with(|state| {
        (state.settings, state.keymap, state.default_model) =
            (settings, keymap, model.ok().map(|chosen| chosen.model));
        state.roster = roster.unwrap_or_default();
        if !complaints.is_empty() {
            state.say(complaints.join("\n"), WARNING);
        }
    });
    Ok(())
}

pub async fn set(ui: &Ui, key: &str, value: impl Into<Value>) -> Result<()> {
    ui.ask(MOUNT, config::SET, Set { key: key.into(), value: value.into() }).await.map(drop)
}

pub async fn theme(ui: Ui, _: ChatId, mut name: String) -> Result<()> {
    if name.is_empty() {
        name = ui.pick("Theme", &THEMES.map(|name| Choice::new(name, "", name))).await?.into();
    }
    set(&ui, "terminal.theme", name).await
}

pub async fn browse(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let written = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let settings = ui.ask(MOUNT, config::LIST, ()).await?.settings;
    let choice = |setting: &config::Setting| {
        Choice::new(&setting.key, written(&setting.value), (setting.key.clone(), written(&setting.value)))
    };
    let choices: Vec<_> = settings.iter().map(choice).collect();
    let find = async |typed: &str| {
        let found = matching(&choices, typed);
        Ok(if found.is_empty() {
            vec![Choice::new(typed, "not set", (typed.into(), String::new()))]
        } else {
            found
        })
    };
    let (key, old) = ui.search("Settings", "", find).await?;
    let field = if key.ends_with("api_key") { Field::secret() } else { Field::line(&old) };
    let new =
        ui.question(&key, vec![Row::of("Leave it blank to remove it from the file.", FAINT)], field).await?;
    let structured = serde_json::from_str::<Value>(&new).ok().filter(|value| !value.is_number());
    set(&ui, &key, if new.is_empty() { Value::Null } else { structured.unwrap_or(new.into()) }).await?;
    ui.with(|state| state.say(format!("Saved {key}."), GOOD));
    Ok(())
}
