use std::fs::File;

use clap::Args;
use mountbus::{Client, Code, Error, Result, protocol::sessions};

use super::{
    input::{read_if_dash, read_text},
    output::print,
};

#[derive(Args)]
pub struct Import {
    /// What `export --format json` wrote. A - stands for standard input
    #[arg(value_name = "FILE")]
    document: String,
}

impl Import {
    pub fn read_input(&mut self) -> Result<()> {
        if self.document == "-" {
            return read_if_dash(&mut self.document);
        }
        let file = File::open(&self.document).map_err(|cause| {
            Error::new(Code::BadPayload, format_args!("cannot open {}: {cause}", self.document))
        })?;
        self.document = read_text(file, &self.document)?;
        Ok(())
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let session = client
            .ask(
                sessions::MOUNT,
                sessions::IMPORT,
                sessions::Import { document: self.document, ephemeral: false },
            )
            .await?;
        print(&format!("{}\n", session.session_id))
    }
}
