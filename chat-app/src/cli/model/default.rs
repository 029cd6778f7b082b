use clap::Args;
use mountbus::{
    Client, Result,
    protocol::{
        config::{self, Get, Set},
        inference::{CheckModel, MOUNT},
        picker::CHOOSE,
    },
};
use serde_json::Value;

use crate::cli::output::print;

const SETTING: &str = "default_model";

#[derive(Args)]
pub struct DefaultModel {
    /// The new default. Without it, the present one is printed
    #[arg(value_name = "PROVIDER/MODEL")]
    model: Option<String>,
}

impl DefaultModel {
    pub async fn run(self, client: &Client) -> Result<()> {
        let is_new = self.model.is_some();
        let chosen = client.ask(MOUNT, CHOOSE, CheckModel { model: self.model }).await?;
        if is_new { set(client, &chosen.model).await } else { print(&format!("{}\n", chosen.model)) }
    }
}

/// The setting, which is null if no model is named.
pub async fn get(client: &Client) -> Result<Value> {
    client.ask(config::MOUNT, config::GET, Get { key: Some(SETTING.into()) }).await
}

pub async fn set(client: &Client, model: &str) -> Result<()> {
    client.ask(config::MOUNT, config::SET, Set { key: SETTING.into(), value: model.into() }).await.map(drop)
}
