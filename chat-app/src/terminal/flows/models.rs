use mountbus::{
    Result,
    protocol::{
        inference::{self, CheckModel, MOUNT},
        picker::CHOOSE,
    },
};
use tokio::sync::OnceCell;

use super::{settings, setup};
use crate::terminal::{
    chat::ChatId,
    dialog::{Choice, matching},
    theme::WARNING,
    ui::Ui,
};

pub async fn switch(ui: Ui, id: ChatId, typed: String) -> Result<()> {
    let model = if typed.is_empty() { pick(&ui).await? } else { Some(typed) };
    if model.is_none() {
        return setup::run(ui, id, String::new()).await;
    }
    let model = ui.ask(MOUNT, CHOOSE, CheckModel { model }).await?.model;
    if ui.quietly(|state| state.default_model.is_none()) {
        settings::set(&ui, "default_model", &*model).await?;
    }
    ui.chat(id, |chat| chat.picked_model = Some(model))
}

/// `None` stands for a model that is yet to be set up.
async fn pick(ui: &Ui) -> Result<Option<String>> {
    let (own, default) = ui.quietly(|state| (state.chat().own_model().cloned(), state.default_model.clone()));
    let choice = |model: String| {
        let is = |other: &Option<String>| other.as_ref() == Some(&model);
        let hint = if is(&own) {
            "this chat's"
        } else if is(&default) {
            "the default"
        } else {
            ""
        };
        Choice::new(model.clone(), hint, Some(model))
    };
    let (listed, list) = (OnceCell::new(), async || {
        let listing = ui.ask(MOUNT, inference::MODELS, ()).await?;
        if let Some(error) = listing.errors.first() {
            ui.with(|state| state.say(error, WARNING));
        }
        Ok::<Vec<_>, mountbus::Error>(listing.models.into_iter().map(choice).collect())
    });
    let find = async |typed: &str| {
        let mut found = matching(listed.get_or_try_init(&list).await?, typed);
        if found.is_empty() && typed.contains('/') {
            found.push(Choice::new(typed, "not listed", Some(typed.into())));
        }
        found.push(Choice::new("Set up another…", "", None));
        Ok(found)
    };
    ui.search("Model", "", find).await
}
