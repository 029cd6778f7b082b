//! The site on a port of its own.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use actix_web::{App, HttpServer, rt::System};
use mountbus_runtime::{Code, Error, Result};
use rlimit::Resource;

use super::{Site, strangers::Strangers};

const BACKLOG: u32 = 8192;
const MOST_DESCRIPTORS: u64 = 1 << 20;
/// Browsers and connection pools connect ahead of their first request.
const FIRST_REQUEST_PATIENCE: Duration = Duration::from_secs(60);
/// How long clients have to take their last frames.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Server {
    site: Site,
    address: SocketAddr,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(site: Site, address: &str) -> Result<Self> {
        let cannot = |cause: io::Error| {
            Error::new(
                Code::Unavailable,
                format_args!("cannot listen on {address}: {cause}; give another HOST:PORT"),
            )
        };
        let (bound, listening) = mpsc::channel();
        let run = {
            let (site, address) = (site.clone(), address.to_owned());
            move || System::new().block_on(run(site, &address, &bound))
        };
        let thread = thread::Builder::new().name("mountbus-server".into()).spawn(run).map_err(cannot)?;
        let address = listening.recv().map_err(io::Error::other).flatten().map_err(cannot)?;
        Ok(Self { site, address, thread: Some(thread) })
    }

    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        format!("http://{address}")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.site.stop();
        self.thread.take().map(JoinHandle::join);
    }
}

async fn run(site: Site, address: &str, bound: &mpsc::Sender<io::Result<SocketAddr>>) {
    let name: Arc<str> = address.rsplit_once(':').map_or(address, |(host, _)| host).into();
    let shared = site.0.clone();
    let routes = move || {
        site.0.vitals.workers.lock().push(tokio::runtime::Handle::current());
        App::new().service(site.actix_routes("", Some(name.clone())))
    };
    // The other cores are the host's.
    let workers = thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 8));
    let descriptors =
        Resource::NOFILE.get().map_or(MOST_DESCRIPTORS, |(allowed, _)| allowed.min(MOST_DESCRIPTORS))
            as usize;
    let strangers = Strangers::new(descriptors);
    let server = HttpServer::new(routes)
        .on_connect(move |stream, data| {
            if let Some(connection) = stream.downcast_ref().and_then(|stream| strangers.meet(stream)) {
                data.insert(connection);
            }
        })
        .workers(workers)
        // The store and the providers need descriptors too.
        .max_connections(descriptors / 2 / workers)
        .backlog(BACKLOG)
        .tcp_nodelay(true)
        .client_request_timeout(FIRST_REQUEST_PATIENCE)
        // Otherwise a client that has left goes unnoticed until there is something to send it.
        .h1_allow_half_closed(false)
        .disable_signals();
    let server = match server.bind(address) {
        Ok(server) => server,
        Err(cause) => return drop(bound.send(Err(cause))),
    };
    _ = bound.send(Ok(server.addrs()[0]));
    let server = server.run();
    let handle = server.handle();
    let stop = async {
        shared.stopping.cancelled().await;
        _ = tokio::time::timeout(FAREWELL, shared.links.wait()).await;
        handle.stop(false).await;
    };
    if let (Err(cause), ()) = tokio::join!(server, stop) {
        tracing::error!(%cause, "the server failed");
    }
}
