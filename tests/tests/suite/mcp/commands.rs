//! `mountbus mcp`.

use mountbus_tests::{Folder, assert_mentions};
use serde_json::{Value, json};

use super::{SCRIPTED, node};

#[tokio::test]
async fn a_server_is_added_listed_and_removed() {
    for is_served in [false, true] {
        let folder = Folder::empty();
        let _server = if is_served { Some(folder.serve().await) } else { None };
        let add = ["mcp", "add", "My Search (x)", "-e", "Api_Token=a=b", "--", &node(), SCRIPTED, "--older"];
        assert_mentions(&folder.run(&add).await.stderr, &["mcp.my-search-x is connected. Tools: 11."]);
        assert_mentions(
            &folder.read("config.toml"),
            &["[mcp.my-search-x.env]", "Api_Token = \"a=b\"", "--older"],
        );
        assert_mentions(&folder.run(&add).await.stderr, &["already"]);
        assert_mentions(&folder.run(&["mcp", "add", "bad", "no-such-program"]).await.stderr, &["cannot run"]);

        let listed = folder.run(&["mcp"]).await;
        let rows: Vec<Vec<_>> =
            listed.success().lines().map(|row| row.split_whitespace().take(3).collect()).collect();
        assert_eq!(rows[1..], [["mcp.bad", "failed", "no-such-program"], ["mcp.my-search-x", "ok", "11"]]);

        folder.run(&["mcp", "remove", "mcp.my-search-x"]).await.success();
        assert_mentions(
            &folder.run(&["mcp", "remove", "My Search (x)"]).await.stderr,
            &["no server", "[bad]"],
        );
        assert!(!folder.read("config.toml").contains("search"));
    }
}

#[tokio::test]
async fn the_files_of_other_clients_are_imported() {
    let folder = Folder::empty();
    let project = folder.path("project").display().to_string();
    let vs_code = r#"{
        // A comment.
        "servers": {
            "My Search (x)": {"type": "http", "url": "http://127.0.0.1:9/mcp", "disabled": true,
                "headers": {"X-Key": "${input:search-key}"}},
            "my search x": {"Command": "./run", "args": ["${workspaceFolder}/data", 80], "env": {"Port": 80},
                "enabled": false, "autoApprove": []},
            "old": {"type": "sse", "url": "http://127.0.0.1:9/sse"},
            "empty": {},
        },
    }"#;
    folder.write("project/.vscode/mcp.json", format!("\u{feff}{}", vs_code.replace('\n', "\r\n")));
    let imported = folder.run(&["mcp", "import", &format!("{project}/.vscode/mcp.json")]).await;
    assert_eq!((imported.code, &*imported.stdout), (Some(1), "mcp.my-search-x\nmcp.my-search-x-2\n"));
    assert_mentions(&imported.stderr, &["SEARCH_KEY", "`old`", "SSE", "`empty`", "2 of 4"]);
    assert_mentions(&folder.read("config.toml"), &["x-key = \"${SEARCH_KEY}\"", "Port = \"80\""]);
    let second = folder.run(&["config", "get", "mcp.my-search-x-2"]).await.json();
    let settings = ["command", "args", "cwd", "enabled"].map(|name| second[name].clone());
    assert_eq!(Value::from(settings), json!(["./run", [format!("{project}/data"), "80"], project, false]));

    let before = folder.read("config.toml");
    for (text, code, said) in [
        (r#"{"mcpServers": {"my-search-x": {"command": "other"}}}"#, 0, "there already"),
        (r#"{"mcpServers": {"a": "#, 1, "not JSON"),
        (r#"{"theme": "dark"}"#, 1, "no `mcpServers`"),
        (&"[".repeat(100_000), 1, "not JSON"),
    ] {
        let output = folder.spawn(&["mcp", "import", "-"]).feed(text).await.output().await;
        assert_eq!(output.code, Some(code), "{output:?}");
        assert_mentions(&output.stderr, &[said]);
    }
    assert_eq!(folder.read("config.toml"), before);
}

#[tokio::test]
async fn an_imported_folder_may_start_with_a_variable_and_an_unfit_name_is_named() {
    let folder = Folder::empty().variable("BASE", env!("CARGO_MANIFEST_DIR"));
    let servers = json!({"mcpServers": {
        "s": {"command": node(), "args": ["scripted-server.js"], "cwd": "${BASE}/mcp"},
        "dotted": {"command": "x", "env": {"log.level": "1"}},
    }});
    let imported = folder.spawn(&["mcp", "import", "-"]).feed(&servers.to_string()).await.output().await;
    assert_mentions(&imported.stderr, &["named `log.level`", "1 of 2"]);
    assert_eq!(folder.run(&["call", "mcp.s", "echo", r#"{"text": "hi"}"#]).await.json(), "hi");
}

#[tokio::test]
async fn a_server_whose_variable_is_unset_is_changed_quietly_and_removed_with_its_tokens() {
    let folder = Folder::empty();
    folder.write("config.toml", "mcp.s.url = '${NO_SUCH_VARIABLE}/mcp'");
    folder.write("mcp-tokens/mcp.s.json", "{}");
    for seconds in ["5", "6", "7"] {
        let output = folder.run(&["config", "set", "mcp.s.timeout_secs", seconds]).await;
        assert!(output.code == Some(0) && !output.stderr.contains("mounted"), "{output:?}");
    }
    folder.run(&["mcp", "remove", "s"]).await.success();
    assert!(!folder.path("mcp-tokens/mcp.s.json").exists());
}
