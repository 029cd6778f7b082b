//! MCP, the OpenAI API and ACP. Each translates to frames, which meet the same access check as any others.

mod acp;
mod exchange;
mod mcp;
mod openai;
mod opening;
mod turn;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use mountbus_runtime::Result;
use tokio_util::sync::CancellationToken;

pub use self::{acp::acp_on_stdio, mcp::mcp_on_stdio};
use crate::server::{
    guard::{Admission, revoked_meanwhile},
    message::{Body, Request, Response, read, refuse},
    unsent::body_within_share,
};

/// Those that the site serves.
pub(crate) struct Gateways {
    mcp: mcp::Endpoint,
    openai: openai::Endpoint,
}

impl Gateways {
    pub fn until(stopping: &CancellationToken) -> Self {
        Self { mcp: mcp::Endpoint::until(stopping), openai: openai::Endpoint::default() }
    }

    pub async fn answer(
        &self,
        link: Result<Admission>,
        request: &Request<'_>,
        body: impl Stream<Item = Result<Bytes, String>>,
    ) -> Response {
        let is_mcp = request.path == "mcp";
        let refuse = if is_mcp { refuse } else { openai::refuse };
        let mut link = match link {
            Ok(link) => link,
            Err(error) => return refuse(error),
        };
        let for_mcp = is_mcp.then(|| link.share_revocation());
        let (bus, mut held, mut revoked) = (link.bus.clone(), link.seat.hold(), link.into_revocation());
        let answered = async {
            let body = read(body, &mut held).await?;
            mountbus_protocol::Request::check_limits(&body)?;
            match for_mcp {
                Some(revoked) => self.mcp.answer(bus, revoked, request, body).await,
                None => self.openai.answer(bus, request, &body).await,
            }
        };
        let response = tokio::select! {
            biased;
            () = &mut revoked => Err(revoked_meanwhile()),
            response = answered => response,
        };
        let response = response.and_then(|response| body_within_share(response, held));
        response.unwrap_or_else(refuse).map(|body| match body {
            Body::Stream(pieces) => Body::Stream(pieces.take_until(revoked).boxed()),
            whole => whole,
        })
    }
}
