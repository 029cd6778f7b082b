//! A mount's health, state and ops, read again each second.

use std::time::Duration;

use mountbus::{
    Error, Mount, Result,
    protocol::builtin::{INTROSPECT, PING, SNAPSHOT},
};

use crate::terminal::{
    chat::ChatId,
    row::Row,
    theme::{ACCENT, FAINT, HEADING, PLAIN},
    ui::Ui,
    view::fields,
};

const EVERY: Duration = Duration::from_secs(1);

pub async fn show(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let mount = ui.chat(id, |chat| chat.mount.clone())?;
    let watch = async {
        loop {
            let text = describe(&ui, &mount).await?;
            ui.dialog(|dialog| dialog.text = text)?;
            tokio::time::sleep(EVERY).await;
        }
    };
    ui.show(&mount, Vec::new(), None).during(watch).await
}

async fn describe(ui: &Ui, mount: &Mount) -> Result<Vec<Row>> {
    let (pong, about, snapshot) = tokio::try_join!(
        ui.ask(mount, PING, ()),
        ui.ask(mount, INTROSPECT, ()),
        ui.ask(mount, SNAPSHOT, ())
    )?;
    let health = format!(" · {:?} {}", pong.status, pong.detail.unwrap_or_default());
    let mut text =
        vec![Row::of(about.component_class, ACCENT).and(health, FAINT), Row::of(about.description, PLAIN)];
    text.extend([Row::default(), Row::of("State", HEADING)]);
    let tree = snapshot.snapshot_tree;
    text.extend(tree.unavailable.map(|cause| Row::of(cause, FAINT)));
    text.extend(fields(&serde_json::to_value(tree.state).map_err(Error::failed)?));
    text.extend([Row::default(), Row::of("Ops", HEADING)]);
    text.extend(about.ops.into_iter().map(|op| {
        let effect = format!(" {:?}  ", op.effect).to_lowercase();
        Row::of(op.name, ACCENT).and(effect, FAINT).and(op.description.replace('\n', " "), PLAIN)
    }));
    Ok(text)
}
