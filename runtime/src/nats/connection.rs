//! The connection to NATS, which async-nats keeps up.

use std::{path::PathBuf, time::Duration};

use async_nats::{Client, ConnectOptions, Event};
use mountbus_protocol::{Code, Error, Result};
use tokio::sync::watch;

const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const PING_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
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
    /// It does not wait for the connection. The receiver says why there is none.
    pub(super) async fn connect(self, node: &str) -> Result<(Client, watch::Receiver<Option<String>>)> {
        let Self { urls, credentials_file, token, user_and_password, ca_file, cert_and_key_files } = self;
        let at = format!("NATS at {}", urls.join(", "));
        let refusal = |cause: String| Error::new(Code::BadConfig, format!("cannot use {at}: {cause}"));
        let (report, problem) = watch::channel(Some(format!("{at} has not answered yet")));
        let server = at.clone();
        let mut options = ConnectOptions::new()
            .name(format!("mountbus {node}"))
            .retry_on_initial_connect()
            .ping_interval(PING_INTERVAL)
            .reconnect_delay_callback(|attempts| {
                LONGEST_PAUSE.min(Duration::from_millis(50) * attempts.saturating_sub(1).min(100) as u32)
            })
            .require_tls(ca_file.is_some() || cert_and_key_files.is_some())
            .event_callback(move |event| {
                note(&report, &server, event);
                std::future::ready(())
            });
        if let Some(path) = credentials_file {
            let read = options.credentials_file(&path).await;
            options = read.map_err(|cause| refusal(format!("{}: {}", path.display(), cause.kind())))?;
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
        Ok((options.connect(urls).await.map_err(|cause| refusal(cause.to_string()))?, problem))
    }
}

fn note(report: &watch::Sender<Option<String>>, server: &str, event: Event) {
    let problem = match event {
        Event::Connected => None,
        Event::Disconnected => Some(format!("the connection to {server} was lost")),
        // Each attempt to connect that fails.
        Event::ClientError(cause) if report.borrow().is_some() => Some(format!(
            "cannot connect to {server} ({cause}); check that it is running, and the credentials and certificates"
        )),
        Event::ServerError(cause) => return tracing::warn!("{server} complains: {cause}"),
        _ => return,
    };
    if *report.borrow() != problem {
        problem.iter().for_each(|problem| tracing::warn!("{problem}"));
        report.send_replace(problem);
    }
}
