use mountbus::Code;
use mountbus_tests::{Chat, Folder, Tether, assert_error, eventually};
use serde_json::json;

const SHELL: &str = "host.shell";
const ENABLED: &str = "host.shell.enabled = true\n";

#[tokio::test]
async fn it_is_mounted_only_while_it_is_enabled() {
    let chat = Chat::start().await;
    let is_mounted = || chat.bus().describe(SHELL, "run").is_ok();
    assert!(!is_mounted());
    chat.set("host.shell.enabled", true).await;
    eventually("the mount", async || is_mounted()).await;
    assert_eq!(chat.ask(SHELL, "$introspect", json!(null)).await["ops"][0]["effect"], "dangerous");
    chat.set("host.shell.enabled", false).await;
    eventually("the unmount", async || !is_mounted()).await;
}

#[tokio::test]
async fn a_command_gives_its_code_and_its_output_in_order() {
    let chat = Chat::with(ENABLED).await;
    let command = "pwd; echo trouble >&2; cat; printf 'é\\377'; exit 3";
    let ran = chat.ask(SHELL, "run", json!({"command": command, "cwd": "/"})).await;
    assert_eq!(ran, json!({"exitCode": 3, "output": "/\ntrouble\né\u{fffd}"}));
    let error = chat.refusal(SHELL, "run", json!({"command": "true", "cwd": "/no/such"})).await;
    assert_error(&error, Code::Failed, &["/no/such"]);
}

#[tokio::test]
async fn it_answers_when_the_shell_exits_and_leaves_nothing_running() {
    let (chat, mut tether) = (Chat::with(ENABLED).await, Tether::start().await);
    let ran = chat.ask(SHELL, "run", json!({"command": tether.around("sleep 600 & echo hi")})).await;
    assert_eq!(ran, json!({"exitCode": 0, "output": "hi\n"}));
    tether.until_all_have_ended().await;
}

#[tokio::test]
async fn the_time_limit_and_cancelling_end_the_whole_group() {
    let (chat, mut tether) = (Chat::with(ENABLED).await, Tether::start().await);
    let command = tether.around("trap '' TERM; echo begun; sleep 600 & sleep 600");
    let error = chat.refusal(SHELL, "run", json!({"command": command, "timeoutSecs": 2})).await;
    assert_error(&error, Code::Timeout, &["killed after 2s", "begun"]);
    tether.until_all_have_ended().await;

    let running = chat.send_as("long", SHELL, "run", json!({"command": command})).await;
    tether.until_held().await;
    chat.ask(SHELL, "$cancel", json!({"requestId": "long"})).await;
    assert_eq!(running.refusal().await.code, Code::Cancelled);
    tether.until_all_have_ended().await;
}

#[tokio::test]
async fn a_flood_of_output_keeps_its_start_and_its_end() {
    let chat = Chat::with(ENABLED).await;
    let ran =
        chat.ask(SHELL, "run", json!({"command": "echo first; yes | head -c 100000000; echo last"})).await;
    let output = ran["output"].as_str().unwrap();
    assert!(output.starts_with("first\n") && output.ends_with("last\n") && output.len() < 1_050_000);
    assert!(output.contains("[… 98951435 bytes left out …]"));
}

#[tokio::test]
async fn a_command_inherits_no_key() {
    let folder = Folder::empty()
        .variable("OPENAI_API_KEY", "unused-key")
        .variable("WORK", "the-key-for-work")
        .variable("COPY", "Bearer the-key-for-work")
        .variable("COLOUR", "green");
    let provider = "providers.work = { base_url = 'http://127.0.0.1:9/v1', api_key_env = 'WORK' }";
    folder.write("config.toml", format!("{ENABLED}{provider}"));
    let command = json!({"command": "echo $OPENAI_API_KEY,$WORK,$COPY,$MOUNTBUS_HOME,$COLOUR"}).to_string();
    assert_eq!(folder.run(&["call", SHELL, "run", &command]).await.json()["output"], ",,,,green\n");
}

#[tokio::test]
async fn no_command_outlives_a_mountbus_that_is_killed() {
    let (folder, mut tether) = (Folder::empty(), Tether::start().await);
    folder.write("config.toml", ENABLED);
    let command = json!({"command": tether.around("sleep 600 & sleep 600")}).to_string();
    let process = folder.spawn(&["call", SHELL, "run", &command]);
    tether.until_held().await;
    process.kill().await;
    tether.until_all_have_ended().await;
}

#[tokio::test]
async fn the_time_limit_ends_descendants_that_have_left_the_group() {
    let (chat, mut tether) = (Chat::with(ENABLED).await, Tether::start().await);
    for line in
        ["exec timeout 90 sleep 90", "timeout 90 timeout 90 sleep 90; echo x", "set -m; sleep 90 & wait"]
    {
        let run = json!({"command": tether.around(line), "timeoutSecs": 2});
        assert_eq!(chat.refusal(SHELL, "run", run).await.code, Code::Timeout);
        tether.until_all_have_ended().await;
    }
}

#[tokio::test]
async fn a_command_keeps_its_path_and_loses_only_what_a_server_holds_secret() {
    let mut folder = Folder::empty().variable("PATH", "/usr/bin:/bin:/no-such-folder/bin");
    for (name, value) in [
        ("A", "words-of-a-ring"),
        ("B", "in-camel"),
        ("C", "a-long-argument"),
        ("D", "flagged"),
        ("E", "plain"),
        ("F", "/usr/share/notes"),
        ("G", "in-url"),
    ] {
        folder = folder.variable(name, value);
    }
    let servers = "mcp.a = { command = 'x', enabled = false, args = ['${C}', '--token', '${D}', '${E}', '${F}'], \
        env = { KEYRING = 'words-of-a-ring', apiKey = 'in-camel', A_KEY = '/no-such-folder/bin' } }\n\
        mcp.b = { url = 'http://127.0.0.1:9/${G}/mcp', enabled = false }";
    folder.write("config.toml", format!("{ENABLED}{servers}"));
    let command = json!({"command": "echo $A,$B,$C,$D,$E,$F,$G,$PATH"}).to_string();
    assert_eq!(
        folder.run(&["call", SHELL, "run", &command]).await.json()["output"],
        "words-of-a-ring,,,,plain,/usr/share/notes,,/usr/bin:/bin:/no-such-folder/bin\n"
    );
}
