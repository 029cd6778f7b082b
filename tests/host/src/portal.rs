//! A host's own site, where the cookie `visitor` signs in, and each parcel has a link.

use axum::{extract::Request, middleware::map_request};
use mountbus::{App, Call, Code, Error, Result, Visitor, actor, protocol::Effect};
use tokio::net::TcpListener;

struct Parcel(u32);

/// A parcel on its way.
#[actor]
impl Parcel {
    #[op(write)]
    fn recall(&self) -> String {
        format!("parcel {} is coming back", self.0)
    }

    #[snapshot]
    fn label(&self, call: &Call) -> String {
        format!("parcel {} for {}", self.0, call.caller().claim::<String>("street").unwrap_or_default())
    }
}

async fn sign_in(mut request: Request) -> Request {
    let name =
        request.headers().get("cookie").and_then(|cookie| cookie.to_str().ok()?.strip_prefix("visitor="));
    if let Some(visitor) = name.map(Visitor::new) {
        request
            .extensions_mut()
            .insert(visitor.reaching(["parcels.*"], Effect::Write).claim("street", "Mill Lane"));
    }
    request
}

pub async fn open(app: &App) -> Result<()> {
    let find = async |id: String, _| {
        id.parse().map(Parcel).map_err(|_| Error::new(Code::NoSuchMount, "there is no such parcel"))
    };
    app.bus().mount_on_demand("parcels.*", find).await?;
    let listener = TcpListener::bind("127.0.0.1:0").await.map_err(Error::failed)?;
    let address = listener.local_addr().map_err(Error::failed)?;
    let routes: axum::Router = app.site().router("/tools/chat").layer(map_request(sign_in));
    tokio::spawn(axum::serve(listener, routes).into_future());
    app.bus().expose("portal").value(format!("http://{address}/tools/chat")).await
}
