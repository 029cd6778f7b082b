use clap::{Args, Subcommand};
use mountbus::{
    Client, Result,
    protocol::{
        Effect, Pattern,
        access::{self, MOUNT, NewToken, RevokeToken, Rights},
    },
};
use serde_json::json;

use super::output::{local_time, note, print, print_json, print_table};

#[derive(Args)]
pub struct Token {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Make a token, and print it this once
    Create {
        /// Whose it is. Tokens of one user share its sessions; the owner's are those of `local`
        #[arg(long, short)]
        user: String,
        /// What it may see, call and chat with, such as 'shop.*', 'shop.orders:backlog' or '*'
        #[arg(long = "mount", short, alias = "mounts", value_name = "PATTERN", value_delimiter = ',')]
        mounts: Vec<Pattern>,
        /// The highest effect that it may have: read, write or dangerous
        #[arg(long, short, default_value = "read")]
        #[arg(value_parser = |word: &str| serde_json::from_value::<Effect>(word.to_lowercase().into()))]
        effect: Effect,
        /// Where it may mount actors of its own
        #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
        may_mount: Vec<Pattern>,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token, and close its links
    Revoke { id: String },
}

impl Token {
    pub async fn run(self, client: &mut Client) -> Result<()> {
        match self.action {
            Some(Action::Create { user, mounts, effect, may_mount }) => {
                if mounts.is_empty() && may_mount.is_empty() {
                    note(format_args!("This token reaches no mount. Give `--mount PATTERN` to let it."));
                }
                let new = NewToken { user, rights: Rights { mounts, effect, may_mount } };
                let created = client.ask(MOUNT, access::CREATE, new).await?;
                if self.json {
                    return print_json(&created);
                }
                note(format_args!("Its id is {}. The token is not shown again:", created.about.token_id));
                print(&(created.token + "\n"))
            }
            Some(Action::Revoke { id }) => {
                let revoked = client.ask(MOUNT, access::REVOKE, RevokeToken { token_id: id }).await?;
                if self.json { print_json(&revoked) } else { Ok(()) }
            }
            Some(Action::List) | None => {
                let tokens = client.ask(MOUNT, access::LIST, ()).await?.tokens;
                if self.json {
                    return print_json(&tokens);
                }
                print_table(
                    ["ID", "USER", "MOUNTS", "EFFECT", "MAY MOUNT", "CREATED"],
                    tokens.into_iter().map(row),
                )
            }
        }
    }
}

fn row(access::Token { token_id, user, rights, created_at }: access::Token) -> [String; 6] {
    let joined = |patterns: &[Pattern]| patterns.iter().map(Pattern::to_string).collect::<Vec<_>>().join(",");
    let effect = json!(rights.effect).as_str().unwrap_or_default().into();
    [
        token_id,
        user.to_string(),
        joined(&rights.mounts),
        effect,
        joined(&rights.may_mount),
        local_time(created_at),
    ]
}
