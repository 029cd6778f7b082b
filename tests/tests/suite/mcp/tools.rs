//! A server's tools as ops, and its settings.

use mountbus::{Code, protocol::Effect};
use mountbus_tests::{CONFIG, Chat, Folder, assert_error, assert_mentions, eventually};
use serde_json::json;

use super::{SCRIPTED, SERVER, echoes, insides, over_http, over_stdio, scripted, state, times_asked};

#[tokio::test]
async fn every_page_of_tools_is_offered_whatever_else_the_server_prints() {
    let chat = scripted().await;
    echoes(&chat).await;
    let ops = chat.bus().ops(SERVER.parse().ok().as_ref(), |_, _| true, 99);
    let names: Vec<_> = ops.iter().map(|op| &*op.name).collect();
    assert_eq!(names.join(" "), "bare die echo flood forget freeze grow hang look reply seen");
    assert_eq!(
        [ops[0].effect, ops[1].effect, ops[2].effect],
        [Effect::Write, Effect::Dangerous, Effect::Read]
    );
    assert!(ops[0].external);
    assert_mentions(state(&chat).await["stderr"].as_str().unwrap(), &["ready!"]);
}

#[tokio::test]
async fn a_result_is_text_or_json_and_says_nothing_twice() {
    let chat = scripted().await;
    let text = |text| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AA==", "mimeType": "image/png"});
    let both = json!({"structuredContent": {"a": 1}, "content": [text("one row")]});
    for (result, reply) in [
        (json!({"content": [text("a"), text("b")]}), json!("a\nb")),
        (json!({"content": []}), json!("")),
        (json!({"content": [text("a"), image]}), json!({"content": [text("a"), image]})),
        (json!({"content": [text("{\"a\": 1}")], "structuredContent": {"a": 1}}), json!({"a": 1})),
        (json!({"content": [text("3")], "structuredContent": {"result": 3}}), json!("3")),
        (both.clone(), both),
    ] {
        assert_eq!(chat.ask(SERVER, "reply", result).await, reply);
    }
    let failed =
        chat.refusal(SERVER, "reply", json!({"content": [text("no such row")], "isError": true})).await;
    assert_eq!((failed.code, &*failed.message), (Code::Failed, "no such row"));
    assert_eq!(chat.refusal(SERVER, "echo", json!([1])).await.code, Code::BadPayload);
    assert_error(&chat.refusal(SERVER, "ecco", json!({})).await, Code::NoSuchOp, &["echo"]);
}

#[tokio::test]
async fn older_and_newest_revisions_connect_and_tell_of_changes() {
    let (_server, url) = over_http(&["newest"]).await;
    for (settings, version) in [
        (over_stdio(&[SCRIPTED, "older"]), "2024-11-05"),
        (over_stdio(&[SCRIPTED, "deaf"]), "2024-11-05"),
        (over_stdio(&[SCRIPTED, "newest"]), "2026-07-28"),
        (format!("mcp.s.url = '{url}'"), "2026-07-28"),
    ] {
        let chat = Chat::with(&settings).await;
        echoes(&chat).await;
        assert_eq!(state(&chat).await["protocolVersion"], version);
        eventually("it to listen", async || {
            version < "2026" || times_asked(&chat, "subscriptions/listen").await > 0
        })
        .await;
        chat.ask(SERVER, "grow", json!({})).await;
        eventually("the new tool", async || chat.bus().describe(SERVER, "grown").is_ok()).await;
    }
}

#[tokio::test]
async fn a_server_follows_its_settings_and_their_secrets_stay_hidden() {
    let chat = scripted().await;
    let first = insides(&chat).await["pid"].take();
    chat.set("chat.pinned", "system.config").await;
    chat.ask("system.tools", "refresh", json!(null)).await;
    assert_eq!(insides(&chat).await["pid"], first);

    chat.set("MCP.S.Env", json!({"Mixed_Case": "first value", "PORT": 3000})).await;
    chat.set("mcp.s.env.Mixed_Case", "second value").await;
    chat.ask("system.tools", "refresh", json!(null)).await;
    let env = insides(&chat).await["env"].take();
    assert_eq!([&env["Mixed_Case"], &env["PORT"]], ["second value", "3000"]);
    let shown = chat.ask(CONFIG, "get", json!({"key": "mcp.s.env"})).await;
    assert_eq!(shown, json!({"Mixed_Case": "(hidden)", "PORT": "(hidden)"}));

    chat.set("mcp.s.enabled", false).await;
    eventually("the unmount", async || chat.bus().recent_frames(SERVER).is_err()).await;
}

#[tokio::test]
async fn unfit_settings_are_refused_with_their_cause() {
    let chat = Chat::with("mcp.'a b' = { command = 'x', enabled = false }").await;
    for (key, value, cause) in [
        ("mcp.x", json!({"args": ["a"]}), "needs a `command` or a `url`"),
        ("mcp.x", json!({"command": "x", "url": "http://127.0.0.1:9"}), "keep one"),
        ("mcp.x", json!({"url": "127.0.0.1:9/mcp"}), "whole address"),
        ("mcp.x", json!({"command": "x", "cwd": "here"}), "whole path"),
        ("mcp.x", json!({"comand": "x"}), "unknown setting `comand`"),
        ("mcp.a-b", json!({"command": "x"}), "both be mcp.a-b"),
    ] {
        assert_error(
            &chat.refusal(CONFIG, "set", json!({"key": key, "value": value})).await,
            Code::BadConfig,
            &[cause],
        );
    }
}

#[tokio::test]
async fn a_standalone_call_reaches_a_server_that_has_only_the_keys_it_was_given() {
    let folder =
        Folder::empty().variable("OPENAI_API_KEY", "for the model").variable("NOTES", "for the notes");
    let env = "mcp.s.env = { NOTES_TOKEN = '${NOTES}', MODE = '${UNSET:-plain}' }";
    folder.write("config.toml", (over_stdio(&[SCRIPTED]) + env).replace("mcp.s", "mcp.'My Search (x)'"));
    let seen = folder.run(&["call", "mcp.my-search-x", "seen"]).await.json();
    let seen: serde_json::Value = serde_json::from_str(seen.as_str().unwrap()).unwrap();
    assert_eq!(seen["env"], json!({"MODE": "plain", "NOTES_TOKEN": "for the notes"}));
}
