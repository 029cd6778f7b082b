use clap::Args;
use mountbus::{
    Client, Result,
    protocol::inference::{MODELS, MOUNT},
};

use super::default;
use crate::cli::output::{note, print, print_json};

#[derive(Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub async fn run(self, client: &Client) -> Result<()> {
        let mut offered = client.ask(MOUNT, MODELS, ()).await?;
        let default = default::get(client).await?;
        // A provider may serve a model that it does not list.
        if let Some(default) =
            default.as_str().filter(|default| !offered.models.iter().any(|model| model == default))
        {
            offered.models.insert(0, default.into());
        }
        if self.json {
            return print_json(
                &serde_json::json!({"default": default, "models": offered.models, "errors": offered.errors}),
            );
        }
        let line =
            |model: &String| format!("{model}{}\n", if default == *model { "  (default)" } else { "" });
        print(&offered.models.iter().map(line).collect::<String>())?;
        offered.errors.iter().for_each(|error| note(format_args!("Not listed, because {error}")));
        if offered.models.is_empty() && offered.errors.is_empty() {
            note("No model is set up. `mountbus model connect` offers a choice.");
        }
        Ok(())
    }
}
