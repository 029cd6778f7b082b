use clap::{Args, ValueEnum};
use mountbus::{
    Client, Result,
    protocol::{SessionId, sessions},
};

use super::output::print;

#[derive(Args)]
pub struct Export {
    /// The session's id, which `mountbus sessions` lists
    session: SessionId,
    /// The kind of document. Only json can be imported
    #[arg(long, short, value_enum, ignore_case = true, default_value = "md")]
    format: Format,
}

#[derive(Clone, ValueEnum)]
pub enum Format {
    #[value(alias = "markdown")]
    Md,
    Json,
    Html,
}

impl From<Format> for sessions::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Md => Self::Md,
            Format::Json => Self::Json,
            Format::Html => Self::Html,
        }
    }
}

impl Export {
    pub async fn run(self, client: &Client) -> Result<()> {
        let format = self.format.into();
        print(
            &client
                .ask(sessions::MOUNT, sessions::EXPORT, sessions::Export { session_id: self.session, format })
                .await?
                .content,
        )
    }
}
