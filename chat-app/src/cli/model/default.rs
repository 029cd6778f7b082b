use clap::Args;
use mountbus::{
    Client, Result,
    protocol::{
        config::{self, Set},
        inference::{CheckModel, MOUNT},
        picker::CHOOSE,
    },
};

use crate::cli::output::print;

#[derive(Args)]
pub struct DefaultModel {
    /// The new default. Without it, the present one is printed
    #[arg(value_name = "PROVIDER/MODEL")]
    model: Option<String>,
}

impl DefaultModel {
    pub async fn run(self, client: &mut Client) -> Result<()> {
        let is_new = self.model.is_some();
        let chosen = client.ask(MOUNT, CHOOSE, CheckModel { model: self.model }).await?;
        if is_new { set(client, &chosen.model).await } else { print(&format!("{}\n", chosen.model)) }
    }
}

pub async fn set(client: &mut Client, model: &str) -> Result<()> {
    client
        .ask(config::MOUNT, config::SET, Set { key: "default_model".into(), value: model.into() })
        .await
        .map(drop)
}
