use clap::Args;
use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        inference::MOUNT,
        picker::{self, CONNECT, DISCONNECT, Key, OFFERS},
    },
};

use super::{ask, picker::pick};
use crate::cli::{
    Interrupts,
    input::read_if_dash,
    output::{note, print},
};

#[derive(Args)]
pub struct Connect {
    /// A preset such as openai or ollama, or a name for your own server. Without it, a menu offers every kind of model
    provider: Option<String>,
    /// The address of its API [default: the provider's own]
    #[arg(long, requires = "provider")]
    url: Option<String>,
    /// Its wire format, as in the setting providers.NAME.kind
    #[arg(long, requires = "provider")]
    kind: Option<String>,
    /// The model to try, and to use [default: the preset's, or the first that it lists]
    #[arg(long, requires = "provider")]
    model: Option<String>,
    /// Read the key from standard input. Otherwise a terminal asks for it
    #[arg(long, requires = "provider")]
    key_stdin: bool,
    /// Leave the default model as it is
    #[arg(long, requires = "provider")]
    keep_default: bool,
    #[arg(skip)]
    key: Option<Key>,
}

impl Connect {
    pub fn read_input(&mut self) -> Result<()> {
        if self.key_stdin {
            read_if_dash(&mut self.key.insert(Key("-".into())).0)?;
        }
        Ok(())
    }

    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<()> {
        let Self { provider, url: base_url, kind, model, mut key, keep_default, .. } = self;
        let model = match provider {
            None if ask::is_possible() => pick(client, interrupts).await?,
            None => {
                let message = "there is no terminal for the menu; name a provider, as in `mountbus model connect openai --key-stdin`, or run `mountbus model pull --yes`";
                return Err(Error::new(Code::BadPayload, message));
            }
            Some(provider) => {
                if key.is_none() && ask::is_possible() {
                    let presets = interrupts.unless(client.ask(MOUNT, OFFERS, ())).await?.presets;
                    if presets
                        .iter()
                        .all(|preset| preset.needs_key || !preset.name.eq_ignore_ascii_case(&provider))
                    {
                        key = ask::key("Leave it empty if none is needed, or to keep the present one")?;
                    }
                }
                connect(
                    client,
                    interrupts,
                    picker::Connect { provider, base_url, kind, key, model, keep_default },
                )
                .await?
            }
        };
        print(&format!("{model}\n"))
    }
}

/// Returns the model's full name.
pub async fn connect(
    client: &Client,
    interrupts: &mut Interrupts,
    request: picker::Connect,
) -> Result<String> {
    note(format_args!("Trying {} with one short request…", request.provider));
    let connected = interrupts.unless(client.ask(MOUNT, CONNECT, request)).await?;
    match (connected.warning, connected.key_store) {
        (Some(warning), _) => note(format_args!("It works. Warning: {warning}")),
        (None, Some(picker::KeyStore::Keychain)) => note("It works. The key is in the keychain."),
        (None, _) => note("It works."),
    }
    Ok(connected.model)
}

#[derive(Args)]
pub struct Disconnect {
    /// The provider's name, as in PROVIDER/MODEL
    provider: String,
}

impl Disconnect {
    pub async fn run(self, client: &Client) -> Result<()> {
        client.ask(MOUNT, DISCONNECT, picker::Disconnect { provider: self.provider }).await
    }
}
