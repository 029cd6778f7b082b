//! `mountbus mcp serve` and `mountbus acp`.

use clap::Args;
use mountbus::{
    Announcement, Client, Code, Error, Home, Mount, Result,
    gateways::{acp_on_stdio, mcp_on_stdio},
    protocol::config::{self, GET, Get},
};
use url::Url;

use super::on_demand::connect;

const TOKEN_VARIABLE: &str = "MOUNTBUS_TOKEN";

#[derive(Args)]
#[command(
    after_help = "It acts with the token in $MOUNTBUS_TOKEN, and without one as the owner of the home."
)]
pub struct Gateway {
    /// The mount to offer, with those beneath it
    #[arg(long, short, value_name = "M")]
    mount: Option<Mount>,
    /// The address of a server, such as a host's http://127.0.0.1:8080/chat [default: the home's]
    #[arg(long)]
    url: Option<Url>,
}

impl Gateway {
    pub async fn mcp(&self, home: &Home) -> Result<()> {
        let (server, owner) = self.server(home).await?;
        while_connected(owner.as_ref(), mcp_on_stdio(&server, self.mount.as_ref())).await
    }

    pub async fn acp(&self, home: &Home) -> Result<()> {
        let (server, _owner) = self.server(home).await?;
        let client = Client::connect(&server).await?;
        let target = match &self.mount {
            Some(mount) => mount.clone(),
            None => {
                let setting = client.ask(config::MOUNT, GET, Get { key: Some("chat.target".into()) }).await?;
                Mount::parse(setting.as_str().unwrap_or_default())?
            }
        };
        while_connected(Some(&client), acp_on_stdio(client.clone(), target)).await
    }

    /// With the home's server comes a link, which keeps it running.
    async fn server(&self, home: &Home) -> Result<(Announcement, Option<Client>)> {
        // An empty one is a mistake, and must not stand for the owner's.
        let token = std::env::var_os(TOKEN_VARIABLE).map(|token| token.to_string_lossy().trim().to_owned());
        let Some(url) = &self.url else {
            let (link, owner) = connect(home).await?;
            return Ok((Announcement { token: token.unwrap_or(owner.token), ..owner }, Some(link)));
        };
        let token = token.ok_or_else(|| {
            Error::new(Code::Unauthorized, format_args!("with --url, set {TOKEN_VARIABLE}"))
        })?;
        let url = url.as_str().trim_end_matches('/').into();
        Ok((Announcement { url, token, pid: 0, standalone: false, on_demand: false }, None))
    }
}

async fn while_connected(link: Option<&Client>, serving: impl Future<Output = Result<()>>) -> Result<()> {
    let Some(link) = link else { return serving.await };
    tokio::select! {
        served = serving => served,
        () = link.lost() => Err(Error::new(Code::Unavailable, "the connection to the server was lost")),
    }
}

/// Returning would wait for a read of standard input, which cannot be cancelled.
pub fn exit(served: Result<()>) -> ! {
    std::process::exit(served.map_err(|error| super::fail(&error)).is_err().into())
}
