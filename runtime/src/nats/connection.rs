//! The connection to NATS, which async-nats keeps up.

use std::{fmt::Display, io::ErrorKind, path::PathBuf, time::Duration};

use async_nats::{Client, ConnectOptions, Event};
use mountbus_protocol::{Code, Error, Result};
use tokio::sync::watch;

const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const PING_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Server {
    /// Any servers of one NATS cluster. They hold no credentials.
    pub urls: Vec<String>,
    /// A `.creds` file: a user's JWT and seed.
    pub credentials_file: Option<PathBuf>,
    pub token: Option<String>,
    pub user_and_password: Option<(String, String)>,
    /// In place of the system's roots. Either of these two requires TLS, as a `tls://` address does.
    pub ca_file: Option<PathBuf>,
    pub cert_and_key_files: Option<(PathBuf, PathBuf)>,
}

impl Server {
    /// Connects once, and leaves. No node hears of it.
    pub async fn check(&self) -> Result<()> {
        let connected = self.options().await?.name("mountbus doctor").connect(&self.urls).await;
        connected
            .map(drop)
            .map_err(|cause| Error::new(Code::Unavailable, cannot_connect(&self.place(), cause)))
    }

    /// It does not wait for the connection. The receiver says why there is none.
    pub(super) async fn connect(self, node: &str) -> Result<(Client, watch::Receiver<Option<String>>)> {
        let server = self.place();
        let (report, problem) = watch::channel(Some(format!("{server} has not answered yet")));
        let options = self
            .options()
            .await?
            .name(format!("mountbus {node}"))
            .retry_on_initial_connect()
            .ping_interval(PING_INTERVAL)
            .reconnect_delay_callback(|attempts| {
                LONGEST_PAUSE.min(Duration::from_millis(50) * attempts.saturating_sub(1).min(100) as u32)
            })
            .event_callback(move |event| {
                note(&report, &server, event);
                std::future::ready(())
            });
        Ok((options.connect(&self.urls).await.map_err(|cause| self.refusal(cause))?, problem))
    }

    async fn options(&self) -> Result<ConnectOptions> {
        let Self { credentials_file, token, user_and_password, ca_file, cert_and_key_files, .. } =
            self.clone();
        let mut options =
            ConnectOptions::new().require_tls(ca_file.is_some() || cert_and_key_files.is_some());
        if let Some(path) = credentials_file {
            // The parser's own words could quote the seed.
            options = options.credentials_file(&path).await.map_err(|cause| match cause.kind() {
                ErrorKind::InvalidData => self.refusal(format_args!(
                    "{} is not a .creds file with a user's JWT and seed",
                    path.display()
                )),
                kind => self.refusal(format_args!("{}: {kind}", path.display())),
            })?;
        }
        if let Some(token) = token {
            options = options.token(token);
        }
        if let Some((user, password)) = user_and_password {
            options = options.user_and_password(user, password);
        }
        if let Some(path) = ca_file {
            options = options.add_root_certificates(path);
        }
        if let Some((cert, key)) = cert_and_key_files {
            options = options.add_client_certificate(cert, key);
        }
        Ok(options)
    }

    fn place(&self) -> String {
        format!("NATS at {}", self.urls.join(", "))
    }

    fn refusal(&self, cause: impl Display) -> Error {
        Error::new(Code::BadConfig, format_args!("cannot use {}: {cause}", self.place()))
    }
}

fn cannot_connect(server: &str, cause: impl Display) -> String {
    format!(
        "cannot connect to {server} ({cause}); check that it is running, and the credentials and certificates"
    )
}

fn note(report: &watch::Sender<Option<String>>, server: &str, event: Event) {
    let problem = match event {
        Event::Connected => None,
        Event::Disconnected => Some(format!("the connection to {server} was lost")),
        // Each attempt to connect that fails.
        Event::ClientError(cause) if report.borrow().is_some() => Some(cannot_connect(server, cause)),
        Event::ServerError(cause) => return tracing::warn!("{server} complains: {cause}"),
        _ => return,
    };
    if *report.borrow() != problem {
        problem.iter().for_each(|problem| tracing::warn!("{problem}"));
        report.send_replace(problem);
    }
}
