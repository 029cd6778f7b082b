//! Running a server: `doctor`, health, metrics, logs, stopping, and what becomes of secrets.

mod doctor;
mod drain;
mod health;
mod logs;
mod secrets;

use mountbus::Announcement;
use mountbus_tests::{eventually, http_client, soon};

pub use self::doctor::Report;

/// The status and the body.
async fn get(server: &Announcement, path: &str, token: Option<&str>) -> (u16, String) {
    // As a prober in a container network names it.
    let request = http_client().get(format!("{}/{path}", server.url)).header("host", "mountbus:7717");
    let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
    let response = soon(path, request.send()).await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

fn state(status: u16, state: &str) -> (u16, String) {
    (status, format!("{{\"state\":\"{state}\"}}\n"))
}

async fn until_draining(server: &Announcement) {
    eventually("the drain", async || get(server, "readyz", None).await == state(503, "draining")).await;
}

async fn metrics(server: &Announcement) -> String {
    let (status, text) = get(server, "metrics", Some(&server.token)).await;
    assert_eq!(status, 200, "{text}");
    text
}

#[track_caller]
fn sample(metrics: &str, series: &str) -> f64 {
    let value = metrics.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in\n{metrics}")).parse().unwrap()
}
