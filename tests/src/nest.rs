//! A host's own web server, with the site nested in it.

use std::net::TcpListener;

use actix_web::{HttpMessage, dev::Service};
use axum::{Router, extract::Request, middleware::map_request};
use mountbus::{Announcement, Site, Visitor};
use tokio::task::JoinHandle;

/// It stops when dropped.
pub struct Nest {
    /// The site's address, and the owner's token.
    pub server: Announcement,
    running: JoinHandle<std::io::Result<()>>,
    actix: Option<actix_web::dev::ServerHandle>,
}

const PATH: &str = "/tools/chat";
/// A middleware of the host's takes this header for the name of a visitor who reaches nothing.
const GUEST: &str = "x-guest";

impl Nest {
    /// In actix-web, and in axum.
    pub fn both(site: &Site) -> [Self; 2] {
        let guest = async |mut request: Request| {
            if let Some(name) = request.headers().get(GUEST).cloned() {
                request.extensions_mut().insert(Visitor::new(name.to_str().expect("a name")));
            }
            request
        };
        [Self::in_actix(site), Self::in_axum(site, |routes| routes.layer(map_request(guest)))]
    }

    pub fn in_axum(site: &Site, wrap: impl FnOnce(Router) -> Router) -> Self {
        let (listener, server) = listen(site);
        let (listener, routes) =
            (tokio::net::TcpListener::from_std(listener).expect("a socket"), wrap(site.router(PATH)));
        Self { server, running: tokio::spawn(axum::serve(listener, routes).into_future()), actix: None }
    }

    fn in_actix(site: &Site) -> Self {
        let ((listener, server), site) = (listen(site), site.clone());
        let routes = move || {
            actix_web::App::new().service(site.scope(PATH)).wrap_fn(|request, next| {
                if let Some(name) = request.headers().get(GUEST) {
                    request.extensions_mut().insert(Visitor::new(name.to_str().expect("a name")));
                }
                next.call(request)
            })
        };
        let running = actix_web::HttpServer::new(routes).workers(1).disable_signals();
        let running = running.listen(listener).expect("a socket").run();
        Self { server, actix: Some(running.handle()), running: tokio::spawn(running) }
    }
}

fn listen(site: &Site) -> (TcpListener, Announcement) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.set_nonblocking(true).expect("a socket");
    let url = format!("http://{}{PATH}", listener.local_addr().expect("an address"));
    let (token, pid) = (site.token().into(), std::process::id());
    (listener, Announcement { url, token, pid, standalone: false, on_demand: false })
}

impl Drop for Nest {
    fn drop(&mut self) {
        match &self.actix {
            Some(server) => drop(server.stop(false)),
            None => self.running.abort(),
        }
    }
}
