//! Streamable HTTP, and logins.

use std::{fs, os::unix::fs::PermissionsExt};

use mountbus::Code;
use mountbus_tests::{CONFIG, Chat, Folder, assert_error, assert_mentions, http_client};
use serde_json::{Value, json};

use super::{SERVER, echoes, insides, over_http, state, times_asked};

#[tokio::test]
async fn a_forgotten_session_is_made_anew_and_the_call_runs_once() {
    let (_server, url) = over_http(&[]).await;
    let chat = Chat::with(&format!("mcp.s.url = '{url}'")).await;
    chat.ask(SERVER, "forget", json!({})).await;
    echoes(&chat).await;
    assert_eq!((times_asked(&chat, "echo").await, &insides(&chat).await["sessions"]), (1, &json!(2)));
}

#[tokio::test]
async fn headers_are_sent_and_a_redirect_on_the_same_server_is_followed() {
    let (_server, url) = over_http(&[]).await;
    let url = url.replace("/mcp", "/moved");
    let chat =
        Chat::with(&format!("mcp.s = {{ url = '{url}', headers.Authorization = 'Bearer mine' }}")).await;
    assert_eq!(insides(&chat).await["env"]["AUTHORIZATION"], "Bearer mine");
}

#[tokio::test]
async fn a_reply_of_100_mb_fails_only_its_own_call() {
    for (quirk, code) in [("json", Code::Failed), ("sse", Code::Unavailable)] {
        let (_server, url) = over_http(&[quirk]).await;
        let chat = Chat::with(&format!("mcp.s.url = '{url}'")).await;
        assert_error(&chat.refusal(SERVER, "flood", json!({})).await, code, &["larger than 8 MiB"]);
        assert_eq!(times_asked(&chat, "flood").await, 1);
    }
}

#[tokio::test]
async fn a_server_that_is_gone_is_named_without_the_key_in_its_address() {
    let (server, url) = over_http(&[]).await;
    let chat = Chat::with(&format!("mcp.s.url = '{url}/in-path?key=plain%2Bwords&x=plain'")).await;
    assert_error(&chat.refusal(SERVER, "die", json!({})).await, Code::Unavailable, &["outcome is unknown"]);
    server.output().await;
    let error = chat.refusal(SERVER, "echo", json!({})).await;
    assert_error(&error, Code::Unavailable, &["refused", url.trim_end_matches("/mcp")]);
    let settings = chat.ask(CONFIG, "list", json!(null)).await;
    let shown =
        format!("{error}{settings}{}{}", chat.ask(SERVER, "$ping", json!(null)).await, state(&chat).await);
    assert!(["in-path", "=plain", "%2Bwords"].iter().all(|part| !shown.contains(part)), "{shown}");
}

#[tokio::test]
async fn a_login_lasts_is_refreshed_and_can_be_ended() {
    let ((_server, url), folder) = (over_http(&["oauth"]).await, Folder::empty());
    assert_mentions(&folder.run(&["mcp", "add", "s", &url]).await.stderr, &["mountbus mcp login s"]);
    let mut login = folder.spawn(&["mcp", "login", "s", "--no-browser"]);
    let page = login.until_stdout("\n").await;
    let page = reqwest::Url::parse(page.trim()).unwrap();
    let back = page.query_pairs().find(|(name, _)| name == "redirect_uri").unwrap().1.into_owned();
    let visit = async |url: &str| http_client().get(url).send().await.unwrap().text().await.unwrap();
    assert_mentions(&visit(&format!("{back}?code=2&state=stale")).await, &["not the login"]);
    let consent = http_client().get(page).send().await.unwrap();
    assert_mentions(&visit(consent.headers()["location"].to_str().unwrap()).await, &["close this page"]);
    assert_mentions(&login.output().await.stderr, &["mcp.s is connected"]);

    let tokens = folder.path("mcp-tokens/mcp.s.json");
    assert_eq!(folder.files_holding("granted-1"), [tokens.display().to_string()]);
    assert_eq!(fs::metadata(&tokens).unwrap().permissions().mode() & 0o777, 0o600);
    visit(&url.replace("/mcp", "/expire")).await;
    let seen = folder.run(&["call", SERVER, "seen"]).await.json();
    assert_eq!(
        serde_json::from_str::<Value>(seen.as_str().unwrap()).unwrap()["env"]["AUTHORIZATION"],
        "Bearer granted-2"
    );

    // The token is not for whatever server is given the name next.
    let (_other, elsewhere) = over_http(&[]).await;
    folder.run(&["config", "set", "mcp.s.url", &elsewhere]).await.success();
    assert!(!folder.run(&["call", SERVER, "seen"]).await.success().contains("granted"));
    folder.run(&["config", "set", "mcp.s.enabled", "false"]).await.success();
    folder.run(&["mcp", "remove", "s"]).await.success();
    assert!(!tokens.exists());
}

#[tokio::test]
async fn client_credentials_are_traded_for_a_new_token_when_one_expires() {
    let (_server, url) = over_http(&["oauth"]).await;
    let oauth = "{ grant = 'client_credentials', client_id = 'c', client_secret = 'registered-secret' }";
    let chat = Chat::with(&format!("mcp.s = {{ url = '{url}', oauth = {oauth} }}")).await;
    echoes(&chat).await;
    http_client().get(url.replace("/mcp", "/expire")).send().await.unwrap();
    echoes(&chat).await;
    assert_eq!(times_asked(&chat, "echo").await, 2);
}
