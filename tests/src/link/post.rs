use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use mountbus::Announcement;
use reqwest::{Client, redirect::Policy};

use crate::soon;

pub struct Post {
    client: Client,
    url: String,
    credential: (&'static str, String),
}

/// It goes straight to loopback, and shows a redirect instead of following it.
pub fn http_client() -> Client {
    // A pool opens spare connections, which the server answers with 408 once they have sat unused.
    let unpooled = Client::builder().pool_max_idle_per_host(0);
    unpooled.no_proxy().redirect(Policy::none()).tls_certs_only([]).build().expect("a client")
}

impl Post {
    pub fn new(server: &Announcement, credential: (&'static str, String)) -> Self {
        Self { client: http_client(), url: format!("{}/frames", server.url), credential }
    }

    pub async fn send(&self, frame: Vec<u8>) -> BoxStream<'static, String> {
        let request = self.client.post(&self.url).header(self.credential.0, &self.credential.1).body(frame);
        let response = soon("an answer from /frames", request.send()).await.expect("/frames answers");
        assert_eq!(response.status(), 200);
        let lines = stream::unfold((response, Vec::new()), async |(mut response, mut unread)| {
            while !unread.contains(&b'\n') {
                unread.extend(response.chunk().await.ok()??);
            }
            let end = unread.iter().position(|&byte| byte == b'\n')?;
            let line = String::from_utf8(unread.drain(..=end).collect()).expect("a frame is UTF-8");
            Some((line, (response, unread)))
        });
        lines.boxed()
    }
}
