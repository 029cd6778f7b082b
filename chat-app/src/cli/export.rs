use clap::{Args, ValueEnum};
use mountbus::{
    Client, Result,
    protocol::{SessionId, sessions},
};

use super::output::print;

#[derive(Args)]
pub struct Export {
    session: SessionId,
    #[arg(long, short, value_enum, ignore_case = true, default_value = "md")]
    format: Format,
}

#[derive(Clone, ValueEnum)]
enum Format {
    #[value(alias = "markdown")]
    Md,
    Json,
    Html,
}

impl Export {
    pub async fn run(self, client: &mut Client) -> Result<()> {
        let format = match self.format {
            Format::Md => sessions::Format::Md,
            Format::Json => sessions::Format::Json,
            Format::Html => sessions::Format::Html,
        };
        print(
            &client
                .ask(sessions::MOUNT, sessions::EXPORT, sessions::Export { session_id: self.session, format })
                .await?
                .content,
        )
    }
}
