//! `/healthz`, `/readyz` and `/metrics`.

use mountbus::{Announcement, Code, Error, Result, actor};
use mountbus_tests::{
    AGENTS, Chat, Folder, Link, Nest, Process, Provider, Script, binary, eventually,
    outside::{installed, on_path},
};
use serde_json::json;

use super::{Report, get, metrics, sample, state};

struct Bell;

#[actor]
impl Bell {
    #[op(write)]
    fn ring(&self, works: bool) -> Result<()> {
        works.then_some(()).ok_or_else(|| Error::failed("it is cracked"))
    }
}

#[tokio::test]
async fn the_endpoints_are_wherever_the_site_is_and_only_metrics_need_a_token() {
    let mut chat = Chat::start().await;
    let (own, nests) = (chat.serve(), Nest::both(&chat.app.site()));
    let mut tokens = Vec::new();
    for mount in ["system.health", "system.agents"] {
        let new = json!({"user": "prometheus", "mounts": [mount], "effect": "read"});
        tokens.push(chat.ask("system.tokens", "create", new).await["token"].take());
    }
    let servers = [&own, &nests[0].server, &nests[1].server];
    for server in servers {
        assert_eq!(get(server, "healthz", None).await, state(200, "alive"));
        assert_eq!(get(server, "readyz", None).await, state(200, "ready"));
        for (token, status) in
            [(None, 401), (Some("wrong"), 401), (tokens[0].as_str(), 200), (tokens[1].as_str(), 404)]
        {
            let (actual, text) = get(server, "metrics", token).await;
            assert_eq!((actual, text.contains("mountbus_ready 1")), (status, status == 200), "{text}");
        }
    }
    assert!(chat.app.drain().await);
    for server in servers {
        assert_eq!(get(server, "healthz", None).await, state(200, "alive"));
        assert_eq!(get(server, "readyz", None).await, state(503, "draining"));
        assert_eq!(sample(&metrics(server).await, "mountbus_ready"), 0.0);
    }
    chat.app.shutdown().await;
    for path in ["healthz", "readyz"] {
        assert_eq!(get(&nests[0].server, path, None).await, state(503, "unavailable"));
    }
}

#[tokio::test]
async fn a_scrapers_token_cannot_spend() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let new = json!({"user": "prometheus", "mounts": ["system.health"], "effect": "read"});
    let created = server.link().await.ask("system.tokens", "create", new).await;
    let scraper =
        Announcement { token: created["token"].as_str().unwrap().into(), ..server.announcement.clone() };
    assert_eq!(sample(&metrics(&scraper).await, "mountbus_ready"), 1.0);

    let link = Link::post(&scraper);
    let turn = link.turn(json!({"text": "hi", "target": "system.health"})).await;
    turn.assert_failed("", Code::Forbidden, &["cannot use a model"]);
    assert_eq!(link.ask("system.inference", "status.get", json!({})).await["error"]["code"], "forbidden");
    assert!(provider.requests().is_empty());
}

#[tokio::test]
async fn many_mounts_add_no_series_and_their_counts_outlive_them() {
    let mut chat = Chat::start().await;
    let (server, mut lines) = (chat.serve(), Vec::new());
    for (first, last) in [(0, 1), (1, 500)] {
        for number in first..last {
            chat.bus().mount(&format!("bells.b{number}"), || Bell).await.unwrap();
            chat.ask(&format!("bells.b{number}"), "ring", json!(true)).await;
        }
        lines.push(metrics(&server).await.lines().filter(|line| line.contains("Bell")).count());
    }
    assert_eq!(lines[0], lines[1]);
    assert_eq!(sample(&metrics(&server).await, r#"mountbus_mounts{class="Bell",status="ok"}"#), 500.0);
    chat.refusal("bells.b0", "ring", json!(false)).await;
    chat.bus().mount("bells.b0", || Bell).replace().await.unwrap();
    chat.ask("bells.b0", "ring", json!(true)).await;
    chat.bus().unmount("bells").await.unwrap();
    let text = metrics(&server).await;
    let totals = ["calls", "call_errors"]
        .map(|name| sample(&text, &format!(r#"mountbus_{name}_total{{class="Bell"}}"#)));
    assert_eq!(totals, [502.0, 1.0]);
}

#[tokio::test]
async fn the_metrics_follow_a_real_server_and_pass_promtool() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let idle = metrics(&server.announcement).await;
    let link = server.link().await;
    link.begin("one").await;
    provider.will(Script::error(401, "no")).will(Script::stream().token("half").hang());
    link.begin("two").await;
    link.prompt(json!({"text": "three"})).await.until_text("half").await;
    provider.will(Script::calls(&[("system_config__set", json!({"key": "chat.pinned", "value": []}))]));
    link.prompt(json!({"text": "four", "target": "system.config"})).await.next_of("approval").await;

    let text = metrics(&server.announcement).await;
    for series in [
        r#"mountbus_turns{state="running"}"#,
        r#"mountbus_turns{state="waiting"}"#,
        r#"mountbus_turns_ended_total{reason="complete"}"#,
        r#"mountbus_turns_ended_total{reason="error"}"#,
        r#"mountbus_turn_errors_total{code="key_refused"}"#,
        "mountbus_links",
        "mountbus_store_writable",
    ] {
        assert_eq!(sample(&text, series), 1.0, "{series}");
    }
    for series in
        ["mountbus_tasks", "mountbus_store_bytes", "process_open_fds", "process_resident_memory_bytes"]
    {
        assert!(sample(&text, series) > sample(&idle, series), "{series} in\n{text}");
    }
    assert!(sample(&text, "process_threads") > 2.0 && sample(&text, "process_max_fds") >= 1024.0);
    if let Some(folder) = installed("promtool") {
        Process::spawn(folder.join("promtool"), &["check", "metrics"], &[])
            .feed(text)
            .await
            .output()
            .await
            .success();
    }
}

#[tokio::test]
async fn it_is_not_ready_while_the_store_cannot_write_and_ready_again_with_no_prompt() {
    let (Some(prlimit), provider) = (on_path("prlimit"), Provider::start().await) else { return };
    let folder = Folder::using(&provider);
    let (program, home) = (binary("mountbus"), folder.path(""));
    let script = format!("trap '' XFSZ; exec {program:?} serve --listen 127.0.0.1:0 --home {home:?}");
    let server = folder.owned_by(Process::spawn("/bin/sh", &["-c", &script], &[])).await;
    let limit_files_to = async |bytes: &str| {
        let options = [format!("--pid={}", server.process.pid()), format!("--fsize={bytes}:")];
        Process::spawn(&prlimit, &[&options[0], &options[1]], &[]).output().await.success();
    };
    let (at, link) = (&server.announcement, Link::post(&server.announcement));

    limit_files_to("0").await;
    assert_eq!(link.refusal(AGENTS, "$prompt", json!({"text": "lost"})).await.code, Code::Storage);
    assert_eq!(get(at, "readyz", None).await, state(503, "store_failing"));
    assert_eq!(get(at, "healthz", None).await, state(200, "alive"));
    assert_eq!(sample(&metrics(at).await, "mountbus_store_writable"), 0.0);
    Report::of(&folder).await.assert_has("server", "fault", &["journal"]);

    limit_files_to("unlimited").await;
    eventually("readiness", async || get(at, "readyz", None).await == state(200, "ready")).await;
    let session = link.begin("one").await;
    server.kill().await;
    assert_eq!(
        folder.serve().await.link().await.dialogue(&session).await,
        ["user: one", "complete: re: one"]
    );
}
