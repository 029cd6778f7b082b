//! Signing a browser in and out, and what a page may not do.

use mountbus::Announcement;
use mountbus_tests::{Chat, Folder, Link, assert_mentions, http_client};
use reqwest::Response;
use serde_json::{Value, json};

use crate::access::{ADMITTED, statuses};

const BROWSERS: &str = "system.browsers";

async fn visit(address: &str) -> Response {
    http_client().get(address).send().await.unwrap()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).unwrap_or_else(|| panic!("no {name}: {response:?}")).to_str().unwrap()
}

/// Returns the cookie as a browser would send it.
pub async fn sign_in(address: &str) -> String {
    header(&visit(address).await, "set-cookie").split(';').next().unwrap().into()
}

pub async fn with_cookie(server: &Announcement, cookie: &str) -> [u16; 2] {
    statuses(server, "", &[("Cookie", cookie)]).await
}

async fn post_from_page(server: &Announcement, cookie: &str, to: &str, op: &str, payload: Value) -> Response {
    let frame = json!({"id": 1, "to": to, "op": op, "payload": payload}).to_string();
    http_client()
        .post(format!("{}/frames", server.url))
        .header("Cookie", cookie)
        .body(frame)
        .send()
        .await
        .unwrap()
}

#[tokio::test]
async fn the_token_is_exchanged_for_a_separate_cookie_that_survives_a_restart() {
    let mut chat = Chat::on_disk().await;
    let server = chat.serve();
    for query in ["", "?token=wrong", "?code=wrong"] {
        let refused = visit(&format!("{}/{query}", server.url)).await;
        assert_eq!((refused.status().as_u16(), refused.headers().get("set-cookie")), (401, None));
    }
    let redirect = visit(&format!("{}/?mount=a.b&token={}&session=s", server.url, server.token)).await;
    assert_eq!((redirect.status().as_u16(), header(&redirect, "location")), (303, "./?mount=a.b&session=s"));
    let (cookie, attributes) = header(&redirect, "set-cookie").split_once(';').unwrap();
    assert_mentions(attributes, &["HttpOnly", "SameSite", "Max-Age"]);
    let secret = cookie.split_once('=').unwrap().1;
    assert_eq!(statuses(&server, "", &[("Authorization", &format!("Bearer {secret}"))]).await, [401; 2]);
    assert_eq!(chat.folder().files_holding(secret), [""; 0]);

    let mut chat = chat.restart().await;
    let server = chat.serve();
    assert_eq!(with_cookie(&server, cookie).await, ADMITTED);
    assert_eq!(with_cookie(&server, &format!("{cookie}0")).await, [401; 2]);
    assert_eq!(statuses(&server, "", &[("Cookie", cookie), ("Origin", "http://other.test")]).await, [403; 2]);
}

#[tokio::test]
async fn bare_mountbus_opens_a_link_that_works_once_whether_or_not_it_has_to_serve() {
    let folder = Folder::empty().variable("BROWSER", "/bin/true");
    let mut server = folder.host("mountbus", &["--listen", "127.0.0.1:0", "--mount", "A/B"]).await;
    let said_by_server = server.process.until_stderr("&mount=a.b").await;
    for said in [said_by_server, folder.run(&[]).await.stderr] {
        let link = said.lines().find_map(|line| line.strip_prefix("Opening ")).unwrap();
        assert!(link.starts_with(&server.announcement.url) && !link.contains(&server.announcement.token));
        assert_eq!(with_cookie(&server.announcement, &sign_in(link).await).await, ADMITTED);
        assert_eq!(visit(link).await.status(), 401);
    }
}

#[tokio::test]
async fn signing_out_ends_one_browser_or_all_and_their_open_links() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    let [first, second, unused] = [(); 3].map(|()| chat.app.chat_link().unwrap());
    let (first, second) = (sign_in(&first).await, sign_in(&second).await);
    let watching = post_from_page(&server, &second, "system.config", "$subscribe", json!(null)).await;

    http_client().post(format!("{}/signout", server.url)).header("Cookie", &first).send().await.unwrap();
    assert_eq!(
        [with_cookie(&server, &first).await, with_cookie(&server, &second).await],
        [[401; 2], ADMITTED]
    );

    assert_eq!(Link::post(&server).ask(BROWSERS, "sign_out", json!(null)).await, json!({"browsers": 1}));
    assert_mentions(&mountbus_tests::soon("the link to end", watching.text()).await.unwrap(), &["$ack"]);
    assert_eq!(
        (with_cookie(&server, &second).await, visit(&unused).await.status().as_u16()),
        ([401; 2], 401)
    );
}

#[tokio::test]
async fn a_page_can_neither_invite_nor_lift_a_pin() {
    let mut chat = Chat::start().await;
    chat.set("features.retargeting", false).await;
    let server = chat.serve();
    let cookie = sign_in(&chat.app.chat_link().unwrap()).await;
    let set = |key, value: Value| ("system.config", "set", json!({"key": key, "value": value}));
    for ((to, op, payload), code) in [
        ((BROWSERS, "invite", json!(null)), json!("forbidden")),
        (set("features.retargeting", json!(true)), json!("forbidden")),
        (set("features", json!(null)), json!("forbidden")),
        (set("chat", json!({"target": "system.config"})), json!("forbidden")),
        (set("export.md", json!(false)), json!(null)),
    ] {
        let answer = post_from_page(&server, &cookie, to, op, payload).await.text().await.unwrap();
        assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["payload"]["code"], code, "{answer}");
    }
}
