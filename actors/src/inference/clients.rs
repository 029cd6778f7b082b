//! HTTP clients, one for each thread and route.
//!
//! A connection is driven by the thread that opened it. A pool shared between threads would send every token
//! across them.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, OnceLock},
    thread::{self, ThreadId},
    time::Duration,
};

use mountbus_runtime::{Code, Error, Result};
use parking_lot::Mutex;
use reqwest::{Client, redirect::Policy};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_IDLE_CONNECTIONS: usize = 64;

#[derive(Default)]
pub struct Clients {
    clients: Mutex<HashMap<(ThreadId, Route), Client>>,
    /// The system's root certificates take a while to load, and plain HTTP needs none.
    trusting_system: OnceLock<Result<ClientConfig, rustls::Error>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    loopback: bool,
    encrypted: bool,
}

impl Clients {
    pub fn get(&self, url: &Url) -> Result<Client> {
        let route = Route { loopback: is_loopback(url), encrypted: url.scheme() == "https" };
        match self.clients.lock().entry((thread::current().id(), route)) {
            Entry::Occupied(client) => Ok(client.get().clone()),
            Entry::Vacant(place) => match self.build(route) {
                Ok(client) => Ok(place.insert(client).clone()),
                Err(cause) => Err(Error::new(
                    Code::ProviderUnreachable,
                    format_args!("cannot set up a connection to {url}: {cause}"),
                )),
            },
        }
    }

    fn build(&self, route: Route) -> Result<Client, Box<dyn std::error::Error>> {
        let tls =
            ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
                .with_safe_default_protocol_versions()?;
        let mut tls = if route.encrypted {
            self.trusting_system
                .get_or_init(|| Ok(tls.with_platform_verifier()?.with_no_client_auth()))
                .clone()?
        } else {
            tls.with_root_certificates(RootCertStore::empty()).with_no_client_auth()
        };
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let client = Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("mountbus/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS)
            // A conversation goes to the address in the settings, and to no other.
            .redirect(Policy::none());
        Ok(if route.loopback { client.no_proxy() } else { client }.build()?)
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}
