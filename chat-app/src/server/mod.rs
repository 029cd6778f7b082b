//! The chat page, and `/ws` and `/frames`: two ways for frames to reach the bus.

mod frames;
mod guard;
mod page;
mod socket;

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use actix_web::{App, HttpServer, middleware::Compress, rt::System, web};
use mountbus_protocol::MAX_FRAME_BYTES;
use mountbus_runtime::{Bus, Code, Error, Result};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::browsers::{SignIns, new_secret};

/// A frame up to this size is read, so that its refusal can carry its id. A larger one is discarded as it arrives.
const MAX_READ_BYTES: usize = 2 * MAX_FRAME_BYTES;
const BACKLOG: u32 = 8192;
/// Browsers and connection pools connect ahead of their first request.
const FIRST_REQUEST_PATIENCE: Duration = Duration::from_secs(60);
/// How long clients have to take their last frames.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Server {
    shared: Arc<Shared>,
    address: SocketAddr,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    bus: Bus,
    token: String,
    /// The host that the server was told to listen on.
    name: String,
    sign_ins: Arc<SignIns>,
    /// Each open socket, and each `/frames` request.
    links: TaskTracker,
    arrivals: AtomicU64,
    turning_away: CancellationToken,
    stopping: CancellationToken,
}

impl Server {
    pub fn start(bus: Bus, sign_ins: Arc<SignIns>, address: &str) -> Result<Self> {
        let cannot = |cause: io::Error| {
            Error::new(
                Code::Unavailable,
                format_args!("cannot listen on {address}: {cause}; give another HOST:PORT"),
            )
        };
        let (turning_away, stopping) = <_>::default();
        let shared = Arc::new(Shared {
            bus,
            token: new_secret(),
            name: address.rsplit_once(':').map_or(address, |(host, _)| host).into(),
            sign_ins,
            links: TaskTracker::new(),
            arrivals: AtomicU64::new(0),
            turning_away,
            stopping,
        });
        // Closing lets `wait` return when it is empty. It still counts new links.
        shared.links.close();
        let (bound, listening) = mpsc::channel();
        let run = {
            let (shared, address) = (shared.clone(), address.to_owned());
            move || System::new().block_on(run(shared, &address, &bound))
        };
        let thread = thread::Builder::new().name("mountbus-server".into()).spawn(run).map_err(cannot)?;
        let address = listening.recv().map_err(io::Error::other).flatten().map_err(cannot)?;
        Ok(Self { shared, address, thread: Some(thread) })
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

    pub fn token(&self) -> String {
        self.shared.token.clone()
    }

    pub fn turn_away(&self) {
        self.shared.turning_away.cancel();
    }

    /// Completes at a moment when no client is attached, with the number that ever were.
    pub async fn vacant(&self) -> u64 {
        self.shared.links.wait().await;
        self.shared.arrivals.load(Relaxed)
    }

    pub async fn unattended(&self) {
        self.shared.links.wait().await;
        self.turn_away();
        // One may have slipped in between.
        self.shared.links.wait().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.turn_away();
        self.shared.stopping.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

async fn run(shared: Arc<Shared>, address: &str, bound: &mpsc::Sender<io::Result<SocketAddr>>) {
    let data = web::Data::from(shared.clone());
    let routes = move || {
        App::new()
            .app_data(data.clone())
            .service(web::resource("/frames").post(frames::post))
            .service(web::resource("/ws").get(socket::open))
            .service(web::resource("/signout").post(page::sign_out))
            .service(web::resource("/").get(page::index).wrap(Compress::default()))
            .service(web::resource("/{asset:.+}").get(page::asset).wrap(Compress::default()))
    };
    // The other cores are the host's.
    let workers = thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 8));
    let server = HttpServer::new(routes)
        .workers(workers)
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
