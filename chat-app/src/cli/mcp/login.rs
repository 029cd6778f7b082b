//! Signing in: the browser goes to the service's consent page, and comes back to a port of this command's.

use std::{net::TcpListener, time::Duration};

use actix_web::{App, HttpRequest, HttpServer, web};
use clap::Args;
use mountbus::{
    Client, Code, Error, Result,
    protocol::mcp::{self, BEGIN_LOGIN, BeginLogin, FINISH_LOGIN, FinishLogin},
};
use tokio::{sync::mpsc, time::timeout};
use url::Url;

use super::{Servers, try_out};
use crate::cli::output::{note, print};

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Args)]
pub struct Login {
    /// The server's name, which `mountbus mcp` lists
    name: String,
    /// Only print the address of the consent page
    #[arg(long)]
    no_browser: bool,
}

impl Login {
    pub async fn run(self, client: &Client, servers: &Servers) -> Result<()> {
        let (name, settings) = servers.find(&self.name)?;
        let (mount, port) =
            (mcp::mount(name), settings["oauth"]["redirect_port"].as_u64().unwrap_or_default());
        let cannot_listen =
            |cause| Error::failed(format_args!("cannot listen for the browser on port {port}: {cause}"));
        let listener = TcpListener::bind(format!("127.0.0.1:{port}")).map_err(cannot_listen)?;
        let redirect_uri = format!("http://{}/callback", listener.local_addr().map_err(cannot_listen)?);
        let page =
            client.ask(&mount, BEGIN_LOGIN, BeginLogin { redirect_uri: redirect_uri.clone() }).await?.url;
        // The address comes from the server, and the system would open any kind of address.
        let page = Url::parse(&page).ok().filter(|page| matches!(page.scheme(), "http" | "https"));
        let page = page.ok_or_else(|| Error::failed("the server's consent page is not a web address"))?;

        note("Give your consent at this address. Ctrl-C gives up.");
        print(&format!("{page}\n"))?;
        let state = parameter(page.query().unwrap_or_default(), "state");
        if !self.no_browser {
            // A browser in the terminal would hold this thread.
            std::thread::spawn(move || webbrowser::open(page.as_str()));
        }
        let query = timeout(PATIENCE, callback(listener, state)).await;
        let query =
            query.map_err(|_| Error::new(Code::Timeout, "the browser did not come back; try again"))?;
        let query = query.map_err(cannot_listen)?;
        if let Some(refusal) = parameter(&query, "error") {
            let why = parameter(&query, "error_description").unwrap_or(refusal);
            return Err(Error::new(Code::Denied, format_args!("the login was refused: {why}")));
        }
        client
            .ask(&mount, FINISH_LOGIN, FinishLogin { callback_url: format!("{redirect_uri}?{query}") })
            .await?;
        try_out(client, name).await
    }
}

fn parameter(query: &str, wanted: &str) -> Option<String> {
    url::form_urlencoded::parse(query.as_bytes())
        .find(|(name, _)| name == wanted)
        .map(|(_, value)| value.into())
}

/// The query of the first request that belongs to this login. Any other page could send one that does not.
async fn callback(listener: TcpListener, state: Option<String>) -> std::io::Result<String> {
    let (sender, mut queries) = mpsc::channel(1);
    let receive = move |request: HttpRequest| {
        let is_ours = parameter(request.query_string(), "state") == state;
        std::future::ready(match is_ours && sender.try_send(request.query_string().to_owned()).is_ok() {
            true => "You can close this page, and go back to the terminal.",
            false => "This is not the login that mountbus is waiting for.",
        })
    };
    let server = HttpServer::new(move || App::new().route("/callback", web::get().to(receive.clone())));
    let server =
        server.workers(1).disable_signals().keep_alive(None).shutdown_timeout(1).listen(listener)?.run();
    let handle = server.handle();
    let received = async {
        let query = queries.recv().await.unwrap_or_default();
        handle.stop(true).await;
        query
    };
    let (served, query) = tokio::join!(server, received);
    served.map(|()| query)
}
