use clap::Subcommand;
use mountbus::{
    Client, Result,
    protocol::{
        Effect, Pattern,
        access::{self, MOUNT, NewToken, RevokeToken, Rights},
    },
};

use super::{
    output::{local_time, note, print, print_json, print_table},
    parsing::{Family, named},
};

pub type Token = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Make a token, and print it this once
    Create {
        /// Whose it is. Tokens of one user share its sessions; the owner's are those of `local`
        #[arg(long, short)]
        user: String,
        /// What it may see, call and chat with, such as 'shop.*', 'shop.orders:backlog' or '*'
        #[arg(long = "mount", short, alias = "mounts", value_name = "PATTERN", value_delimiter = ',')]
        mounts: Vec<Pattern>,
        /// The highest effect that it may have: read, write or dangerous
        #[arg(long, short, default_value = "read", value_parser = named::<Effect>)]
        effect: Effect,
        /// Where it may mount actors of its own
        #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
        may_mount: Vec<Pattern>,
    },
    /// List the tokens, without their secrets
    List,
    /// End a token, and close its links
    Revoke {
        /// The token's id, which `mountbus token list` shows
        id: String,
    },
}

impl Token {
    pub async fn run(self, client: &Client) -> Result<()> {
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

    [
        token_id,
        user.to_string(),
        joined(&rights.mounts),
        rights.effect.to_string(),
        joined(&rights.may_mount),
        local_time(created_at),
    ]
}
