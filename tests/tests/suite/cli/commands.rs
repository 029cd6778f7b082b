//! `call`, `ls`, `sessions`, `export` and `config`.

use mountbus_tests::{Folder, assert_mentions};
use serde_json::json;

use super::standalone_and_attached;

fn first_column(table: &str) -> Vec<&str> {
    table.lines().filter_map(|row| row.split(' ').next()).collect()
}

#[tokio::test]
async fn call_prints_a_reply_or_a_streams_frames() {
    standalone_and_attached(async |folder, _| {
        let key = r#"{"key":"default_model"}"#;
        assert_eq!(folder.run(&["call", "System/Config", "get", key]).await.json(), "mock/small");
        assert_eq!(
            folder.spawn(&["call", "system.config", "get", "-"]).feed(key).await.output().await.json(),
            "mock/small"
        );
        assert_eq!(folder.run(&["call", "system.agents", "$ping"]).await.json(), json!({"status": "ok"}));
        let streamed = folder.run(&["call", "system.agents", "$prompt", r#"{"text":"hi"}"#]).await;
        assert_eq!(streamed.success().lines().count(), 3);
        assert_mentions(&streamed.stdout, &["$ack", "re: hi", "complete"]);
    })
    .await;
}

#[tokio::test]
async fn one_ctrl_c_ends_a_subscription() {
    standalone_and_attached(async |folder, _| {
        let mut watching = folder.spawn(&["call", "system.config", "$subscribe"]);
        watching.until_stdout("$ack").await;
        folder.run(&["config", "set", "default_model", "mock/large"]).await.success();
        watching.until_stdout(r#"{"keys":["default_model"]}"#).await;
        watching.signal("INT").await;
        assert_eq!(watching.output().await.code, Some(130));
    })
    .await;
}

#[tokio::test]
async fn ls_lists_the_mounts() {
    standalone_and_attached(async |folder, _| {
        let table = folder.run(&["ls"]).await;
        let system = [
            "host.terminal",
            "system.agents",
            "system.approvals",
            "system.browsers",
            "system.config",
            "system.health",
            "system.identity",
            "system.inbox",
            "system.inference",
            "system.inference.local",
            "system.inference.programs",
            "system.memory",
            "system.mounts",
            "system.plans",
            "system.projects",
            "system.roster",
            "system.runs",
            "system.session_state",
            "system.tokens",
            "system.tools",
            "system.topics",
        ];
        assert_eq!(first_column(table.success())[1..], system);
        let listed = folder.run(&["ls", "system.config", "--json"]).await.json();
        assert_eq!(
            json!([listed[0]["mount"], listed[0]["status"], listed[1]]),
            json!(["system.config", "ok", null])
        );
    })
    .await;
}

#[tokio::test]
async fn sessions_are_listed_renamed_forked_exported_and_deleted() {
    standalone_and_attached(async |folder, _| {
        let sent = folder.run(&["send", "hi"]).await;
        let original = sent.session();
        folder.run(&["sessions", "rename", original, "Greetings"]).await.success();
        let forked = folder.run(&["sessions", "fork", original]).await;
        let copy = forked.success().trim();
        assert_eq!(first_column(folder.run(&["sessions"]).await.success()), ["SESSION", copy, original]);
        let one = folder.run(&["sessions", "--limit", "1"]).await;
        assert_eq!(
            (first_column(one.success()), one.stderr.contains("--limit")),
            (vec!["SESSION", copy], true)
        );
        assert_eq!(folder.run(&["sessions", "--mount", "system.config", "--json"]).await.json(), json!([]));

        for (format, title) in
            [("md", "# Greetings\n"), ("html", "<h1>Greetings</h1>"), ("json", r#""title": "Greetings""#)]
        {
            assert_mentions(
                folder.run(&["export", copy, "--format", format]).await.success(),
                &[title, "re: hi"],
            );
        }
        folder.run(&["sessions", "delete", copy]).await.success();
        assert_eq!(first_column(folder.run(&["sessions"]).await.success()), ["SESSION", original]);
    })
    .await;
}

#[tokio::test]
async fn config_sets_gets_and_unsets() {
    standalone_and_attached(async |folder, provider| {
        let (retries, key) = ("providers.mock.max_retries", "providers.mock.api_key");
        folder.run(&["config", "set", retries, "5"]).await.success();
        assert_eq!(folder.run(&["config", "get", retries]).await.success(), "5\n");
        folder.run(&["config", "unset", retries]).await.success();
        assert_eq!(folder.read("config.toml"), provider.settings());

        folder.spawn(&["config", "set", key, "-"]).feed("12345678\n").await.output().await.success();
        assert_eq!(folder.run(&["config", "get", key]).await.success(), "(hidden)\n");
        provider.require_key("12345678");
        folder.run(&["send", "hi"]).await.success();
    })
    .await;
}

#[tokio::test]
async fn a_mistake_is_explained_on_stderr_with_an_exit_code() {
    standalone_and_attached(async |folder, _| {
        for (arguments, code, fact) in [
            (&["send", "--mount", "system.confg", "hi"][..], 1, "nearest are system.config"),
            (&["send", "--session", "nope", "hi"], 1, "no_such_session"),
            (&["call", "system.config", "gte"], 1, "no_such_op"),
            (&["call", "system.config", "get", "{key"], 1, "not JSON"),
            (&["ls", "shop"], 1, "no_such_mount"),
            (&["export", "nope"], 1, "no_such_session"),
            (&["config", "get", "default"], 1, "default_model"),
            (&["config", "unset", "colour"], 1, "colour"),
            (&["export", "nope", "--format", "pdf"], 2, "md, json, html"),
            (&["send"], 2, "TEXT"),
        ] {
            let output = folder.run(arguments).await;
            assert_eq!((output.code, &*output.stdout), (Some(code), ""), "{arguments:?}");
            assert_mentions(&output.stderr, &[fact]);
        }
    })
    .await;
}

#[tokio::test]
async fn a_session_is_searched_closed_and_carried_to_another_home() {
    standalone_and_attached(async |folder, _| {
        let sent = folder.run(&["send", "green", "tea"]).await;
        let session = sent.session();
        folder.run(&["send", "green", "beans"]).await.success();
        assert_eq!(
            first_column(folder.run(&["sessions", "search", "TEA", "green"]).await.success()),
            ["SESSION", session]
        );
        for (action, code) in [("close", 1), ("reopen", 0)] {
            folder.run(&["sessions", action, session]).await.success();
            assert_eq!(folder.run(&["send", "--session", session, "more"]).await.code, Some(code));
        }
        assert_eq!(
            folder.run(&["call", "system.session_state", "unread"]).await.json(),
            json!({"targets": {}})
        );

        let export = ["export", session, "--format", "json"];
        let (document, other) = (folder.run(&export).await.stdout, mountbus_tests::Folder::empty());
        assert_eq!(
            other.spawn(&["import", "-"]).feed(&document).await.output().await.success().trim(),
            session
        );
        assert_eq!(other.run(&export).await.success(), document);
    })
    .await;
}

/// The rows under these headings of a command's help.
fn rows<'a>(help: &'a str, headings: &[&str]) -> Vec<&'a str> {
    let sections = help.split("\n\n").filter_map(|section| section.split_once(":\n"));
    let wanted = sections.filter(|(heading, _)| headings.contains(heading));
    wanted.flat_map(|(_, rows)| rows.lines().map(str::trim)).collect()
}

#[tokio::test]
async fn every_command_and_argument_is_explained() {
    let (folder, mut commands, mut checked) = (Folder::empty(), vec![String::new()], 0);
    while let Some(command) = commands.pop() {
        let arguments: Vec<_> = command.split_whitespace().chain(["-h"]).collect();
        let output = folder.run(&arguments).await;
        let help = output.success();
        for row in rows(help, &["Commands", "Arguments", "Options"]) {
            let explanation = row.split_once("  ").map_or("", |(_, rest)| rest.trim());
            assert!(!explanation.is_empty() && !explanation.starts_with('['), "mountbus{command}: {row}");
        }
        let names = rows(help, &["Commands"]).into_iter().filter_map(|row| row.split(' ').next());
        commands.extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        checked += 1;
    }
    assert!(checked > 50, "only {checked} commands were found");
}
