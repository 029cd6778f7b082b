//! Connections to the server's own port that have not signed in. Anyone can open them and then say nothing, so past
//! a number the oldest is closed for each new one.

use std::{collections::BTreeMap, net::Shutdown, sync::Arc, time::Duration};

use parking_lot::Mutex;

use socket2::{SockRef, Socket, TcpKeepalive};
use tokio::net::TcpStream;

use super::share::Seat;

/// A client may open thousands before it sends its first request.
const MAX_STRANGERS: usize = 8192;
/// A client that has vanished would otherwise keep its seat.
const PROBE_AFTER: Duration = Duration::from_secs(60);

pub struct Strangers {
    most: usize,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    arrivals: u64,
    /// A second handle on each, since actix-web gives no way to close one.
    sockets: BTreeMap<u64, Socket>,
}

/// It lives as long as the connection.
pub struct Connection {
    strangers: Arc<Strangers>,
    arrival: u64,
    /// That of its latest signed-in request, so that it is counted between requests too.
    seat: Mutex<Option<Seat>>,
}

impl Strangers {
    /// Each takes two of the process's `descriptors`.
    pub fn new(descriptors: usize) -> Arc<Self> {
        Arc::new(Self { most: MAX_STRANGERS.min(descriptors / 3), waiting: Mutex::default() })
    }

    /// One that got the last descriptor is served all the same, uncounted.
    pub fn meet(self: &Arc<Self>, stream: &TcpStream) -> Option<Connection> {
        let (socket, mut waiting) = (SockRef::from(stream), self.waiting.lock());
        if waiting.sockets.len() >= self.most
            && let Some((_, oldest)) = waiting.sockets.pop_first()
        {
            _ = oldest.shutdown(Shutdown::Both);
        }
        let handle = socket.try_clone().ok()?;
        waiting.arrivals += 1;
        let arrival = waiting.arrivals;
        waiting.sockets.insert(arrival, handle);
        Some(Connection { strangers: self.clone(), arrival, seat: None.into() })
    }
}

impl Connection {
    pub fn sign_in(&self, seat: &Seat) {
        let is_first = self.seat.lock().replace(seat.clone()).is_none();
        if is_first && let Some(socket) = self.leave_strangers() {
            _ = socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE_AFTER));
        }
    }

    fn leave_strangers(&self) -> Option<Socket> {
        self.strangers.waiting.lock().sockets.remove(&self.arrival)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leave_strangers();
    }
}
