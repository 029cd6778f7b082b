use axum::{body::to_bytes, extract::Request, middleware::map_request};
use futures::stream;
use mountbus::{App, Error, Result, Streamed, Visitor, actor, protocol::Effect};
use mountbus_tests::{
    Link, Nest, Process, assert_mentions, column, eventually, mcp_post, mcp_request, outside::on_path, soon,
    through_mcp,
};
use serde_json::{Value, json};

use super::{Shop, inherited, script};
use crate::embedding::host;

#[tokio::test]
async fn the_official_sdk_over_http() {
    let Some(node) = on_path("node") else { return };
    Shop::everywhere(node, &[&script("tests/mcp/gateway-client.js"), "http"]).await;
}

#[tokio::test]
async fn the_official_sdk_over_stdio() {
    let (Some(node), shop) = (on_path("node"), Shop::open().await) else { return };
    shop.run(&shop.server, node, &[&script("tests/mcp/gateway-client.js"), "stdio"]).await;
}

#[tokio::test]
async fn another_mountbus_mounts_it() {
    let shop = Shop::open().await;
    let (_app, _, link) = host(App::builder()).await;
    let headers = json!({"Authorization": format!("Bearer {}", shop.token)});
    link.set("mcp.shop", json!({"url": format!("{}/mcp", shop.server.url), "headers": headers})).await;
    link.ask("system.tools", "refresh", Value::Null).await;
    assert_eq!(link.ask("mcp.shop", "shop_orders__refund", json!({"order": 4})).await, "refunded 4");
}

#[tokio::test]
async fn in_the_revision_of_2026_a_client_calls_and_listens_with_no_handshake() {
    let shop = Shop::open().await;
    let send = async |method: &str, mut params: Value| {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "t", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let name = params["name"].as_str().map(str::to_owned);
        let request = mcp_post(
            &shop.server,
            &shop.token,
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
        );
        let request = name.iter().fold(request, |request, name| request.header("mcp-name", name));
        request
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", method)
            .send()
            .await
            .unwrap()
    };
    let called = send("tools/call", json!({"name": "shop_orders__refund", "arguments": {"order": 4}})).await;
    assert_mentions(&called.text().await.unwrap(), &["refunded 4", "resultType"]);

    let mut news = send("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})).await;
    let mut heard = String::new();
    while !heard.contains("notifications/tools/list_changed") {
        shop.app.bus().expose(&format!("shop.new{}", heard.len())).value(1).await.unwrap();
        heard += str::from_utf8(&soon("news", news.chunk()).await.unwrap().unwrap()).unwrap();
    }
}

#[tokio::test]
async fn a_model_with_the_owners_token_is_still_no_person() {
    let shop = Shop::open().await;
    shop.model.calls("shop.orders", "refund", json!({"order": 1}));
    let card =
        shop.owner.prompt(json!({"text": "Refund", "target": "shop.orders"})).await.next_of("approval").await;
    for (mount, op, payload) in [
        ("system.approvals", "answer", json!({"approvalId": card["approvalId"], "decision": "once"})),
        ("system.config", "set", json!({"key": "approvals.allow", "value": ["*"]})),
        ("system.tokens", "create", json!({"user": "x", "mounts": ["*"], "effect": "dangerous"})),
    ] {
        assert_mentions(&through_mcp(&shop.server, mount, op, payload).await.unwrap_err(), &["forbidden"]);
    }
    assert_eq!(shop.refunded().await, json!([]));
    let listed = mcp_request(&shop.server, "tools/list", json!({})).await;
    let names = column(&listed["result"]["tools"], "name").to_string();
    assert!(names.contains("system_config__get") && !names.contains("system_approvals__answer"), "{names}");
}

#[tokio::test]
async fn a_session_is_of_no_use_to_another_token() {
    let shop = Shop::open().await;
    let post = |token: &str, message: Value| mcp_post(&shop.server, token, &message);
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let opening = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client});
    let session = post(&shop.server.token, opening).send().await.unwrap().headers()["mcp-session-id"].clone();
    for (token, status) in [(&*shop.token, 404), ("wrong", 401), (&shop.server.token, 200)] {
        let ping = post(token, json!({"jsonrpc": "2.0", "id": 2, "method": "ping"}))
            .header("mcp-session-id", &session);
        assert_eq!(ping.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn revoking_a_token_ends_its_session_and_the_card_that_waits_in_it() {
    let shop = Shop::open().await;
    shop.owner.set("server.card_wait_secs", 3600).await;
    shop.model.calls("shop.orders", "refund", json!({"order": 1}));
    let id = shop.owner.ask("system.tokens", "list", Value::Null).await["tokens"][0]["tokenId"].take();
    let other = shop.token_for("clerk", "dangerous").await;
    let open = json!({"name": "chat_open", "arguments": {"mount": "shop.orders"}});
    let chat =
        mcp_request(&other, "tools/call", open).await["result"]["structuredContent"]["sessionId"].take();

    let post = |message: Value| mcp_post(&shop.server, &shop.token, &message);
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let opening = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client});
    let session = post(opening).send().await.unwrap().headers()["mcp-session-id"].clone();
    let send = |message| post(message).header("mcp-session-id", &session).send();
    send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await.unwrap();
    let write = json!({"name": "chat_write", "arguments": {"sessionId": chat, "text": "Refund it"}});
    let page = Link::post(&other);
    let waiting = async || page.ask("system.approvals", "waiting", Value::Null).await["cards"] != json!([]);
    let revoke = async {
        eventually("the card", async || waiting().await).await;
        shop.owner.ask("system.tokens", "revoke", json!({"tokenId": id})).await;
    };
    _ = tokio::join!(
        send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": write})),
        revoke
    );
    eventually("the card to go", async || !waiting().await).await;
    assert_eq!(shop.refunded().await, json!([]));
}

