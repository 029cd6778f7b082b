//! mountbus inside a Rust program.

mod nested;
mod origins;
mod parts;

use mountbus::{App, Builder, ScriptedModel};
use mountbus_tests::{Link, soon};

/// A host with the scripted model, and the owner's link to it.
pub async fn host(builder: Builder) -> (App, ScriptedModel, Link) {
    let model = ScriptedModel::default();
    let app = soon("the app to start", builder.scripted_model(&model).start()).await.unwrap();
    let link = Link::direct(app.bus());
    (app, model, link)
}

/// The last message that the model was sent.
pub fn last_shown(model: &ScriptedModel) -> String {
    model.requests().last().unwrap().messages.last().unwrap().text.to_string()
}
