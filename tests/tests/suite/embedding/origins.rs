//! A page of the host's that is served from another origin.

use mountbus::{App, Code};
use mountbus_tests::{CONFIG, Nest, http_client};
use reqwest::Method;
use serde_json::json;

use super::host;
use crate::access::{ADMITTED, statuses};

const ALLOWED: &str = "https://shop.test";

#[tokio::test]
async fn an_allowed_origin_may_open_links_read_files_and_frame_the_page() {
    let (mut app, _, owner) = host(App::builder()).await;
    let (own, nests) = (app.serve("127.0.0.1:0").unwrap(), Nest::both(&app.site()));
    let bearer = format!("Bearer {}", own.token);
    let from =
        async |server, origin| statuses(server, "", &[("Authorization", &bearer), ("Origin", origin)]).await;
    assert_eq!(from(&own, ALLOWED).await, [403; 2]);
    owner.set("server.allowed_origins", json!([" https://Shop.test:443/ "])).await;

    for server in [&own, &nests[0].server, &nests[1].server] {
        assert_eq!(from(server, ALLOWED).await, ADMITTED);
        for other in ["http://shop.test", "https://shop.test:8443", "https://shop.test.other.test", "null"] {
            assert_eq!(from(server, other).await, [403; 2], "{other}");
        }
        for (method, path, status) in
            [(Method::OPTIONS, "frames", 204), (Method::POST, "frames", 401), (Method::GET, "main.js", 200)]
        {
            let request =
                http_client().request(method, format!("{}/{path}", server.url)).header("origin", ALLOWED);
            let response =
                request.header("access-control-request-headers", "authorization").send().await.unwrap();
            assert_eq!(response.status(), status);
            assert_eq!(response.headers()["access-control-allow-origin"], ALLOWED);
            assert_eq!(response.headers().contains_key("access-control-allow-headers"), status == 204);
        }
        let page = http_client().get(format!("{}/index.html", server.url)).send().await.unwrap();
        let policy = page.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.ends_with("frame-ancestors 'self' https://shop.test"), "{policy}");
    }
}

#[tokio::test]
async fn an_origin_is_named_in_full() {
    let (_app, _, owner) = host(App::builder()).await;
    for typed in ["*", "https://*.shop.test", "shop.test", "https://a;sandbox"] {
        let setting = json!({"key": "server.allowed_origins", "value": [typed]});
        assert_eq!(owner.refusal(CONFIG, "set", setting).await.code, Code::BadConfig, "{typed}");
    }
}

#[tokio::test]
async fn a_browser_gives_its_token_as_a_subprotocol() {
    let (app, ..) = host(App::builder().token("0123456789abcdef")).await;
    for Nest { server, .. } in &Nest::both(&app.site()) {
        for (encoded, status) in [("MDEyMzQ1Njc4OWFiY2RlZg", 101), ("MDEy", 401)] {
            let offered = format!("mountbus, mountbus.bearer.{encoded}");
            assert_eq!(statuses(server, "", &[("Sec-WebSocket-Protocol", &offered)]).await[1], status);
        }
    }
}