#[tokio::test]
async fn an_op_that_no_model_may_call_is_neither_listed_nor_run() {
    let shop = Shop::open().await;
    shop.owner.set("approvals.never", json!(["*:refund"])).await;
    let refusal = through_mcp(&shop.server, "shop.orders", "refund", json!({"order": 1})).await.unwrap_err();
    assert_mentions(&refusal, &["approvals.never"]);
    assert_eq!(shop.refunded().await, json!([]));
    let listed = mcp_request(&shop.server, "tools/list", json!({})).await;
    let names = column(&listed["result"]["tools"], "name").to_string();
    assert!(names.contains("shop_orders__refunded") && !names.contains("shop_orders__refund\""), "{names}");
}

#[tokio::test]
async fn piped_requests_are_answered_after_the_input_has_ended() {
    let shop = Shop::open().await;
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let gateway = shop.folder.spawn(&["mcp", "serve", "--mount", "shop"]);
    let output = gateway.feed(lines.map(|line| format!("{line}\r\n")).concat()).await.output().await;
    assert!(
        output.success().contains("shop_orders__burn") && !output.stdout.contains("system_config"),
        "{output:?}"
    );
}

/// The tools that the conformance suite asks a server to have.
struct Fixture;

/// The suite's tools.
#[actor]
impl Fixture {
    #[op(read)]
    fn test_simple_text(&self) -> &'static str {
        "Some text."
    }

    #[op(read)]
    fn test_error_handling(&self) -> Result<()> {
        Err(Error::failed("It always fails."))
    }

    #[op(read)]
    fn test_tool_with_progress(&self) -> Streamed<(), u8> {
        // Its client hears of progress a moment after it would hear of a result that came with it.
        let slowly = async |step| {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            (step < 3).then_some((Ok(step), step + 1))
        };
        Streamed::new((), stream::unfold(0, slowly))
    }
}

const SCENARIOS: [&str; 11] = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-error",
    "tools-call-with-progress",
    "server-sse-multiple-streams",
    "resources-list",
    "resources-read-text",
    "resources-templates-read",
    "dns-rebinding-protection",
];

/// The suite sends no token, and its tools and resources have fixed names. So the host admits anyone, and renames them.
#[tokio::test]
async fn the_conformance_suites_server_scenarios() {
    let anyone = async |_| Some(Visitor::new("suite").reaching(["fixture*"], Effect::Read));
    let (app, ..) = host(App::builder().sign_in(anyone)).await;
    app.bus().mount("fixture", || Fixture).await.unwrap();
    app.bus().expose("fixture.123").value("data").await.unwrap();
    let rename = async |request: Request| {
        let (head, body) = request.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        let text = text.replace(r#""name":"test_"#, r#""name":"fixture__test_"#);
        let text = text
            .replace("test://static-text", "mountbus://fixture")
            .replace("test://template/123/data", "mountbus://fixture.123");
        Request::from_parts(head, axum::body::Body::from(text))
    };
    let nest = Nest::in_axum(&app.site(), |routes| routes.layer(map_request(rename)));
    let url = format!("{}/mcp", nest.server.url);
    let arguments = [&["--server", &url][..], &SCENARIOS].concat();
    Process::spawn(script("scripts/mcp-conformance"), &arguments, &inherited()).slow_output().await.success();
}
